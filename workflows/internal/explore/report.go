package explore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/triage"
)

func (e *exploration) report(obstacles ...error) reports.Exploration {
	r, software := e.runner, e.job.Software
	x := reports.Exploration{
		Format: history.Format, Stalemate: buildinfo.Version(), System: e.job.Scenario.System, Release: cmp.Or(software.Release, e.job.Want.Release), Build: software.Build,
		Runtime: r.Runtime.Name(), Seed: e.seed, Dir: e.dir, Jobs: int(e.pool.size.Load()), DurationNS: int64(time.Since(e.began)),
		Cases: e.ran.Load(), Runs: e.runs.Load(), Operations: e.operations.Load(),
		Judged: e.judged.Load(), Failing: e.failing.Load(), Skipped: e.skipped.Load(),
		Against: e.against(), Uncompared: e.uncompared.Load(), DroppedSteps: e.dropped.Load(),
		Reasons: []string{}, Warnings: e.warned(),
	}
	if first := e.firstDropped.Load(); first != nil {
		x.Warnings = append(x.Warnings, fmt.Sprintf("%d generated steps were not valid, and were left out; the first was %v", x.DroppedSteps, *first))
	}
	tried, impossible := e.verbs.list()
	x.Tried = tried
	if impossible != nil {
		x.Warnings = append(x.Warnings, "no case with these steps can run here: "+strings.Join(impossible, ", "))
	}
	ungrouped := e.triage.Describe(&x)
	for _, err := range obstacles {
		if err != nil && !slices.Contains(x.Reasons, err.Error()) {
			x.Reasons = append(x.Reasons, err.Error())
		}
	}
	if x.Judged == 0 && len(x.Reasons) == 0 {
		x.Reasons = append(x.Reasons, "no case gave the checks anything to judge")
	}
	if doubt := doubtOf(x, ungrouped); doubt != "" {
		x.Reasons = append(x.Reasons, doubt)
	}
	if r.Part.Of <= 1 { // a part need not try everything, as long as the whole does
		requireTried(&x)
	}
	x.Command = r.Command(e.job, e.seed, e.source.Describe(&x)...)
	conclude(&x, r.Judge.Strict)
	return x
}

// doubtOf says why what a search did with its failures keeps it from passing, or returns "".
func doubtOf(x reports.Exploration, ungrouped triage.Ungrouped) string {
	has := func(change compare.Change) bool {
		return slices.ContainsFunc(slices.Concat(x.Groups, x.Unconfirmed), func(g reports.Group) bool { return g.Change == change })
	}
	switch {
	case x.Against == "" && len(x.Unconfirmed) > 0:
		return "some cases failed once, and did not fail again"
	case has(compare.Undecided):
		return "some cases failed only on the side under test, but not beyond chance"
	case ungrouped.ProvenWorse && !has(compare.Worse):
		return "some cases failed only on the side under test, and there was no time to shrink them"
	case ungrouped.Unexplained && x.Unshrunk > 0:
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

func saveReport(x reports.Exploration) error {
	data, err := json.MarshalIndent(x, "", "  ")
	var page bytes.Buffer
	return errors.Join(err, x.HTML(&page), os.MkdirAll(filepath.Join(x.Dir, triage.FindingsFolder), 0o777),
		rundir.WriteIn(filepath.Join(x.Dir, "exploration.json"), append(data, '\n')), rundir.WriteIn(filepath.Join(x.Dir, "report.html"), page.Bytes()))
}
