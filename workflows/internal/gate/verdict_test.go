package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/internal/machinecode"
	"github.com/stalemate-dev/stalemate/reports"
)

// changed has a function for each letter: r ran, n did not, and a dot did not and does not count.
func changed(letters string) []reports.ChangedFunction {
	all := []reports.ChangedFunction{}
	for _, letter := range letters {
		all = append(all, reports.ChangedFunction{Function: string(letter), Counted: letter != '.', Reached: letter == 'r'})
	}
	return all
}

func TestAGatePassesOnlyIfEnoughOfThePatchRan(t *testing.T) {
	for name, c := range map[string]struct {
		changed   []reports.ChangedFunction
		minReach  *float64
		run, want int
	}{
		"half ran":                      {changed("rn..."), nil, 0, 0},
		"less than half ran":            {changed("rnn"), nil, 0, 3},
		"the only change did not run":   {changed("n"), nil, 0, 3},
		"more was asked for":            {changed("rrrn"), new(0.8), 0, 3},
		"just as much was asked for":    {changed("rrrrrrrnnn"), new(0.7), 0, 0},
		"nothing was asked for":         {changed("n"), new(0.0), 0, 0},
		"nothing changed":               {changed(""), new(1.0), 0, 0},
		"nothing is known":              {nil, nil, 0, 0},
		"nothing is known, but must be": {nil, new(0.5), 0, 3},
		"a run is worse":                {changed("nnn"), nil, 1, 1},
		"a run has no answer":           {changed("rrr"), nil, 3, 3},
	} {
		x := reports.Gate{Cases: 1, Changed: c.changed, Runs: []reports.Run{{Exit: c.run}}}
		decide(&x, c.minReach)
		if x.Exit != c.want || x.Index().Exit() != c.want {
			t.Errorf("when %s, the exit status is %d, and its page's %d", name, x.Exit, x.Index().Exit())
		}
	}
	empty := reports.Gate{}
	decide(&empty, nil)
	if empty.Exit != reports.ExitInconclusive {
		t.Errorf("a gate that ran nothing exits with %d", empty.Exit)
	}
}

func TestATemplateCountsOnlyIfNoOtherCodeChanged(t *testing.T) {
	both := coverage.Difference{Changes: []coverage.Change{{Kind: machinecode.Code.String()}, {Kind: machinecode.Template.String()}}}
	if alone := (coverage.Difference{Changes: both.Changes[1:]}); both.Counts(1) || !alone.Counts(0) {
		t.Fail()
	}
}

func TestAPromiseHoldsOnlyWhereEveryRunLooked(t *testing.T) {
	run := func(verdict checker.Verdict, findings ...checker.Finding) (r reports.Run) {
		r.Verdict, r.Findings = verdict, findings
		return r
	}
	var got strings.Builder
	for _, row := range promiseTable(map[string][]reports.Run{
		powerCut: {run(checker.Held), run(checker.Violated, checker.Finding{Kind: "stale-read", Lost: true})},
		shutdown: {run(checker.Violated, checker.Finding{Kind: "wrong-outcome"}), run(checker.Held)},
		kill:     {run(reports.Skipped)},
	}) {
		fmt.Fprintln(&got, row.Promise, row.Under)
	}
	const want = `durability [{kill skipped} {shutdown inconclusive} {power-cut violated}]
freshness [{kill skipped} {shutdown inconclusive} {power-cut held}]
integrity [{kill skipped} {shutdown inconclusive} {power-cut held}]
availability [{kill skipped} {shutdown violated} {power-cut held}]
`
	if got.String() != want {
		t.Errorf("the table is\n%s", &got)
	}
}
