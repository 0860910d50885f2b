package gate

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/explore"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/sweep"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// Each stage may go on until a share of the budget has passed. What it does not use goes to the later ones.
const (
	namedUntil   = 0.2
	batteryUntil = 0.45
	// The sweeps may take sweepShare of the budget, and the search gets the rest, but no less than searchShare.
	sweepShare  = 0.25
	searchShare = 0.25
	// leastSweep is the shortest time in which a sweep gets past listing its calls.
	leastSweep = 2 * time.Second
)

// runStages runs what is required whatever the budget, and then what there is time for.
func (g *gate) runStages(ctx context.Context, required []*suite.Job) {
	g.runJobs(ctx, required)
	for _, stage := range []func(context.Context){g.runNamed, g.runBattery, g.runSweeps, g.runSearch} {
		if g.goesOn(ctx) {
			stage(ctx)
		}
	}
}

func (g *gate) goesOn(ctx context.Context) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return ctx.Err() == nil && (!g.FailFast || g.report.Index().Exit() != reports.ExitViolated)
}

func (g *gate) share(share float64) time.Duration { return time.Duration(share * float64(g.For)) }

// until returns how long it is until a share of the budget has passed.
func (g *gate) until(share float64) time.Duration { return g.share(share) - time.Since(g.began) }

// named returns the system's own scenarios, if it was named and not given as a file.
func (g *gate) named() []catalog.Source {
	s := g.subject.Scenario
	if s.SystemField() != s.System {
		return nil
	}
	sources, _ := g.runner.Catalog.Find(s.System + "/*") // it may have none
	return sources
}

// planRequired checks and prepares the user's own scenarios, those that --fixes names, and the battery's first round.
func (g *gate) planRequired(ctx context.Context) ([]*suite.Job, error) {
	named := g.named()
	sources := slices.DeleteFunc(slices.Clone(named), func(s catalog.Source) bool { return !g.runner.Judge.ClaimsFix(s.Name) })
	for _, operand := range g.Scenarios {
		own, err := g.runner.Catalog.Find(operand)
		if err != nil {
			return nil, err
		}
		sources = append(sources, own...)
	}
	if _, declared := g.subject.System.(cluster.Declared); declared || named == nil {
		g.battery = newBattery(g.subject, g.For)
		sources = append(sources, g.battery.round(0)...)
	}
	if len(sources) > 0 {
		return g.runner.Plan(ctx, sources)
	} else if len(g.runner.Judge.Fixes) > 0 {
		return nil, fmt.Errorf("--fixes matches no scenario of %s", g.report.System)
	}
	return nil, nil
}

// configure checks a scenario that nobody asked for, and fetches nothing. It returns nil if --set rules the scenario out.
func (g *gate) configure(ctx context.Context, source catalog.Source) *suite.Job {
	j, err := g.runner.Parse(source)
	if err != nil || j.Configure(ctx, g.runner.Systems) != nil {
		return nil
	}
	return j
}

// doubtUnlessUnsuited takes why a scenario that nobody asked for could not be planned. It may well not suit
// a release or a runtime. Any other error may be the patch's doing.
func (g *gate) doubtUnlessUnsuited(ctx context.Context, source catalog.Source, err error) {
	if err != nil && !testbed.Unsupported(err) && ctx.Err() == nil {
		g.doubt(source.Name, err.Error())
	}
}

// plan prepares a scenario that nobody asked for. It returns nil unless each side can run it.
func (g *gate) plan(ctx context.Context, source catalog.Source) *suite.Job {
	r := *g.runner
	r.Judge.Fixes = nil
	jobs, err := r.Plan(ctx, []catalog.Source{source})
	g.doubtUnlessUnsuited(ctx, source, err)
	if err != nil || len(jobs) != 1 || jobs[0].OneSided != "" {
		return nil
	}
	return jobs[0]
}

// runJobs runs the battery's scenarios side by side, since they mostly wait, and then any others one at a time.
func (g *gate) runJobs(ctx context.Context, jobs []*suite.Job) {
	run := func(j *suite.Job) {
		r := *g.runner
		if j.Script != nil && (isBenchmark(j) || mayBeTimed(j)) {
			r.Coverage = nil
		}
		if ctx.Err() == nil {
			g.addScenario(r.Execute(ctx, j, *r.Seed), g.battery.faults[j.Source.Name])
		}
	}
	const nodesPerCore = 2
	var running errgroup.Group
	running.SetLimit(cmp.Or(g.Jobs, max(1, nodesPerCore*runtime.GOMAXPROCS(0)/max(1, len(g.subject.Software.Nodes)))))
	var others []*suite.Job
	for _, j := range jobs {
		if g.battery.faults[j.Source.Name] == "" {
			others = append(others, j)
		} else {
			running.Go(func() error { run(j); return nil })
		}
	}
	_ = running.Wait() // none returns an error
	for _, j := range others {
		run(j)
	}
}

