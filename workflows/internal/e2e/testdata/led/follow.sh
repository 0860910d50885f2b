# follow.sh HOST PORT "ADDRESS..." has those nodes follow the first one, and waits until it can hand over to them.
for address in $3; do
  redis-cli -h "${address%:*}" -p "${address#*:}" replicaof "$1" "$2"
  until redis-cli -h "$1" -p "$2" info replication | grep -q "port=${address#*:},state=online"; do sleep 0.02; done
done
