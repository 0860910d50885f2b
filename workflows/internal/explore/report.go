package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
)

func (e *exploration) report(obstacles ...error) reports.Exploration {
	r, software := e.runner, e.job.Software
	x := reports.Exploration{
		Format: history.Format, Stalemate: buildinfo.Version(), System: e.job.Scenario.System, Release: cmp.Or(software.Release, e.job.Want.Release), Build: software.Build,
		Runtime: r.Runtime.Name(), Seed: e.seed, Dir: e.dir, Jobs: int(e.pool.size.Load()), DurationNS: int64(time.Since(e.began)),
		Cases: e.ran.Load(), Judged: e.judged.Load(), Failing: e.failing.Load(), Skipped: e.skipped.Load(), ShrinkRuns: e.shrinkRuns.Load(),
		Against: e.against(), Uncompared: e.uncompared.Load(), DroppedSteps: e.dropped.Load(), Unshrunk: e.here.unshrunk.Load(),
		Reasons: []string{}, Warnings: e.warned(), Differences: e.here.listDifferences(),
	}
	if first := e.firstDropped.Load(); first != nil {
		x.Warnings = append(x.Warnings, fmt.Sprintf("%d generated steps were not valid, and were left out; the first was %v", x.DroppedSteps, *first))
	}
	tried, impossible := e.verbs.list()
	x.Tried = tried
	if impossible != nil {
		x.Warnings = append(x.Warnings, "no case with these steps can run here: "+strings.Join(impossible, ", "))
	}
	e.listGroups(&x)
	for _, err := range obstacles {
		if err != nil && !slices.Contains(x.Reasons, err.Error()) {
			x.Reasons = append(x.Reasons, err.Error())
		}
	}
	if x.Judged == 0 && len(x.Reasons) == 0 {
		x.Reasons = append(x.Reasons, "no case gave the checks anything to judge")
	}
	if doubt := doubtOf(x, e.here.provenAlone.Load() > 0, e.exhaustive || e.here.unexplained.Load() > 0); doubt != "" {
		x.Reasons = append(x.Reasons, doubt)
	}
	if r.Part.Of <= 1 { // a part need not try everything, as long as the whole does
		requireTried(&x)
	}
	x.Command = r.Command(e.job, e.seed, e.source.Describe(&x)...)
	conclude(&x, r.Judge.Strict)
	return x
}

// listGroups gives a report the groups of both sides.
func (e *exploration) listGroups(x *reports.Exploration) {
	if e.there == nil {
		x.Groups, x.Unconfirmed = e.here.list(nil)
		return
	}
	e.there.mu.Lock()
	shownThere, rareThere := maps.Clone(e.there.shown), maps.Clone(e.there.rare)
	e.there.mu.Unlock()
	x.Groups, x.Unconfirmed = e.here.list(func(effect causes.Effect) bool {
		return compare.RareFailure{Here: e.here.rare[effect], There: rareThere[effect], ShownThere: shownThere[effect]}.WithinChance()
	})
	better, _ := e.there.list(nil)
	x.Groups = append(x.Groups, better...)
}

// doubtOf says why what a search did with its failures keeps it from passing, or returns "".
// provenWorse says that some failure was shown to be worse, even if it is in no group. unshrunkMatters
// says that the failures which are in no group cannot be taken for those of listed bugs.
func doubtOf(x reports.Exploration, provenWorse, unshrunkMatters bool) string {
	has := func(change compare.Change) bool {
		return slices.ContainsFunc(slices.Concat(x.Groups, x.Unconfirmed), func(g reports.Group) bool { return g.Change == change })
	}
	switch {
	case x.Against == "" && len(x.Unconfirmed) > 0:
		return "some cases failed once, and did not fail again"
	case has(compare.Undecided):
		return "some cases failed only on the side under test, but not beyond chance"
	case provenWorse && !has(compare.Worse):
		return "some cases failed only on the side under test, and there was no time to shrink them"
	case unshrunkMatters && x.Unshrunk > 0:
		return "some cases failed, and could not be shrunk into a group"
	case 2*x.Uncompared > x.Failing:
		return "the other side did not get through most of the cases that failed"
	}
	return ""
}

// requireTried keeps a search from passing if it never took one of its verbs or faults.
func requireTried(x *reports.Exploration) {
	x.Untried = slices.DeleteFunc(slices.Sorted(maps.Keys(x.Tried)), func(verb string) bool { return x.Tried[verb] > 0 })
	if len(x.Untried) > 0 && x.Cases > 0 {
		x.Reasons = append(x.Reasons, "no case tried "+strings.Join(x.Untried, ", ")+"; search for longer")
	}
}

// conclude gives an exploration its verdict and exit status, and the other fields that follow from the others.
func conclude(x *reports.Exploration, strict bool) {
	x.CasesPerSecond = float64(int(10*float64(x.Cases)/max(time.Duration(x.DurationNS).Seconds(), 0.001))) / 10
	own := slices.DeleteFunc(slices.Clone(x.Groups), func(g reports.Group) bool { return g.Change == compare.Better })
	x.Known = len(own) > 0 && !slices.ContainsFunc(own, func(g reports.Group) bool { return !g.Known })
	x.Verdict, x.Exit = checker.Held, reports.ExitOK
	if len(x.Reasons) > 0 {
		x.Verdict, x.Exit = checker.Inconclusive, reports.ExitInconclusive
	}
	if len(own) > 0 {
		x.Verdict = checker.Violated
	}
	if strict && len(own) > 0 || slices.ContainsFunc(own, reports.Group.Fails) {
		x.Exit = reports.ExitViolated
	}
}
