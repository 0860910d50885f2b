about: Is the step from --against to --release or --build safe for a live HugeGraph cluster, and is there a way back?
entries:
  - question: Does a rolling upgrade keep every write?
    run: hugegraph/upgrade-rolling
    name: upgrade
    set: &from ["cluster.upgrade-from={against}"]
    jobs: 3
  - question: Can old Servers use a new PD and Store?
    otherwise: you stop the Servers for the upgrade
    run: hugegraph/upgrade-mixed-versions
    name: upgrade
    set: *from
    jobs: 3
  - question: Can I go back?
    otherwise: you never need to go back
    run: hugegraph/upgrade-rollback
    name: upgrade
    set: *from
    jobs: 3
