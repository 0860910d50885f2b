package rundir

import (
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports"
)

// baselineRuns is how many of the latest runs make a scenario's baseline.
const baselineRuns = 9

// CompareSpeed compares an index's runs with its Baseline, and with the side that they were made
// against. With mustKeepUp, a slowdown fails, and so does having nothing to compare.
func CompareSpeed(x *reports.Index, mustKeepUp bool) {
	c, with := new(reports.Comparison), []string(nil)
	add := func(run reports.Run, table compare.Table) {
		c.Compared += len(table.Speeds())
		for _, row := range table.Slower() {
			c.Regressions = append(c.Regressions, reports.Regression{Run: run, Row: row})
		}
	}
	for _, side := range reports.Sides(x.Runs) {
		if side[0].Against != nil {
			add(side[0], timingsAgainst(side))
		}
	}
	if c.Compared > 0 || mustKeepUp && x.Baseline == nil {
		with = append(with, "the other side")
	}
	if x.Baseline != nil {
		with, x.Baseline = append(with, "the baseline"), withoutRunsOf(x.Runs, x.Baseline)
		for _, side := range reports.Sides(x.Runs) {
			add(side[0], timingsSince(baselineFor(side[0], x.Baseline), side))
		}
	}
	if mustKeepUp && len(c.Regressions) > 0 {
		c.Exit = reports.ExitViolated
	} else if mustKeepUp && c.Compared == 0 {
		c.Exit = reports.ExitInconclusive
	}
	if with != nil {
		c.With, x.Comparison = strings.Join(with, " or "), c
	}
}

func timingsAgainst(side []reports.Run) compare.Table {
	var here, there []reports.Run
	for _, r := range side {
		here = slices.Concat(here, []reports.Run{r}, r.Repeats)
		if r.Against != nil {
			there = slices.Concat(there, []reports.Run{*r.Against}, r.Against.Repeats)
		}
	}
	return compare.Timings(reports.Results(there), reports.Results(here))
}

func timingsSince(baseline, now []reports.Run) compare.Table {
	return compare.TimingsSince(reports.Results(baseline), reports.Results(now))
}

// withoutRunsOf keeps a run from being its own baseline, as it would be once it had been kept.
func withoutRunsOf(own, earlier []reports.Run) []reports.Run {
	return slices.DeleteFunc(slices.Clone(earlier), func(old reports.Run) bool {
		return slices.ContainsFunc(own, func(r reports.Run) bool {
			return !r.Started.IsZero() && r.Started.Equal(old.Started) && r.Scenario == old.Scenario
		})
	})
}

// baselineFor picks the runs of the same scenario and release or, if there are none, of the
// highest release. Of those it keeps the same configuration, or else the latest. Runs with faults
// are left out, since the faults set their latency.
func baselineFor(r reports.Run, earlier []reports.Run) []reports.Run {
	runs := slices.DeleteFunc(slices.Clone(earlier), func(old reports.Run) bool {
		return old.Scenario != r.Scenario || old.Variant != r.Variant || old.Runtime != r.Runtime ||
			len(old.Faults) > 0 || len(old.Latency) == 0 || old.Verdict == checker.Inconclusive
	})
	if len(runs) == 0 {
		return nil
	}
	if !slices.ContainsFunc(runs, func(old reports.Run) bool { return old.Release == r.Release }) {
		r = slices.MaxFunc(runs, reports.CompareReleases)
	}
	runs = slices.DeleteFunc(runs, func(old reports.Run) bool { return old.Release != r.Release })
	if !slices.ContainsFunc(runs, r.ConfiguredAs) {
		r = slices.MaxFunc(runs, func(a, b reports.Run) int { return a.Started.Compare(b.Started) })
	}
	return withoutSlowNights(slices.DeleteFunc(runs, func(old reports.Run) bool { return !r.ConfiguredAs(old) }))
}

// withoutSlowNights returns the latest runs, but for the nights that were themselves slower than
// those before them. Otherwise a slowdown would be flagged once, and then become the standard.
func withoutSlowNights(runs []reports.Run) (baseline []reports.Run) {
	for _, night := range reports.Nights(runs) {
		if len(timingsSince(baseline, night).Slower()) == 0 {
			baseline = append(baseline, night...)
			baseline = baseline[max(0, len(baseline)-baselineRuns):]
		}
	}
	return baseline
}
