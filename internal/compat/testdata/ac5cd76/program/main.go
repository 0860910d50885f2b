// Command kvtest is a team's own binary: stalemate's command line, with a system
// and a scenario that stalemate knows nothing about.
package main

import (
	"embed"

	"github.com/stalemate-dev/stalemate/cli"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/workflows"
)

//go:embed scenarios
var scenarios embed.FS

func main() {
	cli.Main(cli.Program{
		Name:     "kvtest",
		Systems:  []cluster.System{system{}},
		Runtimes: func(string) []cluster.Runtime { return []cluster.Runtime{process.New()} },
		Catalog:  workflows.Catalog{scenarios},
		Examples: []string{"run kv/churn"},
	})
}
