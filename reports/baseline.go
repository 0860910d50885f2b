package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

const (
	// baselineRuns is how many of the latest runs make a baseline, and
	// leastRepeats how many it takes to show the noise.
	baselineRuns = 9
	leastRepeats = 3
)

// comparedPercentiles may each grow by allowedFactor, however small the noise. With
// too few runs to show the noise, they may grow by fewRunsFactor.
var comparedPercentiles = []struct {
	name                         string
	of                           func(checker.Latency) int64
	allowedFactor, fewRunsFactor float64
}{
	{"p50", func(l checker.Latency) int64 { return l.P50NS }, 1.25, 2},
	{"p99", func(l checker.Latency) int64 { return l.P99NS }, 1.5, 4},
}

// Regression is a percentile that was over its limit in every run.
type Regression struct {
	Scenario, Release, Op, Node, Percentile string
	// BaselineNS and NowNS are medians, of BaselineRuns and Runs.
	BaselineNS, LimitNS, NowNS int64
	BaselineRuns, Runs         int
}

func (r Regression) String() string {
	return printable(fmt.Sprintf("%s on %s: %s of %s on %s went from %s to %s (%s against %d; noise allows %s)", r.Scenario, r.Release,
		r.Percentile, r.Op, r.Node, span(r.BaselineNS), span(r.NowNS), plural(r.Runs, "run"), r.BaselineRuns, span(r.LimitNS)))
}

// Comparison is how some runs stand against a baseline.
type Comparison struct {
	// Compared counts the percentiles that both had.
	Compared    int
	Regressions []Regression
}

func (c Comparison) String() string {
	switch {
	case c.Compared == 0:
		return "The baseline has no percentile to compare with these runs."
	case len(c.Regressions) == 0:
		return fmt.Sprintf("No regression in %s compared with the baseline.", plural(c.Compared, "percentile"))
	}
	return fmt.Sprintf("%s in %s compared with the baseline.", plural(len(c.Regressions), "regression"), plural(c.Compared, "percentile"))
}

// earlier returns the baseline, newest first, without the runs that are being compared with it.
func (x Index) earlier() []Run {
	runs := slices.DeleteFunc(slices.Clone(x.Baseline), func(old Run) bool {
		return slices.ContainsFunc(x.Runs, func(r Run) bool {
			return !r.Started.IsZero() && r.Started.Equal(old.Started) && r.Scenario == old.Scenario
		})
	})
	slices.SortStableFunc(runs, func(a, b Run) int { return b.Started.Compare(a.Started) })
	return runs
}

// Compare finds the percentiles that grew by more than the baseline's own runs
// differ. docs/nightly.md gives the rule.
func (x Index) Compare() (c Comparison) {
	earlier := x.earlier()
	for _, g := range x.grids() {
		for _, row := range g.Rows {
			for _, runs := range row.Cells {
				if len(runs) > 0 {
					c.add(runs, baselineFor(runs[0], earlier))
				}
			}
		}
	}
	return c
}

// baselineFor picks the runs of the same scenario and release or, if there are
// none, of the highest release. Of those it keeps the same configuration, or else the latest.
// Runs with faults are left out, since the faults set their latency.
func baselineFor(r Run, earlier []Run) []Run {
	runs := slices.DeleteFunc(slices.Clone(earlier), func(old Run) bool {
		return old.Scenario != r.Scenario || old.Variant != r.Variant || old.Runtime != r.Runtime ||
			len(old.Faults) > 0 || len(old.Latency) == 0 || old.Verdict == checker.Inconclusive
	})
	if len(runs) > 0 && !slices.ContainsFunc(runs, func(old Run) bool { return old.Release == r.Release }) {
		r = slices.MaxFunc(runs, compareReleases)
	}
	runs = slices.DeleteFunc(runs, func(old Run) bool { return old.Release != r.Release })
	if len(runs) > 0 && !slices.ContainsFunc(runs, r.configuredAs) {
		r = runs[0]
	}
	runs = slices.DeleteFunc(runs, func(old Run) bool { return !r.configuredAs(old) })
	return runs[:min(len(runs), baselineRuns)]
}

func (c *Comparison) add(runs, baseline []Run) {
	for _, p := range comparedPercentiles {
		gather := func(runs []Run) map[latency.Series][]int64 {
			values := map[latency.Series][]int64{}
			for _, r := range runs {
				for _, l := range r.Latency {
					if key := (latency.Series{Op: l.Op, Node: l.Node}); l.Count >= leastCompared && !slices.Contains(l.TooFew, p.name) {
						values[key] = append(values[key], max(1, p.of(l)))
					}
				}
			}
			return values
		}
		now, before := gather(runs), gather(baseline)
		for _, key := range slices.SortedFunc(maps.Keys(now), compareSeries) {
			old, factor := before[key], p.allowedFactor
			if old == nil {
				continue
			}
			if c.Compared++; len(old) < leastRepeats {
				factor = p.fewRunsFactor
			}
			spread := float64(slices.Max(old)) / float64(slices.Min(old))
			limit := int64(min(max(float64(median(old))*factor, float64(slices.Max(old))*spread), 1<<62))
			if slices.Min(now[key]) > limit {
				c.Regressions = append(c.Regressions, Regression{
					Scenario: runs[0].name(), Release: cmp.Or(runs[0].Release, "your build"), Op: key.Op, Node: key.Node, Percentile: p.name,
					BaselineNS: median(old), LimitNS: limit, NowNS: median(now[key]), BaselineRuns: len(old), Runs: len(now[key]),
				})
			}
		}
	}
}
