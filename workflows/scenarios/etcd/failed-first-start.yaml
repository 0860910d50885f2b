about: A member whose first start fails just after it has made its log never serves again.
# etcd writes the log's header before it records the cluster's members, which only its raft loop does.
# The next start finds a log, so it ignores --initial-cluster, and comes up with no voters.
system: etcd
cluster:
  member: 1
steps:
  - put member-0 k                      # a first start that nothing disturbs works
  - get member-0 k
  - reinstall member-0
  - fail member-0 open member/.touch    # tests that the folder is writable, after the log is made
  - restart member-0
  - heal
  - restart member-0 timeout=10s
audit: false                            # it would wait a minute more for the member
known:
  - releases: "3.4.23"
    finds: [wrong-outcome]
