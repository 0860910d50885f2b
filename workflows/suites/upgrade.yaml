about: Is the step from --against to --release safe? What gets worse, what gets better, and whether there is a way back.
entries:
  - run: rocksdb/*
    except: [rocksdb/bench-*, rocksdb/upgrade-*]
    name: upgrade
    set: [cluster.omit-unsupported=true]
  - question: Does a rolling upgrade keep every write?
    run: rocksdb/upgrade-rolling
    name: upgrade
    set: &both [cluster.omit-unsupported=true, "cluster.upgrade-from={against}"]
  - question: Can old secondaries follow a new primary?
    run: rocksdb/upgrade-mixed-versions
    name: upgrade
    set: *both
  - question: Can I go back?
    run: rocksdb/upgrade-rollback
    name: upgrade
    set: *both
