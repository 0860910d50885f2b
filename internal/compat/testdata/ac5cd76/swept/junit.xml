<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="scratch-sweeps.yaml" tests="1" failures="0" errors="0" skipped="0" time="2.608">
  <testsuite name="kv" tests="1" failures="0" errors="0" skipped="0" time="2.608">
    <properties>
      <property name="made-by" value="stalemate (devel)"></property>
    </properties>
    <testcase classname="kv" name="kv/put.yaml (sweep of power-cut) on local" time="2.608">
      <system-out>kv/put.yaml (sweep of power-cut) on local, process runtime, seed 1&#xA;&#xA;  counted  0 operations&#xA;  warning  3 of 4 points covered, 1 missed, 1.9 a second; 0 failing; 0 groups, 0 new in 2.61 s; 0 more runs to shrink them; 0 left unshrunk, 0 skipped&#xA;  folder   swept/20270102-134945-put-local&#xA;  report   swept/20270102-134945-put-local/report.html&#xA;&#xA;held&#xA;&#xA;</system-out>
    </testcase>
  </testsuite>
</testsuites>
