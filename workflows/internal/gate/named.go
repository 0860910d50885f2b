package gate

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

const (
	// This many scenarios run at once for each core: of a system whose clusters are cheap, and of one whose nodes mostly wait.
	cheapPerCore, waitingPerCore = 4, 1
	// A node of the second sort takes about nodeStart to start, and its cluster about recovery to get over a fault that leaves traces.
	nodeStart = 4 * time.Second
	recovery  = 20 * time.Second
	// A bug that comes only sometimes may take this many rounds to be seen on both sides.
	raceRounds = 10
)

// runNamed runs those of the system's own scenarios that were not required, and leaves benchmarks to "stalemate run". Those that
// give work to a changed role go first, and then the shortest. Where they can run side by side, the later stages do not wait for them.
func (g *gate) runNamed(ctx context.Context) {
	var jobs []*suite.Job
	for _, source := range g.named() {
		source.Entry.Reuse = g.waits()
		if j := g.configure(ctx, source); j == nil || g.hasRun(source.Name) || isBenchmark(j) {
			continue
		}
		if j := g.plan(ctx, source); j != nil {
			jobs = append(jobs, j)
		}
	}
	slices.SortStableFunc(jobs, func(a, b *suite.Job) int {
		return cmp.Or(g.idleChanges(a)-g.idleChanges(b), cmp.Compare(g.roundTime(a), g.roundTime(b)))
	})
	working := slices.DeleteFunc(slices.Clone(jobs), func(j *suite.Job) bool { return g.idleChanges(j) > 0 })
	groups := append(suite.InRows(working), suite.InRows(jobs[len(working):])...)
	most := 1
	if g.subject.HasCheapClusters() {
		most = cmp.Or(g.Jobs, cheapPerCore*runtime.GOMAXPROCS(0))
	} else if g.waits() {
		most = cmp.Or(g.Jobs, waitingPerCore*runtime.GOMAXPROCS(0))
	}
	var begun sync.WaitGroup
	begun.Add(len(groups))
	g.background.Go(func() {
		const searchClusters = 2
		g.runner.SideBySide(groups, most, searchClusters*g.subject.Plan.Layout().Memory, func(r *suite.Runner, group []*suite.Job) {
			begun.Done()
			for _, j := range group {
				if g.goesOn(ctx) && g.hasTimeFor(j) {
					g.runJob(ctx, r, j)
				} else if g.goesOn(ctx) {
					g.leaveOut(j.Source.Name)
				}
			}
		})
	})
	switch {
	case most == 1 || g.FailFast || g.Jobs != 0: // a later stage would neither see a failure, nor count these clusters
		g.background.Wait()
	case !g.waits(): // they need the cores, but one that shows a hang mostly waits
		begun.Wait()
	}
}

// waits reports whether the system's nodes are slow to start, and mostly wait.
func (g *gate) waits() bool { return g.subject.Plan.Layout().Waits }

// idleChanges counts the changed roles to which a job gives no work.
func (g *gate) idleChanges(j *suite.Job) int {
	idle := j.Plan.Layout().Idle
	return len(slices.DeleteFunc(slices.Clone(g.report.Roles), func(role string) bool { return !slices.Contains(idle, role) }))
}

// roundTime is about how long a job takes to run once on each side.
func (g *gate) roundTime(j *suite.Job) time.Duration {
	once := j.Script.Time
	if g.waits() { // even one that shares nodes confirms a difference on new ones
		once += nodeStart * time.Duration(len(j.Plan.Layout().Nodes))
	}
	if g.waits() && j.Script.LeavesTraces {
		once += recovery + j.Script.FaultTime
	}
	if j.Other != nil {
		return 2 * once
	}
	return once
}

// hasTimeFor reports whether a named scenario may still begin. Where a run takes many seconds, the budget must have room for those that confirm a difference.
func (g *gate) hasTimeFor(j *suite.Job) bool {
	if !g.waits() {
		return g.roundTime(j) < g.until(namedUntil)
	}
	rounds := time.Duration(1)
	if j.Other != nil && scenario.AnySometimes(j.Scenario.Known) {
		rounds = raceRounds
	} else if j.Other != nil {
		rounds = compare.LeastRounds
	}
	return g.until(waitingUntil) > 0 && rounds*g.roundTime(j) < g.until(waitingSearchUntil)
}
