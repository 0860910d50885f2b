about: A Get that runs beside a catch-up can find a key absent that was never deleted, with every file intact.
system: rocksdb
# A secondary's Get takes its sequence number first, and its files second. If a
# catch-up installs a flush in between, those files hold only newer values of an
# overwritten key, and the Get skips them all.
cluster:
  options:
    disable_auto_compactions: true   # no SST is ever deleted, so none can be missing
steps:
  - start register keys=4 read=secondary-0 write-rate=500/s read-rate=1000/s
  - start flush rate=10/s
  - start catch-up rate=200/s
  - chaos 3s faults=pause nodes=secondary-0 every=30ms for=30ms   # queues gets and a catch-up, to start together
checks:
  lost-reads: true
known:
  - releases: ">= 6.29.5"
    finds: [lost-read]
    needs: [together]
    roles: [secondary]
    sometimes: true
