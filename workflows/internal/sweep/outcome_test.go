package sweep

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// sweepOf has a writer, a guest on the writer's disk, and three steps.
func sweepOf(faults ...string) *sweep {
	s := &sweep{Request: Request{Faults: faults, Last: 3}}
	s.steps = make([]scenario.Step, 3)
	s.layout = cluster.Layout{Nodes: []history.Node{{Name: "writer"}, {Name: "guest"}}, DiskWriters: map[string]string{"guest": "writer"}}
	return s
}

func trialOf(t *testing.T, last history.Kind, result checker.Result) cases.Trial {
	h, err := history.Read(strings.NewReader(fmt.Sprintf(`{"id":1,"client":0,"op":%q,"call":1,"return":1,"outcome":"ok"}`+"\n", last)), "trial")
	if err != nil {
		t.Fatal(err)
	}
	return cases.Trial{History: h, Result: result}
}

func TestAPointHoldsOnlyIfItsFaultLandedAndWasJudged(t *testing.T) {
	type (
		checks   = []checker.CheckResult
		findings = []checker.Finding
	)
	held, idle := checker.CheckResult{Verdict: checker.Held}, checker.CheckResult{Verdict: checker.Inconclusive}
	old := checker.Finding{Kind: "stale-read", Node: "guest", Steps: []string{"get guest a"}}
	elsewhere := checker.Finding{Kind: "stale-read", Node: "guest", Steps: []string{"get guest b"}}
	for name, c := range map[string]struct {
		last   history.Kind
		result checker.Result
		want   reports.PointOutcome
	}{
		"all is well":                 {history.End, checker.Result{Checks: checks{held}, Faults: []checker.Fault{{Op: fail, Landed: true}}}, reports.PointHeld},
		"a finding with no fault too": {history.End, checker.Result{Checks: checks{held}, Findings: findings{old}}, reports.PointHeld},
		"that kind in another step":   {history.End, checker.Result{Checks: checks{held}, Findings: findings{old, elsewhere}}, reports.PointViolated},
		"a finding, then an abort":    {history.Abort, checker.Result{Findings: findings{elsewhere}}, reports.PointViolated},
		"the call never came":         {history.End, checker.Result{Checks: checks{held}, Faults: []checker.Fault{{Op: fail}}}, reports.PointMissed},
		"an abort":                    {history.Abort, checker.Result{Checks: checks{held}}, reports.PointInconclusive},
		"only a check that is on":     {history.End, checker.Result{Checks: checks{{Verdict: checker.Held, Always: true}}}, reports.PointInconclusive},
		"one check was idle":          {history.End, checker.Result{Checks: checks{held, idle}, Reasons: []string{"idle"}}, reports.PointHeld},
		"every check was idle":        {history.End, checker.Result{Checks: checks{idle}, Reasons: []string{"idle"}}, reports.PointInconclusive},
		"a doubt about the run":       {history.End, checker.Result{Checks: checks{held, idle}, Reasons: []string{"doubt", "idle"}}, reports.PointInconclusive},
	} {
		s := sweepOf(fail)
		s.unfaulted = []cases.Trial{trialOf(t, history.End, checker.Result{Findings: findings{old}})}
		s.points = []point{{place: place{fault: fail, node: "writer", call: "write"}}}
		brought := s.Sift(1, trialOf(t, c.last, c.result))
		if got := s.points[0].outcome; got != c.want || (len(brought) > 0) != (got == reports.PointViolated) {
			t.Errorf("%s: %s with %d findings, want %s", name, got, len(brought), c.want)
		}
	}
}

func TestADoubtAboutTheLastCutKeepsTheSweepFromHolding(t *testing.T) {
	doubtful := trialOf(t, history.End, checker.Result{Reasons: []string{"no write reached the data folder"}})
	for step, want := range map[int]int{1: 0, 2: 1} {
		s := sweepOf(powerCut)
		s.points = []point{{place: place{step: step, fault: powerCut, node: "writer"}}}
		s.Sift(1, doubtful)
		if len(s.reasons) != want {
			t.Errorf("after step %d, the sweep's reasons are %q", step, s.reasons)
		}
	}
}

var someCalls = []tracedCall{
	{node: "writer", FileCall: cluster.FileCall{Sort: cluster.WriteCalls, File: "7.log", Durable: 1}},
	{node: "writer", FileCall: cluster.FileCall{Sort: cluster.WriteCalls, File: "8.log", Durable: 1}},
	{node: "writer", step: 1, FileCall: cluster.FileCall{Sort: cluster.SyncCalls, File: "8.log", Durable: 2}},
	{node: "guest", step: 2, FileCall: cluster.FileCall{Sort: cluster.ReadCalls, File: "8.log"}},
}

func TestWhichPointsASweepTries(t *testing.T) {
	for fault, want := range map[string]string{
		fail:       "write#1 EIO, write#1 ENOSPC, write#2 EIO, write#2 ENOSPC, sync#1 EIO, sync#1 ENOSPC, read#1 EIO",
		powerCut:   "write#2, sync#1",
		failAndCut: "write#1 EIO, write#1 ENOSPC, write#2 EIO, write#2 ENOSPC, sync#1 EIO, sync#1 ENOSPC, sync#1 EIO",
	} {
		var got []string
		for _, p := range sweepOf(fault).pointsAt(someCalls) {
			got = append(got, strings.TrimSpace(fmt.Sprint(p.call, "#", p.nth, " ", p.errno)))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", fault, got, want)
		}
	}
}

func TestEachPointBelongsToExactlyOnePart(t *testing.T) {
	s := sweepOf(fail, hold, powerCut, failAndCut, holdAndFail)
	first := someCalls[0]
	first.step = firstStart
	for _, p := range slices.Concat(s.pointsAt(someCalls), s.cutsAfterSteps(someCalls, true), s.pointsAt([]tracedCall{first})) {
		for of := 1; of <= 7; of++ {
			owners := 0
			for index := 1; index <= of; index++ {
				s.part = rundir.Shard{Index: index, Of: of}
				if !s.belongsElsewhere(p) {
					owners++
				}
			}
			if owners != 1 {
				t.Fatalf("%+v belongs to %d of %d parts", p, owners, of)
			}
		}
	}
}
