package gate

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/internal/machinecode"
	"github.com/stalemate-dev/stalemate/reports"
)

// changes are the functions that differ between the sides, in the order of their kinds.
type changes []machinecode.Change

// counts reports whether the gate is judged by a change. Those of the first kind that there is any of
// count, so that a patch of nothing but a template or a constant must still run.
func (c changes) counts(change machinecode.Change) bool { return change.Kind == c[0].Kind }

// measure has the runner measure the side under test until release is called, and aims it at what differs from the other side.
func (g *gate) measure() (release func()) {
	m, release, err := g.subject.OpenCoverage()
	if err != nil {
		g.report.Unmeasured = err.Error()
		return func() {}
	}
	g.runner.Coverage = m
	if g.subject.Other == nil {
		return release
	}
	g.runner.Progress.Status("comparing the code of the two sides")
	other, err := machinecode.Read(g.subject.Other.Software.Library)
	if err != nil {
		g.report.Unmeasured = fmt.Sprint("the other side cannot be read: ", err)
		return release
	}
	difference := machinecode.Compare(m.Library, other)
	g.changes, g.report.Builds = difference.Changes, reports.BuildsDiffer
	if difference.Equal {
		g.report.Builds = reports.BuildsEqual
	} else if difference.OtherCompiler {
		g.report.Builds = reports.BuildsOtherCompiler
	}
	aimed := map[int]bool{}
	for _, change := range g.changes {
		aimed[change.Function] = g.changes.counts(change)
	}
	m.Watch(aimed)
	return release
}

// list says what ran of each change. What ran only in a case that crashed or was cut short is no evidence
// for the patch, so it counts only if the gate has failed anyway.
func (c changes) list(m *coverage.Map, failed bool) []reports.ChangedFunction {
	all := []reports.ChangedFunction{}
	for _, change := range c {
		reached, ever := m.Reached(change.Function)
		if failed {
			reached = ever
		}
		all = append(all, reports.ChangedFunction{
			Function: change.Name, Kind: change.Kind.String(), Counted: c.counts(change),
			Reached: reached > 0, Blocks: len(m.Library.Functions[change.Function].Blocks), BlocksReached: reached,
		})
	}
	return all
}
