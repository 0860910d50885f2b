package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// Sweep is what "stalemate sweep" adds to an exploration.
type Sweep struct {
	Scenario string   `json:"scenario"`
	Faults   []string `json:"faults"`
	// Steps are the scenario's, with repeats written out.
	Steps []string `json:"steps"`
	// Of all Points, Covered are those whose fault landed and whose case was judged, and Missed
	// those whose call did not come again.
	Points  int     `json:"points"`
	Covered int     `json:"covered"`
	Missed  int     `json:"missed"`
	Map     []Point `json:"map"`
}

// Point is one fault at one file call: the Nth Call on a File, from the start of
// a Step, which counts from 1. Step 0 is the nodes' first start. A power cut with no Call comes after the step.
type Point struct {
	Step  int    `json:"step"`
	Node  string `json:"node"`
	Call  string `json:"call,omitempty"`
	File  string `json:"file,omitempty"`
	Nth   int    `json:"nth,omitempty"`
	Fault string `json:"fault"`
	// Error is what a call that fails returns, and CutAfter the step after which the power then goes.
	Error    string `json:"error,omitempty"`
	CutAfter int    `json:"cut_after,omitempty"`
	// FromFirstStart says that a power cut could also lose what the first start had not synced.
	FromFirstStart bool `json:"from_first_start,omitempty"`
	// Played says that the steps before the power cut were played back from the traced run.
	Played  bool         `json:"played,omitempty"`
	Outcome PointOutcome `json:"outcome"`
	// Reason says why the point is inconclusive.
	Reason string `json:"reason,omitempty"`
	// Group is the Key of the group that a violated point is counted in, if it is in one.
	Group string `json:"group,omitempty"`
}

// PointOutcome is what came of a point's case.
type PointOutcome string

// The outcomes.
const (
	PointHeld     PointOutcome = "held"
	PointViolated PointOutcome = "violated"
	// PointMissed says that the call did not come again, as background threads vary.
	PointMissed       PointOutcome = "missed"
	PointInconclusive PointOutcome = "inconclusive"
	PointUntried      PointOutcome = "untried"
)

// CountPoints sums up the sweep's map. A sweep in which most points were missed is inconclusive.
func (x *Exploration) CountPoints() {
	s, counts := x.Sweep, map[PointOutcome]int{}
	for _, p := range s.Map {
		counts[p.Outcome]++
	}
	s.Points, s.Covered = len(s.Map), counts[PointHeld]+counts[PointViolated]
	s.Missed = counts[PointMissed]
	if tried := s.Points - counts[PointUntried]; len(x.Reasons) == 0 && 2*s.Covered <= tried {
		x.Reasons = append(x.Reasons, fmt.Sprintf("only %d of the %s that were tried could be judged", s.Covered, show.Plural(tried, "point")))
	}
	if at := slices.IndexFunc(s.Map, func(p Point) bool { return p.Outcome == PointInconclusive }); at >= 0 {
		x.Warnings = append(slices.Clip(x.Warnings), fmt.Sprintf("%s could not be judged; for the first, at step %d, %s",
			show.Plural(counts[PointInconclusive], "point"), s.Map[at].Step, s.Map[at].Reason))
	}
	if counts[PointUntried] > 0 {
		x.Warnings = append(slices.Clip(x.Warnings), fmt.Sprintf("the sweep ended with %s untried", show.Plural(counts[PointUntried], "point")))
	}
}

// AsRun sums a sweep or a search up as one run among others, with the same folder.
func (x Exploration) AsRun() Run {
	r := x.run()
	r.Format, r.Stalemate, r.Scenario, r.System, r.Release, r.Build = x.Format, x.Stalemate, "the search", x.System, x.Release, x.Build
	r.Runtime, r.Seed, r.Dir, r.Command, r.DurationNS = x.Runtime, x.Seed, x.Dir, x.Command, x.DurationNS
	r.Reasons, r.Warnings = x.Reasons, append([]string{x.effort()}, x.Warnings...)
	if x.Sweep != nil {
		r.Scenario, r.Variant = x.Sweep.Scenario, "sweep of "+strings.Join(x.Sweep.Faults, ", ")
	}
	r.Findings, r.Faults, r.Latency = []checker.Finding{}, []checker.Fault{}, []checker.Latency{}
	if x.Against != "" {
		r.BothViolated = slices.ContainsFunc(x.Groups, func(g Group) bool { return g.BothViolated })
		r.Against = &Run{Result: checker.Result{Format: x.Format, Release: x.Against}}
	}
	for _, g := range x.Groups {
		g.Finding.Known = g.Known
		if g.Change != compare.Better { // then the finding is the other side's
			r.Findings = append(r.Findings, g.Finding)
		}
		if g.Change == compare.Worse || g.Change == compare.Better {
			r.Differences = append(r.Differences, compare.Difference{Change: g.Change, More: true, What: g.Summary(), Here: g.Reproduced, RunsHere: g.Tries, Dir: x.Dir})
		}
	}
	return r
}
