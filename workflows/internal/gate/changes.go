package gate

import (
	"context"
	"fmt"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// measure has the runner measure the side under test until release is called, and notes how that differs from the other side.
func (g *gate) measure(ctx context.Context) (release func()) {
	var other *testbed.Job
	if g.subject.Other != nil {
		other = &g.subject.Other.Job
		g.runner.Progress.Status("comparing the code of the two sides")
	}
	m, err := g.subject.OpenCoverage(ctx, other)
	if err != nil {
		g.report.Unmeasured = err.Error()
		if !testbed.Unsupported(err) {
			g.doubt("the changed functions", "They could not be measured: "+err.Error())
		}
		return func() {}
	}
	d := m.Difference()
	g.runner.Coverage, g.report.Classes, g.report.Roles = m, d.Classes, d.Roles
	switch {
	case other == nil:
	case d.Unread != nil:
		g.report.Unmeasured = fmt.Sprint("the other side cannot be read: ", d.Unread)
	case d.Equal:
		g.report.Builds = reports.BuildsEqual
	case d.OtherCompiler:
		g.report.Builds = reports.BuildsOtherCompiler
	default:
		g.report.Builds = reports.BuildsDiffer
	}
	return m.Release
}

// listChanges says what ran of each change. What ran only in a case that crashed or was cut short is no evidence
// for the patch, so it counts only if the gate has failed anyway.
func listChanges(m *testbed.Coverage, failed bool) ([]reports.ChangedFunction, error) {
	reached, err := m.ChangesReached(failed)
	d, all := m.Difference(), []reports.ChangedFunction{}
	for i, change := range d.Changes {
		all = append(all, reports.ChangedFunction{
			Function: change.Name, Kind: change.Kind, Counted: d.Counts(i), Reached: reached[i] > 0, Blocks: change.Blocks, BlocksReached: reached[i],
		})
	}
	return all, err
}
