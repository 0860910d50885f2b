// Package reference implements the schema lease protocol that is proposed for
// HugeGraph, as the release "reference". It is not HugeGraph: its PDs and Servers
// are this binary, and they answer only the calls that the scenarios make.
// docs/reference/schema-lease.md describes the protocol, its settings and its flaws.
package reference

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/launch"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/pd"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/server"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

// programs has the program that each role runs.
var programs = map[string]reexec.Program{topology.PD: "__reference-pd", topology.Server: "__reference-server"}

func init() {
	programs[topology.PD].Serve(asMain(pd.Run))
	programs[topology.Server].Serve(asMain(server.Run))
}

func asMain(run func(context.Context, node.Config) error) func([]string) error {
	return func(args []string) error {
		var config node.Config
		if err := json.Unmarshal([]byte(strings.Join(args, " ")), &config); err != nil {
			return fmt.Errorf("expected the configuration as JSON: %w", err)
		}
		log.SetFlags(log.LstdFlags | log.Lmicroseconds)
		return run(context.Background(), config)
	}
}

// New returns the release, for hugegraph.New.
func New() hugegraph.StandIn { return release{} }

type release struct{}

func (release) Release() string { return "reference" }

func (release) Caveat() string {
	return "this is stalemate's own reference for the schema lease protocol, not HugeGraph"
}

func (release) Prepare(settings launch.Protocol, versions map[string]string) (_ launch.Launcher, err error) {
	l := new(launcher)
	if l.timing, err = parseTiming(settings); err != nil {
		return nil, err
	}
	if l.flaw, err = parseFlaw(settings.Flaw); err != nil {
		return nil, err
	}
	if l.versions, err = parseVersions(versions); err != nil {
		return nil, err
	}
	l.binary, err = os.Executable()
	return l, err
}
