package rundir

import (
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports"
)

// Compare judges a run by its difference from the other side, in place of the known bugs.
// repeats are the further runs of its own side. Under --strict or --fixes a violation
// fails even if the other side has it too.
func (r Rules) Compare(run reports.Run, repeats, others []reports.Run) reports.Run {
	here := append([]reports.Run{run}, repeats...)
	outcome := compare.Findings(reports.Results(here), reports.Results(others), run.Race)
	run.Reasons, run.Warnings = slices.Clone(run.Reasons), slices.Clone(run.Warnings)
	run.Change, run.Differences, run.BothViolated = outcome.Change, outcome.Differences, outcome.BothViolated
	if len(others) > 0 {
		run.Against = new(others[0])
		run.Repeats, run.Against.Repeats = timingsOnly(repeats), timingsOnly(others[1:])
	}
	if run.Change == "" && run.Verdict != checker.Inconclusive {
		run.Reasons = append(run.Reasons, reports.Doubt(outcome))
	}
	switch {
	case run.Change == compare.Worse:
		run.Exit = reports.ExitViolated
	case run.Change == "" || len(run.Reasons) > 0:
		run.Change, run.Exit = "", reports.ExitInconclusive
	default:
		run.Exit = reports.ExitOK
	}
	violated := func(r reports.Run) bool { return r.Verdict == checker.Violated }
	switch {
	case (r.Strict || r.Fixed) && slices.ContainsFunc(here, violated):
		run.Exit = reports.ExitViolated
	case r.Fixed && run.Change == compare.Same:
		run.Warnings = append(run.Warnings, "it holds on the other side too, so this run does not show the fix")
	}
	return run
}

// timingsOnly leaves out the long parts of some results, which a comparison of speed does not need.
func timingsOnly(runs []reports.Run) []reports.Run {
	runs = slices.Clone(runs)
	for i := range runs {
		r := &runs[i]
		r.Findings, r.Staleness, r.FaultLatency = slices.Clone(r.Findings), slices.Clone(r.Staleness), []checker.FaultLatency{}
		for j := range r.Findings {
			r.Findings[j].Witness = []checker.WitnessLine{}
		}
		for j := range r.Staleness {
			r.Staleness[j].Series = []checker.StalenessPoint{}
		}
	}
	return runs
}
