package gate

import (
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/explore"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// runStages runs what is required whatever the budget, and then what there is time for.
func (g *gate) runStages(ctx context.Context, required []*suite.Job) {
	g.runJobs(ctx, required)
	for _, stage := range []func(context.Context){g.runNamed, g.runBattery, g.runSweeps, g.runSearch} {
		if g.goesOn(ctx) {
			stage(ctx)
		}
	}
	g.background.Wait()
}

// runBattery runs the battery's further rounds, each larger than the one before.
func (g *gate) runBattery(ctx context.Context) {
	var last time.Duration
	for round := 1; round <= lastRound && g.goesOn(ctx); round++ {
		sources := g.battery.round(round)
		if sources == nil || round > 1 && growth*last >= g.until(batteryUntil) {
			return
		} else if g.until(1-searchShare) <= 0 {
			g.leaveOut("the battery's large and long scenarios")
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
	left := g.until(1)
	if g.waits() {
		left = g.until(waitingSearchUntil)
	}
	search.For = max(left, g.share(searchShare))
	if err := explore.Run(ctx, g.runner, search, func(x reports.Exploration) { g.addSearch(x, "") }); err != nil {
		g.doubt("the search", err.Error())
	}
}
