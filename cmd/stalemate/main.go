// Command stalemate starts real storage clusters, injects faults, and measures
// how stale reads got and whether anything vanished.
package main

import (
	"github.com/stalemate-dev/stalemate/cli"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/attach"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference"
	"github.com/stalemate-dev/stalemate/cluster/kubernetes"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
)

func main() {
	cli.Main(cli.Program{
		Name:     "stalemate",
		Systems:  []cluster.System{rocksdb.New(), hugegraph.New(reference.New()), declared.Etcd(), declared.Redis(), declared.Postgres()},
		Runtimes: runtimes,
		Attach:   attach.Load,
		Examples: examples,
	})
}

func runtimes(image string) []cluster.Runtime {
	return []cluster.Runtime{docker.New(image), process.New(), kubernetes.New(image)}
}

var examples = []string{
	"run rocksdb/stale-after-flush",
	"run 'rocksdb/*' --runtime process --release 10.2.1,11.8.1",
	"run --suite nightly --shard 1/2 --out night",
	"run rocksdb/chaos --set cluster.secondaries=3",
	"run 'rocksdb/*' --build ./librocksdb.so --against 11.8.1 --fixes 'rocksdb/stale-*'",
	"run --suite smoke --runtime kubernetes --namespace test --workers 2",
	"list rocksdb",
	"show rocksdb/stale-after-flush > my.yaml",
	"verbs rocksdb",
	"verbs rocksdb put",
	"gate rocksdb --build ./new --against ./base --for 10m --runtime process --out gate",
	"explore rocksdb --runtime process",
	"explore rocksdb --for 1h --build ./librocksdb.so --against 11.8.1",
	"sweep rocksdb/two-phase-commit --faults power-cut --runtime process",
	"sweep my.yaml --steps 4..6 --build ./librocksdb.so --against 11.8.1",
	"explore hugegraph --release reference --for 10m --set cluster.flaw=no-lease",
	"bisect rocksdb/missing-current --releases 8.11.4..11.8.1",
	"up rocksdb",
	"up hugegraph --set cluster.servers=2",
}
