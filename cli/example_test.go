package cli_test

import (
	"github.com/stalemate-dev/stalemate/cli"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/workflows"
)

// This is the whole main function of a binary that has every command, for one
// system and its scenarios. Put your own in place of the in-memory ones.
func ExampleMain() {
	cli.Main(cli.Program{
		Name:     "memtest",
		Systems:  []cluster.System{new(clustertest.System)},
		Runtimes: func(string) []cluster.Runtime { return []cluster.Runtime{new(clustertest.Runtime)} },
		Catalog:  workflows.Catalog{clustertest.Scenarios()},
		Examples: []string{"run memory/stale-after-flush --release 1.0.0"},
	})
}
