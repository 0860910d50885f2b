#!/usr/bin/env bash
# Records what a release promises, as one more folder under testdata/:
#
#   record.sh NAME SOURCE BINARY
#
# SOURCE is the release's checkout, and BINARY its build. It needs Maven and
# python3. A folder is recorded once, and never again.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
folder=$here/testdata/$1 source=$(realpath "$2") binary=$(realpath "$3")

# exits STATUS ARG... runs the release, which must exit with STATUS.
exits() {
  local status=0
  "$binary" "${@:2}" || status=$?
  ((status == $1)) || { echo "stalemate ${*:2}: exit status $status; want $1" >&2 && return 1; }
}

record_commands() {
  mkdir help printed
  exits 0 --help >help/stalemate.txt
  for command in $(sed -n '/^COMMANDS:/,/^$/s/^   \([a-z]\+\) .*/\1/p' help/stalemate.txt); do
    exits 0 "$command" --help >"help/$command.txt"
  done
  basename -s .yaml "$source"/workflows/suites/*.yaml >suites.txt
  # The words that the docs set as code, among which are the JSON fields that they promise.
  find "$source/README.md" "$source/docs" -name '*.md' -exec cat {} + | grep -oE '`[^`]+`|"[a-z0-9_]+":' | grep -oE '[a-z][a-z0-9_]*' | sort -u >documented.txt
  cp -r "$source/cli/testdata/kv" program
  exits 0 list --json >printed/list.jsonl
  exits 0 doctor --json | sed -n 1p >printed/doctor.jsonl
  exits 0 shrink rocksdb/stale-after-flush "${on[@]}" --json --out scratch.yaml >printed/shrink.jsonl
  exits 0 bisect rocksdb/missing-current --releases 10.2.1,10.4.2 "${on[@]}" --json --out scratch >printed/bisect.jsonl
}

record_folders() {
  cat >scratch.ini <<'EOF'
[CFOptions "default"]
  max_write_buffer_number=3
EOF
  cat >load.yaml <<'EOF'
about: Load, a fault and an options file, so that a run's folder has something of every sort.
system: rocksdb
cluster: {options-file: scratch.ini}
steps:
  - start register keys=2 write-rate=200/s read-rate=400/s read=primary
  - sleep 300ms
  - pause secondary-0
  - sleep 50ms
  - resume secondary-0
  - stop
  - put primary k
  - catch-up secondary-0
  - get secondary-0 k
checks: {staleness: catch-up, lost-reads: true}
EOF
  cat >small.yaml <<'EOF'
entries:
  - rocksdb/stale-after-flush
  - rocksdb/missing-sst
  - {name: planted, run: rocksdb/stale-delete, set: "known=[]", finds: [lost-read]}
  - {run: rocksdb/shared-wal, set: cluster.options.no_such_option=1}
EOF
  exits 0 run load.yaml "${on[@]}" --out runs
  exits 1 run rocksdb/stale-after-flush --set 'known=[]' "${on[@]}" --out runs
  exits 0 run --suite small.yaml --shard 1/2 "${on[@]}" --out suite/1
  exits 0 run --suite small.yaml --shard 2/2 "${on[@]}" --out suite/2
  cat >bench.yaml <<'EOF'
about: Enough operations, and no fault, so that a baseline has percentiles to compare.
system: rocksdb
steps:
  - start register keys=10 write-rate=500/s read-rate=500/s read=primary
  - sleep 1s
  - stop
checks: {linearizable: true}
EOF
  exits 0 run bench.yaml "${on[@]}" --out scratch-bench
  exits 0 report scratch-bench --keep baseline
  exits 0 explore rocksdb --cases 12 --jobs 1 "${on[@]}" --out explorations
}

record_format_2() {
  cat >scratch-ranges.yaml <<'EOF'
about: The lines and fields that a history has from format 2 on.
name: ranges
system: rocksdb
cluster: {options: {merge_operator: StringAppendOperator}}
steps:
  - load primary keys=6
  - append primary list
  - snapshot primary before
  - append primary list
  - delete-range primary k1 k3
  - get primary k1 at=before
  - get primary list
  - scan primary from=k0 to=k5 limit=2
  - catch-up secondary-0
  - scan secondary-0
checks: {staleness: catch-up}
EOF
  exits 0 run scratch-ranges.yaml "${on[@]}" --out runs
  mkdir histories
  cat >histories/suspended.jsonl <<'EOF'
{"format":2,"checks":["availability=1s"]}
{"id":1,"node":"a","op":"put","key":"k","value":"1","call":0,"return":5000000000,"outcome":"ok"}
{"id":2,"op":"suspended","call":1000,"return":4999999000,"outcome":"ok"}
{"id":3,"node":"a","op":"leader-change","args":["group"],"call":5000000001,"return":5000000001,"outcome":"ok"}
{"id":4,"node":"a","op":"get","key":"k","value":"1","call":5000000002,"return":5000000003,"outcome":"ok"}
EOF
  cat >histories/void.jsonl <<'EOF'
{"format":2,"checks":["linearizable=true"]}
{"id":1,"node":"a","op":"put","key":"k","value":"1","call":0,"return":1,"outcome":"ok"}
{"id":2,"node":"a","op":"get","key":"k","value":null,"call":2,"return":3,"outcome":"ok"}
{"id":3,"op":"void","call":4,"return":4,"outcome":"ok","error":"the driver answered twice"}
EOF
  exits 0 check histories/suspended.jsonl --json >histories/suspended.json
  exits 3 check histories/void.jsonl --json >histories/void.json
}

record_system_files() {
  exits 0 init scratch-kv
  mkdir kv systems
  cp scratch-kv/{*.py,kv.system.yaml} kv
  sed '/remove this line/d' kv/server.py >kv/no-sync.py
  cat >kv/cut.yaml <<'EOF'
system: ./kv.system.yaml
steps:
  - put store-0 k
  - power-cut store-0
  - restart store-0
  - get store-0 k
checks: {staleness: catch-up}
EOF
  exits 0 run kv/cut.yaml "${on[@]}" --out runs
  exits 1 run kv/cut.yaml --build kv/no-sync.py "${on[@]}" --out runs
  exits 0 show etcd >systems/etcd.system.yaml
  exits 0 show redis >systems/redis.system.yaml
  cp "$source/examples/rocksdb-service/service.system.yaml" systems
}

# Each NAME.attach.yaml goes with the scenario NAME.yaml.
record_attach_files() {
  mkdir attach scratch-data
  cat >attach/kv.yaml <<'EOF'
system: ../kv/kv.system.yaml
steps: [put store-0 k, get store-0 k]
checks: {linearizable: true}
EOF
  cat >attach/kv.attach.yaml <<'EOF'
system: kv
nodes:
  store-0: {address: "127.0.0.1:28731"}
faults:
  pause:
    inject: [touch, "{node}.paused"]
    prove: [test, -e, "{node}.paused"]
    undo: [rm, -f, "{node}.paused"]
EOF
  exits 0 show hugegraph/stale-schema >attach/graph.yaml
  cat >attach/graph.attach.yaml <<'EOF'
system: hugegraph
release: 1.5.0
graph: hugegraph
nodes:
  server-0: {address: "127.0.0.1:28732"}
  server-1: {address: "127.0.0.1:28733"}
tls: {server-name: localhost}
credentials: {user-env: GRAPH_USER, password-env: GRAPH_PASSWORD}
EOF
  GRAPH_USER=reader GRAPH_PASSWORD=not-a-real-one exits 0 run attach/graph.yaml --attach attach/graph.attach.yaml --dry-run
  timeout 60 python3 kv/server.py 127.0.0.1 28731 scratch-data &
  local server=$!
  until (: </dev/tcp/127.0.0.1/28731) 2>/dev/null; do kill -0 $server && sleep 0.1; done
  exits 0 run attach/kv.yaml --attach attach/kv.attach.yaml --seed 1 --out attached
  kill $server
}

record_sweeps() {
  cat >kv/put.yaml <<'EOF'
system: ./kv.system.yaml
steps: [put store-0 j, put store-0 k, put store-0 k, get store-0 k]
checks: {staleness: catch-up}
EOF
  exits 1 sweep kv/put.yaml --faults power-cut --build kv/no-sync.py --jobs 1 "${on[@]}" --out explorations
  echo 'entries: [{run: kv/put.yaml, sweep: [power-cut]}]' >scratch-sweeps.yaml
  exits 0 run --suite scratch-sweeps.yaml "${on[@]}" --out swept
}

# Each folder under sides/ is named for its change.
record_two_sides() {
  exits 1 run kv/cut.yaml --build kv/no-sync.py --against kv/server.py "${on[@]}" --out sides/worse
  exits 0 run rocksdb/missing-current --release 10.4.2 --against 10.2.1 "${on[@]}" --out sides/better
  exits 0 run rocksdb/stale-after-flush --against 10.4.2 "${on[@]}" --out sides/same
  exits 0 run kv/put.yaml --vary 'timeout=[4s, 5s]' "${on[@]}" --out varied
}

# Pages and exports are large, and are made again from what stays. Logs are cut to
# their first lines. No path of the recording machine stays: the tests put their own
# copy's path in place of /RELEASE.
trim() {
  rm -r scratch* load.yaml small.yaml
  find sides varied swept attached -name samples.jsonl -delete
  find . \( -name '*.html' -o -name 'latency.*' -o -name '*.log' \( -empty -o -not -path './runs/*' \) \) -delete
  find . -name '*.log' -exec sed -i -e '\|/.*/.*/.*/|d' -e '4,$d' {} +
  find explorations \( -name '*.md' -o -name '*.cc' \) -delete
  rm -r {explorations,swept}/*/logs
  grep -rlE '/stalemate-[0-9]+/' . | xargs sed -i -E 's#/(tmp|dev/shm)/stalemate-[0-9]+/#/WORKSPACE/#g'
  grep -rlF "$folder" . | xargs sed -i "s|$folder|/RELEASE|g"
}

mkdir "$folder"
cd "$folder"
on=(--runtime process --seed 1)
record_commands
record_folders
record_format_2
record_system_files
record_attach_files
record_sweeps
record_two_sides
trim
