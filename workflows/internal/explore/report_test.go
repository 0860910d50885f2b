package explore

import (
	"slices"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/triage"
)

func TestExitStatus(t *testing.T) {
	with := func(changes ...compare.Change) (groups []reports.Group) {
		for _, change := range changes {
			groups = append(groups, reports.Group{Change: change})
		}
		return groups
	}
	for name, c := range map[string]struct {
		x                   reports.Exploration
		provenWorse, strict bool
		want                int
	}{
		"known":                   {x: reports.Exploration{Groups: []reports.Group{{Known: true}}}, want: 0},
		"new":                     {x: reports.Exploration{Groups: with("")}, want: 1},
		"seen once":               {x: reports.Exploration{Unconfirmed: with("")}, want: 3},
		"every verb tried":        {x: reports.Exploration{Cases: 1, Tried: map[string]int64{"put": 1, "kill": 1}}, want: 0},
		"a fault untried":         {x: reports.Exploration{Cases: 1, Tried: map[string]int64{"put": 1, "kill": 0}}, want: 3},
		"same and better":         {x: reports.Exploration{Against: "1", Groups: with(compare.Same, compare.Better)}, want: 0},
		"better, and strict":      {x: reports.Exploration{Against: "1", Groups: with(compare.Better)}, strict: true, want: 0},
		"same, and strict":        {x: reports.Exploration{Against: "1", Groups: with(compare.Same)}, strict: true, want: 1},
		"better and worse":        {x: reports.Exploration{Against: "1", Groups: with(compare.Better, compare.Worse)}, want: 1},
		"worse, but in no group":  {x: reports.Exploration{Against: "1", Groups: with(compare.Better)}, provenWorse: true, want: 3},
		"an undecided crash":      {x: reports.Exploration{Against: "1", Groups: with(compare.Undecided)}, want: 3},
		"an undecided race":       {x: reports.Exploration{Against: "1", Unconfirmed: with(compare.Undecided)}, want: 3},
		"a race that was settled": {x: reports.Exploration{Against: "1", Unconfirmed: with(compare.Same)}, want: 0},
	} {
		if doubt := doubtOf(c.x, triage.Ungrouped{ProvenWorse: c.provenWorse}); doubt != "" {
			c.x.Reasons = []string{doubt}
		}
		requireTried(&c.x)
		conclude(&c.x, c.strict)
		if c.x.Exit != c.want {
			t.Errorf("%s: exit %d, want %d", name, c.x.Exit, c.want)
		}
	}
}

func TestOnlyStepsThatWereTakenCountAsTried(t *testing.T) {
	draft := func(verbs ...string) (d scenario.Draft) {
		for _, verb := range verbs {
			d.Steps = append(d.Steps, scenario.Step{Verb: verb})
		}
		return d
	}
	counts := newVerbCounts([]string{"put", "fail", "kill", "flush", "prepare"})
	ran := cases.Trial{Draft: draft("put", "fail", "kill", "flush"), Began: []int64{1, 2, 3, 0}}
	ran.Result.Faults = []checker.Fault{{Op: "fail"}, {Op: "kill", Landed: true}}
	for i := range refusalsToGiveUp {
		if _, impossible := counts.list(); impossible != nil {
			t.Fatalf("gave up on %v after %d cases", impossible, i)
		}
		counts.add(draft("put", "fail", "kill", "flush", "prepare"), ran)
	}
	if _, impossible := counts.list(); impossible != nil {
		t.Fatalf("gave up on %v, though no case was drawn for it", impossible)
	}
	for range 3 * refusalsToGiveUp { // three verbs take turns
		counts.nextToSeek()
	}
	tried, impossible := counts.list()
	x := reports.Exploration{Tried: tried}
	requireTried(&x)
	if tried["put"] != refusalsToGiveUp || !slices.Equal(x.Untried, []string{"fail", "flush"}) || !slices.Equal(impossible, []string{"prepare"}) {
		t.Errorf("tried %v, and cannot try %v", tried, impossible)
	}
}

func TestJobsFollowFromAClustersCost(t *testing.T) {
	const gb = 1 << 30
	for want, cost := range map[int]clusterCost{
		1: {took: 9 * time.Second, cores: 1.7, bytes: gb, free: 16 * gb},
		2: {took: 9 * time.Second, cores: 0.2, bytes: 4 * gb, free: 16 * gb},
		3: {took: 9 * time.Second, cores: 0.7},
		4: {took: 200 * time.Millisecond, cores: 1.7},
	} {
		if got := cost.jobs(2, 4); got != want {
			t.Errorf("%+v: %d jobs, want %d", cost, got, want)
		}
	}
}
