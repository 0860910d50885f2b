package reports

import (
	"cmp"
	"fmt"

	"github.com/stalemate-dev/stalemate/compare"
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
		Scenario: r.Run.name(), Release: cmp.Or(r.Run.Release, "your build"), Figure: r.Name,
		Before: formatOf(r.Unit)(r.Typical(0)), Now: formatOf(r.Unit)(r.Typical(1)), RunsBefore: len(r.Values[0]), RunsNow: len(r.Values[1]),
	}
	v.Change, v.Span = shiftWords(r.Row, shift)
	return v
}

func (r Regression) String() string {
	v := r.view()
	if v.Span != "" {
		v.Span += ", "
	}
	return printable(fmt.Sprintf("%s on %s: %s went from %s to %s, %s (%sin %s against %d)",
		v.Scenario, v.Release, v.Figure, v.Before, v.Now, v.Change, v.Span, plural(v.RunsNow, "run"), v.RunsBefore))
}

// Comparison is how some runs stand against a baseline.
type Comparison struct {
	// Compared counts the latencies and rates that both had.
	Compared    int
	Regressions []Regression
}

func (c Comparison) String() string {
	switch {
	case c.Compared == 0:
		return "The baseline has no figure to compare with these runs."
	case len(c.Regressions) == 0:
		return fmt.Sprintf("No regression in %s compared with the baseline.", plural(c.Compared, "figure"))
	}
	return fmt.Sprintf("%s in %s compared with the baseline.", plural(len(c.Regressions), "regression"), plural(c.Compared, "figure"))
}
