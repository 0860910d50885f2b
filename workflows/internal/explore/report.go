package explore

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
)

func (e *exploration) report(obstacles ...error) reports.Exploration {
	r, software := e.runner, e.job.Software
	x := reports.Exploration{
		Format: history.Format, Stalemate: buildinfo.Version(), System: e.job.Scenario.System, Release: cmp.Or(software.Release, e.job.Want.Release), Build: software.Build,
		Runtime: r.Runtime.Name(), Seed: e.seed, Dir: e.findings.dir, Jobs: e.Jobs, DurationNS: int64(time.Since(e.began)),
		Cases: e.ran.Load(), Judged: e.judged.Load(), Failing: e.failing.Load(), Skipped: e.skipped.Load(), ShrinkRuns: e.shrinkRuns.Load(),
		Against: e.against(), Uncompared: e.uncompared.Load(), DroppedSteps: e.dropped.Load(), Reasons: []string{}, Warnings: e.warnings,
	}
	if first := e.firstDropped.Load(); first != nil {
		x.Warnings = append(slices.Clip(x.Warnings), fmt.Sprintf("%d generated steps were not valid, and were left out; the first was %v", x.DroppedSteps, *first))
	}
	x.Groups, x.Unconfirmed, x.Unshrunk = e.findings.list()
	for _, err := range obstacles {
		if err != nil && !slices.Contains(x.Reasons, err.Error()) {
			x.Reasons = append(x.Reasons, err.Error())
		}
	}
	if x.Judged == 0 && len(x.Reasons) == 0 {
		x.Reasons = append(x.Reasons, "no case gave the checks anything to judge")
	}
	changed := func(g reports.Group) bool { return g.Change != compare.Same }
	switch {
	case x.Against == "" && len(x.Unconfirmed) > 0:
		x.Reasons = append(x.Reasons, "some cases failed once, and did not fail again")
	case slices.ContainsFunc(x.Unconfirmed, changed):
		x.Reasons = append(x.Reasons, "some cases failed only on the side under test, but not beyond chance")
	case e.findings.provenWorse.Load() > 0 && !slices.ContainsFunc(x.Groups, changed):
		x.Reasons = append(x.Reasons, "some cases failed only on the side under test, and there was no time to shrink them")
	case e.findings.queue.all && x.Unshrunk > 0:
		x.Reasons = append(x.Reasons, "some cases failed, and could not be shrunk into a group")
	case 2*x.Uncompared > x.Failing:
		x.Reasons = append(x.Reasons, "the other side did not get through most of the cases that failed")
	}
	x.Command = r.Command(e.job, e.seed, e.source.Describe(&x)...)
	conclude(&x, r.Judge.Strict)
	return x
}

// conclude gives an exploration its verdict and exit status, and the other fields that follow from the others.
func conclude(x *reports.Exploration, strict bool) {
	x.CasesPerSecond = float64(int(10*float64(x.Cases)/max(time.Duration(x.DurationNS).Seconds(), 0.001))) / 10
	x.Known = len(x.Groups) > 0 && !slices.ContainsFunc(x.Groups, func(g reports.Group) bool { return !g.Known })
	x.Verdict, x.Exit = checker.Held, reports.ExitOK
	if len(x.Reasons) > 0 {
		x.Verdict, x.Exit = checker.Inconclusive, reports.ExitInconclusive
	}
	if len(x.Groups) > 0 {
		if x.Verdict = checker.Violated; strict || slices.ContainsFunc(x.Groups, reports.Group.Fails) {
			x.Exit = reports.ExitViolated
		}
	}
}
