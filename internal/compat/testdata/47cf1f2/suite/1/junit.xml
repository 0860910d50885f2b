<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="small.yaml" tests="2" failures="0" errors="0" skipped="1" time="0.266">
  <testsuite name="rocksdb" tests="2" failures="0" errors="0" skipped="1" time="0.266">
    <testcase classname="rocksdb" name="rocksdb/stale-delete (planted) on 11.8.1" time="0.266">
      <system-out>rocksdb/stale-delete (planted) on 11.8.1, process runtime, seed 1&#xA;&#xA;lost read on secondary-0, key k&#xA;     203.8 ms  primary      put k = 1  ok&#xA;     230.3 ms  secondary-0  scan       k = 1&#xA;     231.2 ms  secondary-0  get k      absent  expected 1&#xA;  secondary-0 served k as 1, and later found it absent, with no delete or reopening to explain it&#xA;&#xA;  check      staleness catch-up: held&#xA;  check      lost-reads: violated&#xA;  staleness  26.7 ms&#xA;  counted    11 operations&#xA;  counted    primary compactions 0, flushes 1&#xA;  folder     suite/1/20261226-095900-rocksdb-stale-delete-11.8.1&#xA;  report     suite/1/20261226-095900-rocksdb-stale-delete-11.8.1/report.html&#xA;&#xA;caught: lost-read&#xA;&#xA;</system-out>
    </testcase>
    <testcase classname="rocksdb" name="rocksdb/shared-wal (cluster.options.no_such_option=1) on default" time="0.000">
      <skipped message="unsupported option no_such_option=1: RocksDB 11.8.1 says: Invalid argument: Extra option not recognized: no_such_option"></skipped>
    </testcase>
  </testsuite>
</testsuites>
