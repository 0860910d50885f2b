<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="small.yaml" tests="2" failures="0" errors="0" skipped="0" time="0.397">
  <testsuite name="rocksdb" tests="2" failures="0" errors="0" skipped="0" time="0.397">
    <testcase classname="rocksdb" name="rocksdb/stale-after-flush on 11.8.1" time="0.207">
      <system-out>rocksdb/stale-after-flush on 11.8.1, process runtime, seed 1&#xA;&#xA;stale read on secondary-0, key k&#xA;     137.3 ms  primary      put k = 1  ok&#xA;     141.7 ms  primary      put k = 2  ok&#xA;     147.8 ms  secondary-0  catch-up   ok&#xA;     158.1 ms  secondary-0  get k      1   expected 2&#xA;  secondary-0 read k as 1, 15.84ms after it was known to be 2&#xA;&#xA;views disagree on secondary-0, key k&#xA;   158.115 ms  secondary-0  get k  1&#xA;   158.637 ms  secondary-0  scan   k = 2  get said 1&#xA;  on secondary-0, get read k as 1 and scan read k as 2, with no write or catch-up between them&#xA;&#xA;  check      staleness catch-up: violated&#xA;  check      lost-reads: held&#xA;  check      views-agree: violated&#xA;  staleness  15.8 ms&#xA;  counted    11 operations&#xA;  counted    primary compactions 0, flushes 1&#xA;  folder     suite/2/20261226-095900-rocksdb-stale-after-flush-11.8.1&#xA;  report     suite/2/20261226-095900-rocksdb-stale-after-flush-11.8.1/report.html&#xA;&#xA;known bug: stale-read, views-disagree&#xA;  https://github.com/facebook/rocksdb/issues/15051&#xA;&#xA;</system-out>
    </testcase>
    <testcase classname="rocksdb" name="rocksdb/missing-sst on 11.8.1" time="0.190">
      <system-out>rocksdb/missing-sst on 11.8.1, process runtime, seed 1&#xA;&#xA;  check      staleness catch-up: held&#xA;  check      lost-reads: held&#xA;  check      views-agree: held&#xA;  staleness  0&#xA;  fault      remove primary: 000009.sst (1285 bytes) is gone&#xA;  counted    12 operations&#xA;  counted    primary compactions 0, flushes 1&#xA;  folder     suite/2/20261226-095901-rocksdb-missing-sst-11.8.1&#xA;  report     suite/2/20261226-095901-rocksdb-missing-sst-11.8.1/report.html&#xA;&#xA;held&#xA;&#xA;</system-out>
    </testcase>
  </testsuite>
</testsuites>
