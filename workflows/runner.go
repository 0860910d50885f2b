// Package workflows is stalemate as a library. A Catalog finds scenarios, a Runner
// runs, explores, shrinks and bisects them, and a Judge turns what they recorded
// into results. The work is done in the packages under internal/.
package workflows

import (
	"cmp"
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/bisect"
	"github.com/stalemate-dev/stalemate/workflows/internal/explore"
	"github.com/stalemate-dev/stalemate/workflows/internal/export"
	"github.com/stalemate-dev/stalemate/workflows/internal/gate"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/sweep"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// Runner runs scenarios. Its fields are the flags of "stalemate run". Only
// Systems, Runtime and Out must be set.
type Runner suite.Runner

// inner returns a copy with the defaults filled in.
func (r *Runner) inner() *suite.Runner {
	inner := suite.Runner(*r)
	inner.Progress, inner.RunSweep = cmp.Or[cluster.Progress](r.Progress, silence{}), sweep.InSuite
	return &inner
}

type silence struct{}

func (silence) Note(string)   {}
func (silence) Status(string) {}

// Run runs each scenario on each release, and hands over each result as it
// comes. An error is a mistake in the input, and means that nothing was started.
func (r *Runner) Run(ctx context.Context, sources []Source, each func(reports.Run)) error {
	return r.inner().Run(ctx, sources, each)
}

// Search bounds an exploration of a System. It ends at whichever of For and Cases
// comes first; 0 is no bound. Jobs is how many clusters run at once.
type Search = explore.Search

// Explore runs generated cases on each release, and hands over what it found on
// each. An error is a mistake in the input, and means that nothing was started.
func (r *Runner) Explore(ctx context.Context, search Search, each func(reports.Exploration)) error {
	return explore.Run(ctx, r.inner(), search, each)
}

// Sweeping says with which Faults to sweep, and from which First step to which
// Last. For, Cases and Jobs are as in a Search. Its zero value sweeps everything.
type Sweeping = sweep.Request

// Sweep lists a scenario's file calls, runs it once for each fault at each call,
// and hands over what it found on each release. An error is a mistake in the
// input, and means that nothing was started.
func (r *Runner) Sweep(ctx context.Context, source Source, what Sweeping, each func(reports.Exploration)) error {
	return sweep.Run(ctx, r.inner(), source, what, each)
}

// Gating says which System to gate, with which further Scenarios, and For how long.
type Gating = gate.Request

// Gate spends one budget on a system's scenarios, sweeps and search, and writes one report of them
// in Out. An error is a mistake in the input, and means that nothing was started.
func (r *Runner) Gate(ctx context.Context, what Gating) (reports.Gate, error) {
	return gate.Run(ctx, r.inner(), what)
}

// Shrinking says which Run to shrink, which Kind of finding to keep, which File
// to write, and For how long to try.
type Shrinking = shrink.Request

// Shrink cuts a failing run down to a small scenario. An error is a mistake in
// the input, and means that nothing was started.
func (r *Runner) Shrink(ctx context.Context, what Shrinking) (reports.Shrunk, error) {
	return shrink.Run(ctx, r.inner(), what)
}

// Exporting says which Run to export, which Kind of finding, and to which File.
type Exporting = export.Request

// Export writes a run as a program that needs only the system under test. An error is
// a mistake in the input, and means that nothing was started.
func (r *Runner) Export(ctx context.Context, what Exporting) (reports.BugReport, error) {
	return export.Run(ctx, r.inner(), what)
}

// Bisect finds two neighbouring releases on which a scenario's verdict differs.
// releases is "A..B", with either end left out for all on that side, or a list
// with commas. If kind is not empty, only findings of that kind count. An error
// is a mistake in the input, and means that nothing was started.
func (r *Runner) Bisect(ctx context.Context, source Source, releases, kind string) (reports.Bisection, error) {
	return bisect.Run(ctx, r.inner(), source, releases, kind)
}

// Clean removes what dead runs left in the runtimes that answer, and in the
// temporary folder, and describes each thing. It leaves live runs alone.
func Clean(ctx context.Context, runtimes ...cluster.Runtime) (removed []string, err error) {
	return testbed.Clean(ctx, runtimes...)
}
