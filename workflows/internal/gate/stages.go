package gate

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/explore"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

const scenariosPerCore = 4

// runStages runs what is required whatever the budget, and then what there is time for.
func (g *gate) runStages(ctx context.Context, required []*suite.Job) {
	g.runJobs(ctx, required)
	for _, stage := range []func(context.Context){g.runNamed, g.runBattery, g.runSweeps, g.runSearch} {
		if g.goesOn(ctx) {
			stage(ctx)
		}
	}
	_ = g.background.Wait() // none returns an error
}

// runNamed runs those of the system's own scenarios that were not required, the shortest first. It leaves benchmarks to "stalemate run".
// Where clusters are cheap, they run side by side, and may end during later stages: one that shows a hang mostly waits.
func (g *gate) runNamed(ctx context.Context) {
	var configured []*suite.Job
	for _, source := range g.named() {
		done := slices.ContainsFunc(g.report.Runs, func(run reports.Run) bool { return run.Scenario == source.Name })
		if j := g.configure(ctx, source); j != nil && !done && !isBenchmark(j) {
			configured = append(configured, j)
		}
	}
	slices.SortStableFunc(configured, func(a, b *suite.Job) int { return cmp.Compare(a.Script.Time, b.Script.Time) })
	sides := time.Duration(1)
	if g.subject.Other != nil {
		sides = 2
	}
	cheap := g.subject.HasCheapClusters()
	g.background.SetLimit(cmp.Or(g.Jobs, scenariosPerCore*runtime.GOMAXPROCS(0)))
	if g.FailFast || g.Jobs != 0 { // a later stage would neither see a failure, nor count these clusters
		defer func() { _ = g.background.Wait() }()
	}
	for _, c := range configured {
		if !g.goesOn(ctx) {
			return
		} else if sides*c.Script.Time >= g.until(namedUntil) {
			g.report.LeftOut = append(g.report.LeftOut, c.Source.Name)
		} else if j := g.plan(ctx, c.Source); j != nil && cheap {
			g.background.Go(func() error { g.runJob(ctx, j); return nil })
		} else if j != nil {
			g.runJob(ctx, j)
		}
	}
}

// runBattery runs the battery's further rounds, each larger than the one before.
func (g *gate) runBattery(ctx context.Context) {
	var last time.Duration
	for round := 1; round <= lastRound && g.goesOn(ctx); round++ {
		sources := g.battery.round(round)
		if sources == nil || round > 1 && growth*last >= g.until(batteryUntil) {
			return
		} else if g.until(1-searchShare) <= 0 {
			g.report.LeftOut = append(g.report.LeftOut, "the battery's large and long scenarios")
			return
		}
		var jobs []*suite.Job
		for _, source := range sources {
			if j := g.plan(ctx, source); j != nil {
				jobs = append(jobs, j)
			}
		}
		began := time.Now()
		g.runJobs(ctx, jobs)
		last = time.Since(began)
	}
}

// runSearch gives the rest of the budget to generated cases, if the system declares any.
func (g *gate) runSearch(ctx context.Context) {
	if g.subject.Space().Themes == nil {
		return
	}
	if g.runner.Coverage != nil {
		g.runner.Coverage.Aim()
	}
	search := g.Search
	search.For = max(g.until(1), g.share(searchShare))
	if err := explore.Run(ctx, g.runner, search, func(x reports.Exploration) { g.addSearch(x, "") }); err != nil {
		g.doubt("the search", err.Error())
	}
}
