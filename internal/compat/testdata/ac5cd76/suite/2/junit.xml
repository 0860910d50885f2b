<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="small.yaml" tests="2" failures="0" errors="0" skipped="0" time="0.109">
  <testsuite name="rocksdb" tests="2" failures="0" errors="0" skipped="0" time="0.109">
    <properties>
      <property name="made-by" value="stalemate (devel)"></property>
    </properties>
    <testcase classname="rocksdb" name="rocksdb/stale-after-flush on 11.8.1" time="0.060">
      <system-out>rocksdb/stale-after-flush on 11.8.1, process runtime, seed 1&#xA;&#xA;stale read on secondary-0, key k&#xA;  13:49:14.503619  primary      put k = 1  ok&#xA;  13:49:14.505852  primary      put k = 2  ok&#xA;  13:49:14.506027  primary      flush      ok&#xA;  13:49:14.508938  secondary-0  catch-up   ok&#xA;  13:49:14.510208  secondary-0  get k      1   expected 2&#xA;  secondary-0 read k as 1, 4.192ms after it was known to be 2&#xA;  breaks the checks staleness and views-agree&#xA;&#xA;  check      staleness catch-up: violated&#xA;  check      lost-reads: held&#xA;  check      views-agree: violated&#xA;  staleness  4.2 ms&#xA;  counted    11 operations&#xA;  counted    primary compactions 0, flushes 1&#xA;  folder     suite/2/20270102-134914-rocksdb-stale-after-flush-11.8.1&#xA;  report     suite/2/20270102-134914-rocksdb-stale-after-flush-11.8.1/report.html&#xA;&#xA;known bug: stale-read, views-disagree&#xA;  https://github.com/facebook/rocksdb/issues/15051&#xA;&#xA;</system-out>
    </testcase>
    <testcase classname="rocksdb" name="rocksdb/missing-sst on 11.8.1" time="0.050">
      <system-out>rocksdb/missing-sst on 11.8.1, process runtime, seed 1&#xA;&#xA;  check      staleness catch-up: held&#xA;  check      lost-reads: held&#xA;  check      views-agree: held&#xA;  staleness  0&#xA;  fault      remove primary: 000009.sst (1285 bytes) is gone&#xA;  counted    12 operations&#xA;  counted    primary compactions 0, flushes 1&#xA;  warning    a damaged file excused 2 reads from showing some acknowledged writes&#xA;  folder     suite/2/20270102-134914-rocksdb-missing-sst-11.8.1&#xA;  report     suite/2/20270102-134914-rocksdb-missing-sst-11.8.1/report.html&#xA;&#xA;held&#xA;&#xA;</system-out>
    </testcase>
  </testsuite>
</testsuites>
