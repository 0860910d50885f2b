package main

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/workflows"
)

// These are the names that docs/own-system.md shows and the program does not use.
var (
	_ cluster.Runtime    = docker.New("")
	_ cluster.Runtime    = &clustertest.Runtime{}
	_ cluster.System     = &clustertest.System{}
	_ cluster.Explorable = (*plan)(nil)
	_ cluster.Publisher  = &clustertest.System{}
	_                    = workflows.Catalog{workflows.Builtin(), clustertest.Scenarios()}
	_                    = clustertest.TestRuntime
)
