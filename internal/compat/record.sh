#!/usr/bin/env bash
# Records what a release promises, as one more folder under testdata/:
#
#   record.sh NAME SOURCE BINARY
#
# SOURCE is the release's checkout, and BINARY its build. A folder is recorded once.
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

# Pages and exports are large, and are made again from what stays. Logs are cut
# to their first lines, which name no path.
trim() {
  rm -r scratch* load.yaml small.yaml
  find . \( -name '*.html' -o -name 'latency.*' \) -delete
  find . -name '*.log' -exec sed -i -e '\|/.*/.*/.*/|d' -e '4,$d' {} +
}

if [[ ! -d $folder ]]; then
  mkdir "$folder" && cd "$folder"
  on=(--runtime process --seed 1)
  record_commands
  record_folders
  trim
fi
