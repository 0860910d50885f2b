// Package gate decides whether a system, or a patch to it, is safe. It runs nothing in a way of its own: it shares
// one budget among scenarios, sweeps and a search, and every result becomes a run on one page.
//
// stages.go has the order and the shares, battery.go writes the scenarios of a system that brings none,
// changes.go finds out whether the patch ran, and verdict.go decides.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/explore"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

const defaultBudget = time.Minute

// Request says what to gate. Search.For is the whole gate's budget, a minute if it is 0, and FailFast is the whole gate's too.
type Request struct {
	explore.Search
	// Scenarios are the user's own: files, folders or globs.
	Scenarios []string
	// MinReach is the share of the changed functions that must run. If it is nil, half must, where that can be told.
	MinReach *float64
}

// gate is one run of the command.
type gate struct {
	Request
	// runner measures what it runs, if that can be done.
	runner *suite.Runner
	// subject is the system on the side under test, with no steps. Its Other is the other side, if there is one.
	subject *suite.Job
	battery battery
	changes changes
	began   time.Time

	mu     sync.Mutex
	report reports.Gate
	// underFault has the results that the table of promises is made of.
	underFault map[string][]reports.Run
}

// Run gates a system, and writes its reports in the runner's Out. An error is a mistake in
// the input, and means that nothing was started.
func Run(ctx context.Context, r *suite.Runner, what Request) (reports.Gate, error) {
	g := &gate{Request: what, runner: new(*r), underFault: map[string][]reports.Run{}}
	g.For = cmp.Or(g.For, defaultBudget)
	if err := g.prepare(ctx); err != nil {
		return reports.Gate{}, err
	}
	if g.subject.Obstacle != nil {
		g.doubt("the software", g.subject.Obstacle.Error())
		return g.finish(ctx), nil
	}
	required, err := g.planRequired(ctx)
	if err == nil {
		err = g.runner.Begin(ctx)
	}
	if err == nil {
		// A folder that is used again must not keep the last gate's green page if this one is killed.
		err = g.save(false)
	}
	if err != nil {
		return reports.Gate{}, err
	}
	defer g.measure()()
	g.began = time.Now()
	g.runStages(ctx, required)
	return g.finish(ctx), nil
}

// prepare checks the request, and fetches both sides. It leaves a fetch that failed as the subject's obstacle.
func (g *gate) prepare(ctx context.Context) (err error) {
	r := g.runner
	if g.MinReach != nil && r.Against == "" {
		return errors.New("--min-reach goes with --against")
	}
	if err := cmp.Or(r.Judge.Validate(), g.Validate()); err != nil {
		return err
	}
	if g.subject, err = r.OfSystem(ctx, "gate", g.System); err != nil {
		return err
	}
	j := g.subject
	r.Seed = new(r.SeedFor(j.Scenario))
	j.Obstacle = j.Prepare(ctx)
	if j.Obstacle == nil && r.Against != "" {
		sides, err := r.OtherSides(r.Against, []*suite.Job{j})
		want, named := sides[strings.ToLower(j.Scenario.System)]
		if err != nil || !named {
			return cmp.Or(err, fmt.Errorf("--against names no release of %s", j.Scenario.System))
		}
		j.Other = j.On(want)
		r.Renew(ctx, j.Other)
		if j.Other.Obstacle != nil {
			j.Obstacle = fmt.Errorf("--against: %w", j.Other.Obstacle)
		}
	}
	if ctx.Err() == nil && (testbed.Mistake(j.Obstacle) || testbed.Unsupported(j.Obstacle)) {
		return j.Obstacle
	}
	g.began = time.Now()
	g.report = reports.Gate{
		Format: history.Format, Stalemate: buildinfo.Version(), System: j.Scenario.System, Release: j.Software.Release, Build: j.Software.Build,
		Against: r.Against, Runtime: r.Runtime.Name(), Seed: *r.Seed, Dir: r.Out, Groups: []reports.Group{},
	}
	return nil
}

// add takes a result that stands for some cases, of which some fail the gate. fault is its column in the table of promises, if it has one.
func (g *gate) add(run reports.Run, fault string, cases int64, failures int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.report.Runs, g.report.Cases = append(g.report.Runs, run), g.report.Cases+cases
	if run.Exit == reports.ExitViolated {
		g.report.Failures += max(1, failures)
		g.runner.Progress.Note(run.Scenario + " fails the gate")
	}
	if fault != "" {
		g.underFault[fault] = append(g.underFault[fault], run)
	}
}

// doubt keeps the gate from passing.
func (g *gate) doubt(subject, reason string) { g.add(rundir.Inconclusive(subject, reason), "", 0, 0) }

func (g *gate) addScenario(run reports.Run, fault string) {
	if run.Operations == 0 {
		g.add(run, fault, 0, 0)
	} else {
		g.add(run, fault, 1, 1)
	}
}

// addSearch takes the result of a sweep or of the search. It leaves a result in that folder, so that "stalemate report" counts it.
func (g *gate) addSearch(x reports.Exploration, fault string) {
	run := x.AsRun()
	if run.Dir != "" {
		if err := rundir.SaveResult(run); err != nil {
			g.doubt(run.Scenario, err.Error())
		}
	}
	g.report.Groups = append(g.report.Groups, x.Groups...)
	g.add(run, fault, x.Cases, len(slices.DeleteFunc(slices.Clone(x.Groups), func(group reports.Group) bool { return !group.Fails() })))
}
