package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

const testWave = 20

// inWaves is the in-memory system, with cases that run at once under prefixes of their own.
type inWaves struct{ *clustertest.System }

func (s inWaves) Verbs() []cluster.Verb {
	verbs := s.System.Verbs()
	for i := range verbs {
		verbs[i].Shared = verbs[i].Operands == cluster.Words
	}
	return verbs
}

func (s inWaves) Configure(decode func(any) error) (cluster.Plan, error) {
	plan, err := s.System.Configure(decode)
	reuser, _ := plan.(cluster.Reuser)
	return sharingPlan{plan, reuser}, err
}

type sharingPlan struct {
	cluster.Plan
	cluster.Reuser
}

func (p sharingPlan) Space(want cluster.Want) cluster.Space {
	space := p.Plan.(cluster.Explorable).Space(want)
	space.Streak, space.Waves = testWave, true
	return space
}

var sharers atomic.Int64

func (p sharingPlan) Share(host cluster.Cluster, _ cluster.Env) (cluster.Cluster, cluster.Software, error) {
	return prefixed{host, fmt.Sprint(sharers.Add(1), "/")}, cluster.Software{Nodes: p.Layout().Nodes}, nil
}

type prefixed struct {
	cluster.Cluster
	prefix string
}

func (c prefixed) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	req.Key, req.Prefix, req.Items = c.prefix+req.Key, c.prefix+req.Prefix, slices.Clone(req.Items)
	for i := range req.Items {
		req.Items[i].Key = c.prefix + req.Items[i].Key
	}
	reply := c.Cluster.Do(ctx, req)
	for i, item := range reply.Items {
		reply.Items[i] = history.Item{Key: strings.TrimPrefix(item.Key, c.prefix), Value: item.Value}
	}
	return reply
}

func waveRunner(t *testing.T, bugs map[string][]clustertest.Bug) (*workflows.Runner, *clustertest.System) {
	t.Parallel()
	r, system := memoryRunner(t, bugs)
	r.Systems, r.Releases = []cluster.System{inWaves{system}}, []string{"1.0.0"}
	return r, system
}

func TestTheCasesOfAWaveTakeOneTurnOnTheCluster(t *testing.T) {
	r, system := waveRunner(t, map[string][]clustertest.Bug{"1.0.0": {}})
	x := exploreMemory(t, r, 10*testWave)
	// A case that a busy machine keeps from its wave takes a turn of its own.
	if turns := system.Starts() + system.Reuses(); x.Exit != reports.ExitOK || x.Cases != 10*testWave || turns > 5*testWave {
		t.Errorf("%d turns: %+v", turns, x)
	}
}

func TestAWaveDoesNotShrinkAListedBug(t *testing.T) {
	r, _ := waveRunner(t, map[string][]clustertest.Bug{"1.0.0": {clustertest.StaleAfterFlush}})
	x := exploreMemory(t, r, 10*testWave)
	if x.Exit != reports.ExitOK || len(x.Groups) != 1 || x.Groups[0].Scenario != "memory/stale-after-flush" || !x.Groups[0].Unfinished || x.Groups[0].Reproduced == 0 {
		t.Errorf("%+v", x)
	}
}

func TestAWaveShrinksANewBugToACaseThatFailsAlone(t *testing.T) {
	r, _ := waveRunner(t, map[string][]clustertest.Bug{"1.0.0": {clustertest.LostWrite}})
	x := exploreMemory(t, r, 2*testWave)
	if x.Exit != reports.ExitViolated || len(x.Groups) == 0 || len(x.Groups[0].Steps) > 6 || !slices.Equal(x.Groups[0].Shape, []string{"restart primary"}) {
		t.Fatalf("%+v", x)
	}
	if run := runOperand(t, r, x.Groups[0].File); run.Exit != reports.ExitViolated {
		t.Errorf("alone, its case exits %d", run.Exit)
	}
}

func TestWavesCompareTwoSides(t *testing.T) {
	for want, bugs := range map[compare.Change]map[string][]clustertest.Bug{
		compare.Worse:  {"1.0.0": {clustertest.LostWrite}, "0.9.0": {}},
		compare.Same:   {"1.0.0": {clustertest.LostWrite}, "0.9.0": {clustertest.LostWrite}},
		compare.Better: {"1.0.0": {}, "0.9.0": {clustertest.LostWrite}},
	} {
		t.Run(string(want), func(t *testing.T) {
			r, _ := waveRunner(t, bugs)
			r.Against = "0.9.0"
			x := exploreMemory(t, r, 3*testWave)
			other := slices.ContainsFunc(x.Groups, func(g reports.Group) bool { return g.Change != want })
			if len(x.Groups) == 0 || other || (x.Exit == reports.ExitViolated) != (want == compare.Worse) {
				t.Errorf("%+v", x)
			}
		})
	}
}
