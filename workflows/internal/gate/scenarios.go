package gate

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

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
	if testbed.Unsupported(err) && g.subject.Software.Build != "" && g.runsOnOtherSide(ctx, source) {
		g.doubt(source.Name, "only the other side can run it: "+err.Error())
	}
	if err != nil || len(jobs) != 1 || jobs[0].OneSided != "" {
		return nil
	}
	jobs[0].Untimed = true
	return jobs[0]
}

// runsOnOtherSide shows whether a build has lost a feature that a scenario needs. A release may just be older than the feature.
func (g *gate) runsOnOtherSide(ctx context.Context, source catalog.Source) bool {
	j := g.configure(ctx, source)
	if j == nil || g.subject.Other == nil {
		return false
	}
	j = j.On(g.subject.Other.Want)
	g.runner.Renew(ctx, j)
	return j.Obstacle == nil
}

// runJobs runs the battery's scenarios side by side, since they mostly wait, and then any others one at a time.
func (g *gate) runJobs(ctx context.Context, jobs []*suite.Job) {
	const nodesPerCore = 2
	var running errgroup.Group
	running.SetLimit(cmp.Or(g.Jobs, max(1, nodesPerCore*runtime.GOMAXPROCS(0)/max(1, len(g.subject.Software.Nodes)))))
	var others []*suite.Job
	for _, j := range jobs {
		if g.battery.faults[j.Source.Name] == "" {
			others = append(others, j)
		} else {
			running.Go(func() error { g.runJob(ctx, g.runner, j); return nil })
		}
	}
	_ = running.Wait() // none returns an error
	for _, j := range others {
		g.runJob(ctx, g.runner, j)
	}
}

func (g *gate) runJob(ctx context.Context, runner *suite.Runner, j *suite.Job) {
	r := *runner
	if j.Script != nil && !j.SharesNodes() && (isBenchmark(j) || mayBeTimed(j)) {
		r.Coverage = nil
	}
	if ctx.Err() == nil {
		g.addScenario(r.Execute(ctx, j, *r.Seed), g.battery.faults[j.Source.Name])
	}
}

// isBenchmark reports whether a configured job is there for its timings.
func isBenchmark(j *suite.Job) bool {
	return j.Scenario.LimitsLatency() ||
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