// isBenchmark reports whether a configured job is there for its timings.
func isBenchmark(j *suite.Job) bool {
	return slices.ContainsFunc(j.Scenario.Checks, func(check string) bool { return strings.HasPrefix(check, "latency=") }) ||
		slices.ContainsFunc(j.Scenario.Draft().Lines(), func(s scenario.Step) bool {
			return s.Verb == "find-rate" || s.Verb == "start" && slices.ContainsFunc(s.Params, func(p scenario.Param) bool { return p.Name == "warmup" || p.Value == "max" })
		})
}

// mayBeTimed reports whether the timings of a configured job may be compared with the other side's, as those of load with no fault are.
func mayBeTimed(j *suite.Job) bool {
	lines, rules := j.Scenario.Draft().Lines(), grammar.Grammar{Verbs: j.Verbs()}
	return j.Other != nil && slices.ContainsFunc(lines, func(s scenario.Step) bool { return s.Verb == "start" || s.Verb == "load" }) &&
		!slices.ContainsFunc(lines, func(s scenario.Step) bool { return rules.Fault(s) || s.Verb == "chaos" })
}

// runNamed runs the system's own scenarios, the shortest first. It leaves benchmarks to "stalemate run".
func (g *gate) runNamed(ctx context.Context) {
	var configured []*suite.Job
	for _, source := range g.named() {
		if j := g.configure(ctx, source); j != nil && !g.runner.Judge.ClaimsFix(source.Name) && !isBenchmark(j) {
			configured = append(configured, j)
		}
	}
	slices.SortStableFunc(configured, func(a, b *suite.Job) int { return cmp.Compare(a.Script.Time, b.Script.Time) })
	sides := time.Duration(1)
	if g.subject.Other != nil {
		sides = 2
	}
	for _, c := range configured {
		if !g.goesOn(ctx) {
			return
		} else if sides*c.Script.Time >= g.until(namedUntil) {
			g.report.LeftOut = append(g.report.LeftOut, c.Source.Name)
		} else if j := g.plan(ctx, c.Source); j != nil {
			g.runJobs(ctx, []*suite.Job{j})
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

// runSweeps makes the battery's sweep, and those that the nightly suite has for the system. It
// stops at a sweep that reaches no new code.
func (g *gate) runSweeps(ctx context.Context) {
	sources := g.battery.sweeps()
	if g.named() != nil {
		nightly, _ := g.runner.Catalog.Suite("nightly", g.subject.Scenario.System+"/*") // a catalog need not have one
		sources = append(sources, slices.DeleteFunc(nightly, func(s catalog.Source) bool { return s.Entry.Sweep == nil })...)
	}
	// Sweeps with more faults come first, since a failed call leads to code that no plain scenario runs.
	slices.SortStableFunc(sources, func(a, b catalog.Source) int { return len(b.Entry.Sweep) - len(a.Entry.Sweep) })
	end := time.Now().Add(min(g.share(sweepShare), g.until(1-searchShare)))
	for _, source := range sources {
		if g.configure(ctx, source) == nil {
			continue
		}
		what := sweep.Request{Faults: source.Entry.Sweep, For: time.Until(end), Jobs: g.Jobs, FailFast: g.FailFast}
		if what.For < leastSweep {
			g.report.LeftOut = append(g.report.LeftOut, "the sweep of "+source.Name)
			continue
		}
		r, before := *g.runner, g.blocksReached()
		r.Judge.Fixes, source.Entry = nil, catalog.Entry{Set: source.Entry.Set}
		err := sweep.Run(ctx, &r, source, what, func(x reports.Exploration) {
			g.addSweep(x, source.Name, time.Now().After(end))
		})
		g.doubtUnlessUnsuited(ctx, source, err)
		if !g.goesOn(ctx) || err == nil && r.Coverage != nil && g.blocksReached() == before {
			return
		}
	}
}

// addSweep leaves out a sweep whose time ran out before it had tried a point, unless it has found something all the same.
func (g *gate) addSweep(x reports.Exploration, name string, timeRanOut bool) {
	untried := 0
	for _, point := range x.Sweep.Map {
		if point.Outcome == reports.PointUntried {
			untried++
		}
	}
	if timeRanOut && untried == x.Sweep.Points && x.Failing == 0 {
		g.report.LeftOut = append(g.report.LeftOut, "the sweep of "+name)
		return
	}
	if untried > 0 {
		g.report.LeftOut = append(g.report.LeftOut, fmt.Sprintf("%d of the %d points of the sweep of %s", untried, x.Sweep.Points, name))
	}
	g.addSearch(x, g.battery.faults[name])
}

func (g *gate) blocksReached() int {
	if g.runner.Coverage == nil {
		return 0
	}
	return g.runner.Coverage.Totals().BlocksReached
}

// runSearch gives the rest of the budget to generated cases, if the system declares any.
func (g *gate) runSearch(ctx context.Context) {
	if g.subject.Space().Themes == nil {
		return
	}
	search := g.Search
	search.For = max(g.until(1), g.share(searchShare))
	if err := explore.Run(ctx, g.runner, search, func(x reports.Exploration) { g.addSearch(x, "") }); err != nil {
		g.doubt("the search", err.Error())
	}
}
