about: Is the step from --against to --release safe? What gets worse, what gets better, and whether there is a way back.
entries:
  - question: Does a rolling upgrade keep every write?
    run: rocksdb/upgrade-rolling
    name: upgrade
    set: &yours [cluster.omit-unsupported=true, "cluster.upgrade-from={against}"]
  - question: Can old secondaries follow a new primary?
    otherwise: you upgrade every secondary before the primary
    run: rocksdb/upgrade-mixed-versions
    name: upgrade
    set: *yours
  - question: Can I go back?
    otherwise: you never need to go back
    run: rocksdb/upgrade-rollback
    name: upgrade
    set: *yours
  - question: Can I go back after a range delete?
    otherwise: you delete no ranges for as long as an old node may have to read the database
    run: rocksdb/upgrade-range-deletes
    name: upgrade
    set: *yours

  # The same again, for an application that leaves to their defaults the options whose defaults change.
  - question: Does a rolling upgrade keep every write?
    run: rocksdb/upgrade-rolling
    name: unpinned
    set: &unpinned [cluster.omit-unsupported=true, "cluster.upgrade-from={against}", cluster.unpin=true]
  - question: Can old secondaries follow a new primary?
    run: rocksdb/upgrade-mixed-versions
    name: unpinned
    set: *unpinned
  - question: Can I go back?
    run: rocksdb/upgrade-rollback
    name: unpinned
    set: *unpinned

  - run: rocksdb/*
    except: [rocksdb/bench-*, rocksdb/upgrade-*]
    name: upgrade
    set: [cluster.omit-unsupported=true]
