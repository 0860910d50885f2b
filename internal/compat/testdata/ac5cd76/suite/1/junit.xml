<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="small.yaml" tests="2" failures="0" errors="0" skipped="1" time="0.055">
  <testsuite name="rocksdb" tests="2" failures="0" errors="0" skipped="1" time="0.055">
    <properties>
      <property name="made-by" value="stalemate (devel)"></property>
    </properties>
    <testcase classname="rocksdb" name="rocksdb/stale-delete (planted) on 11.8.1" time="0.055">
      <system-out>rocksdb/stale-delete (planted) on 11.8.1, process runtime, seed 1&#xA;&#xA;lost read on secondary-0, key k&#xA;  13:49:14.408969  primary      put k = 1  ok&#xA;  13:49:14.409177  primary      flush      ok&#xA;  13:49:14.412457  secondary-0  scan       k = 1&#xA;  13:49:14.412758  secondary-0  get k      absent  expected 1&#xA;  secondary-0 served k as 1, and later found it absent, with no delete or reopening to explain it&#xA;&#xA;  check      staleness catch-up: held&#xA;  check      lost-reads: violated&#xA;  staleness  3.6 ms&#xA;  counted    11 operations&#xA;  counted    primary compactions 0, flushes 1&#xA;  folder     suite/1/20270102-134914-rocksdb-stale-delete-11.8.1&#xA;  report     suite/1/20270102-134914-rocksdb-stale-delete-11.8.1/report.html&#xA;&#xA;caught: lost-read&#xA;&#xA;</system-out>
    </testcase>
    <testcase classname="rocksdb" name="rocksdb/shared-wal (cluster.options.no_such_option=1) on -" time="0.000">
      <skipped message="unsupported option no_such_option=1: RocksDB 11.8.1 says: Invalid argument: Extra option not recognized: no_such_option"></skipped>
    </testcase>
  </testsuite>
</testsuites>
