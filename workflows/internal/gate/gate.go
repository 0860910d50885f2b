// Package gate decides whether a system, or a patch to it, is safe. It runs nothing in a way of its own: it shares
// one budget among scenarios, sweeps and a search, and every result becomes a run on one page.
//
// run.go is the whole command, stages.go has the order of its work, budget.go the shares, and named.go the system's own scenarios. battery.go writes
// the scenarios of a system that brings none, changes.go finds out whether the patch ran, and verdict.go decides.
package gate

import (
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/explore"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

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
	began   time.Time

	mu     sync.Mutex
	report reports.Gate
	// background has the scenarios that later stages do not wait for.
	background sync.WaitGroup
	// underFault has the results that the table of promises is made of.
	underFault map[string][]reports.Run
}

// add takes a result that stands for some cases, of which some fail the gate. fault is its column in the table of promises, if it has one.
func (g *gate) add(run reports.Run, fault string, cases int64, failures int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.report.Runs, g.report.Cases = append(g.report.Runs, run), g.report.Cases+cases
	if run.Exit == reports.ExitViolated {
		g.report.Failures = max(1, g.report.Failures+failures)
		g.runner.Progress.Note(run.Scenario + " fails the gate")
	}
	if fault != "" {
		g.underFault[fault] = append(g.underFault[fault], run)
	}
}

// leaveOut notes something that there was no time for.
func (g *gate) leaveOut(what string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.report.LeftOut = append(g.report.LeftOut, what)
}

func (g *gate) hasRun(name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.report.Runs, func(run reports.Run) bool { return run.Scenario == name })
}

// doubt keeps the gate from passing.
func (g *gate) doubt(subject, reason string) { g.add(rundir.Inconclusive(subject, reason), "", 0, 0) }

func (g *gate) addScenario(run reports.Run, fault string) {
	if run.Operations == 0 {
		g.add(run, fault, 0, 1)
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
	// A sweep and the search may find one bug, which is then counted once.
	failures := 0
	for _, group := range x.Groups {
		if group.Fails() && !slices.ContainsFunc(g.report.Groups, func(old reports.Group) bool { return old.Key == group.Key && old.Fails() }) {
			failures++
		}
	}
	g.report.Groups = append(g.report.Groups, x.Groups...)
	g.add(run, fault, x.Cases, failures)
}
