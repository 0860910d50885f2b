package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// Regression is a latency or a rate that is shown to be worse than on another side.
type Regression struct {
	// Run is the first of the side under test.
	Run Run
	// Row has the other side first.
	compare.Row
}

// regressionView is a Regression in words.
type regressionView struct {
	Scenario, Release, Figure, Before, Now, Change, Span string
	RunsBefore, RunsNow                                  int
}

func (r Regression) view() regressionView {
	shift, _ := r.Shift(0, 1)
	v := regressionView{
		Scenario: r.Run.Name(), Release: cmp.Or(r.Run.Release, "your build"), Figure: r.Name,
		Before: show.FormatOf(r.Unit)(r.Typical(0)), Now: show.FormatOf(r.Unit)(r.Typical(1)), RunsBefore: len(r.Values[0]), RunsNow: len(r.Values[1]),
	}
	v.Change, v.Span = show.ShiftWords(r.Row, shift)
	return v
}

func (r Regression) String() string {
	v := r.view()
	if v.Span != "" {
		v.Span += ", "
	}
	return show.Printable(fmt.Sprintf("%s on %s: %s went from %s to %s, %s (%sin %s against %d)",
		v.Scenario, v.Release, v.Figure, v.Before, v.Now, v.Change, v.Span, show.Plural(v.RunsNow, "run"), v.RunsBefore))
}

// Comparison is how the speed of some runs stands against a baseline, or the side that they ran against.
type Comparison struct {
	// With is such as "the baseline".
	With string
	// Compared counts the latencies and rates that both had.
	Compared    int
	Regressions []Regression
	// Exit is ExitOK unless the runs were asked to show that they are no slower.
	Exit int
}

func (c Comparison) String() string {
	switch {
	case c.Compared == 0:
		return fmt.Sprintf("Speed was not judged: there is no figure to compare with %s.", c.With)
	case len(c.Regressions) == 0:
		return fmt.Sprintf("No regression in %s compared with %s.", show.Plural(c.Compared, "figure"), c.With)
	}
	return fmt.Sprintf("%s in %s compared with %s.", show.Plural(len(c.Regressions), "regression"), show.Plural(c.Compared, "figure"), c.With)
}

// headline names the largest regression. It is empty if the comparison calls for no attention.
func (c *Comparison) headline() string {
	if c == nil || len(c.Regressions) == 0 && c.Exit == ExitOK {
		return ""
	} else if len(c.Regressions) == 0 {
		return c.String()
	}
	return fmt.Sprintf("Slower than %s: %s.", c.With, largest(c.Regressions))
}

// largest describes the largest of some regressions, and counts the others.
func largest(all []Regression) string {
	worst := slices.MaxFunc(all, func(a, b Regression) int { return cmp.Compare(a.size(), b.size()) }).view()
	text := fmt.Sprintf("in %s, %s went from %s to %s", worst.Scenario, worst.Figure, worst.Before, worst.Now)
	if len(all) > 1 {
		text += ", with " + show.Plural(len(all)-1, "more regression")
	}
	return text
}

func (r Regression) size() float64 {
	shift, _ := r.Shift(0, 1)
	return math.Abs(shift.Estimate)
}
