<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="stalemate" tests="2" failures="0" errors="0" skipped="0" time="0.751">
  <testsuite name="kv" tests="2" failures="0" errors="0" skipped="0" time="0.751">
    <properties>
      <property name="made-by" value="stalemate (devel)"></property>
    </properties>
    <testcase classname="kv" name="kv/put.yaml (timeout=4s) on local" time="0.388">
      <system-out>kv/put.yaml (timeout=4s) on local, process runtime, seed 1&#xA;&#xA;  check      staleness catch-up: held&#xA;  staleness  0&#xA;  counted    5 operations&#xA;  folder     varied/20270102-134952-put-local&#xA;  report     varied/20270102-134952-put-local/report.html&#xA;&#xA;held&#xA;&#xA;</system-out>
    </testcase>
    <testcase classname="kv" name="kv/put.yaml (timeout=5s) on local" time="0.363">
      <system-out>kv/put.yaml (timeout=5s) on local, process runtime, seed 1&#xA;&#xA;  check      staleness catch-up: held&#xA;  staleness  0&#xA;  counted    5 operations&#xA;  folder     varied/20270102-134953-put-local&#xA;  report     varied/20270102-134953-put-local/report.html&#xA;&#xA;held&#xA;&#xA;</system-out>
    </testcase>
  </testsuite>
</testsuites>
