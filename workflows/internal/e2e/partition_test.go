package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
)

func TestAPartitionPartsOnlyItsTwoSides(t *testing.T) {
	t.Parallel()
	r := referenceRunner(t)
	r.Releases = []string{"reference"}
	run := runOperand(t, r, scenarioIn(t, t.TempDir(), `
system: hugegraph
cluster: {pds: 1, servers: 2}
steps:
  - partition server-1 pd
  - put server-1 j timeout=300ms expect=unknown
  - put server-0 k expect=ok
  - rejoin server-1
  - await server-1 k
`))
	expectRun(t, run, reports.ExitOK)
	if parted := opsOf(t, run, "partition")[0]; parted.Peer != "pd-0" || !strings.Contains(parted.Proof, "held") {
		t.Errorf("parted from %q, with the proof %q", parted.Peer, parted.Proof)
	}
}

// An election takes longer than no time at all, so the check must fail. It runs
// alone, since on a busy machine the leader also changes by itself.
func TestPartingRaftLinksChangesTheLeader(t *testing.T) {
	r := referenceRunner(t)
	r.Releases, r.Runtime = []string{"reference"}, docker.New("")
	testenv.Need(t, r.Runtime.Available(t.Context()))
	run := runOperand(t, r, scenarioIn(t, t.TempDir(), `
system: hugegraph
cluster: {servers: 1}
timeout: 1m
steps:
  - put server-0 k
  - partition pd-leader pd as=old
  - put server-0 k expect=ok
  - get old kv:k timeout=500ms expect=unknown
  - kill pd-leader                # which leaves no majority
  - sleep 1s
checks: {leaderless: 0s}
`))
	expectRun(t, run, reports.ExitViolated, "no-leader")
	parted, killed := opsOf(t, run, "partition")[0], opsOf(t, run, "kill")[0]
	if strings.Count(parted.Peer, "pd-") != 2 || !strings.HasPrefix(parted.Proof, "dropped") {
		t.Errorf("parted from %q, with the proof %q", parted.Peer, parted.Proof)
	}
	changes := opsOf(t, run, history.LeaderChange)
	led := func(node string) int {
		return slices.IndexFunc(changes, func(op history.Op) bool { return op.Node == node })
	}
	if led(parted.Node) < 0 || led(killed.Node) < 0 || changes[len(changes)-1].Node != "" {
		t.Errorf("want %s, then %s, then no leader: %+v", parted.Node, killed.Node, changes)
	}
	page, err := os.ReadFile(filepath.Join(run.Dir, "report.html"))
	if err != nil || !strings.Contains(string(page), killed.Node+" leads pd") || !strings.Contains(string(page), "nobody leads pd") {
		t.Errorf("the timeline lacks the leaders: %v", err)
	}
}
