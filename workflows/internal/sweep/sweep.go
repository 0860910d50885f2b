// Package sweep breaks a scenario inside each of its file calls. It runs the
// scenario once to list the calls, and makes a point of each fault at each call.
// Package explore then runs the points' cases, and shrinks and groups what fails.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/explore"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

const (
	fail     = "fail"
	hold     = "hold"
	powerCut = "power-cut"
	// holdAndKill is the second case of a hold, in which the node dies in place of going on.
	holdAndKill = "hold-kill"
)

// Request says what to sweep.
type Request struct {
	// Faults are some of fail, hold and power-cut; nil is all of them.
	Faults []string
	// First and Last, unless 0, narrow the sweep to those steps, counted from 1 with repeats written out.
	First, Last int
	// For and Cases, unless 0, end the sweep early. Jobs is how many clusters run at once.
	For   time.Duration
	Cases int64
	Jobs  int
}

// Run sweeps a scenario on each release, and hands over what it found on each.
// An error is a mistake in the input, and means that nothing was started.
func Run(ctx context.Context, r *suite.Runner, source catalog.Source, what Request, each func(reports.Exploration)) error {
	jobs, err := r.Plan(ctx, []catalog.Source{source})
	if err != nil {
		return err
	}
	var all []*sweep
	for _, j := range jobs {
		s, err := newSweep(ctx, r, j, what)
		if err != nil {
			return err
		}
		all = append(all, s)
	}
	if err := r.Begin(ctx); err != nil {
		return err
	}
	for _, s := range all {
		if each(s.run(ctx, r)); ctx.Err() != nil {
			break
		}
	}
	return nil //nolint:nilerr // an interruption is in the report, and no mistake in the input
}

// InSuite sweeps a suite's job, and sums the sweep up as one run.
func InSuite(ctx context.Context, r *suite.Runner, j *suite.Job) (reports.Run, error) {
	s, err := newSweep(ctx, r, j, Request{Faults: j.Source.Entry.Sweep})
	if err != nil {
		return reports.Run{}, err
	}
	return s.run(ctx, r).AsRun(), nil
}

// sweep is one scenario's on one release. It is an explore.Source.
type sweep struct {
	Request
	job  *suite.Job
	part rundir.Shard
	writer

	// unfaulted is the run that listed the calls.
	unfaulted cases.Trial
	mu        sync.Mutex
	points    []point
}

func newSweep(ctx context.Context, r *suite.Runner, j *suite.Job, what Request) (s *sweep, err error) {
	s = &sweep{Request: what, job: j, part: r.Part}
	if parts := int64(s.part.Of); parts > 1 {
		s.Cases = (s.Cases + parts - 1) / parts
	}
	if s.Faults = slices.Clone(what.Faults); s.Faults == nil {
		s.Faults = catalog.SweepFaults()
	}
	for i, name := range s.Faults {
		if s.Faults[i], err = spell.Find("fault", name, catalog.SweepFaults(), strings.Clone); err != nil {
			return nil, err
		}
	}
	if s.writer, err = newWriter(j); err != nil {
		return nil, err
	}
	if s.Last = cmp.Or(s.Last, len(s.steps)); s.First > s.Last || s.Last > len(s.steps) {
		return nil, fmt.Errorf("--steps: %s has %d steps, with repeats written out", j.Scenario.Name, len(s.steps))
	}
	if j.OneSided != "" {
		r.Progress.Note("not compared, so known bugs decide: " + j.OneSided)
	}
	if j.Obstacle == nil {
		err = j.Want.CanIntercept(ctx)
	}
	return s, err
}

func (s *sweep) run(ctx context.Context, r *suite.Runner) reports.Exploration {
	return explore.Cases(ctx, r, s.job, explore.Search{For: s.For, Cases: s.Cases, Jobs: s.Jobs}, s)
}

// Start lists the calls.
func (s *sweep) Start(ctx context.Context, runner *cases.Runner) (err error) {
	traced, starts := s.traced(slices.Contains(s.Faults, powerCut))
	if s.unfaulted, err = runner.Try(ctx, traced, cases.Limit); err != nil {
		return err
	}
	if t := s.unfaulted; t.Dropped != nil {
		return t.Dropped[0]
	} else if t.Aborted() {
		return fmt.Errorf("the scenario does not run to its end without a fault: %s", strings.Join(t.Result.Reasons, " "))
	}
	points := slices.DeleteFunc(s.pointsOf(callsByStep(s.unfaulted, starts)), s.belongsElsewhere)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.points = points
	return nil
}

// belongsElsewhere gives one part all the points of a fault at a step. Each part lists the calls
// for itself, and background threads vary, so any finer split would let points fall between them.
func (s *sweep) belongsElsewhere(p point) bool {
	faults := []string{fail, hold, holdAndKill, powerCut}
	turn := p.step + slices.Index(faults, p.fault)*len(s.steps)
	return s.part.Of > 1 && turn%s.part.Of != s.part.Index-1
}

// Block takes every case, since the points are already the part's own.
func (*sweep) Block(taken int64) int64 { return taken }

// Case returns the scenario with no fault, and then each point's case. What the
// first one shows is thus reported once, and is left out of the others.
func (s *sweep) Case(n int64) (scenario.Draft, bool) {
	switch {
	case n == 1:
		return s.draft(s.steps, s.catchUp()), true
	case n-2 < int64(len(s.points)):
		return s.caseAt(s.points[n-2].place), true
	}
	return scenario.Draft{}, false
}

// Sift notes a point's outcome, and returns the findings that its fault brought.
func (s *sweep) Sift(n int64, t cases.Trial) []checker.Finding {
	if n == 1 {
		return t.Result.Findings
	}
	brought := slices.DeleteFunc(slices.Clone(t.Result.Findings), s.unfaulted.Has)
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &s.points[n-2]
	missed := func(f checker.Fault) bool {
		return !f.Landed && (f.Op == "await-hold" || strings.HasPrefix(p.fault, f.Op))
	}
	switch {
	case len(brought) > 0:
		p.outcome = reports.PointViolated
	case slices.ContainsFunc(t.Result.Faults, missed):
		p.outcome = reports.PointMissed
	case t.Aborted() || !t.Judged():
		p.outcome = reports.PointInconclusive
	default:
		p.outcome = reports.PointHeld
	}
	return brought
}

// Describe adds the map of the points to a report.
func (s *sweep) Describe(x *reports.Exploration) (command []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	x.Sweep = &reports.Sweep{Scenario: s.job.Scenario.Name, Faults: s.Faults, Map: make([]reports.Point, len(s.points))}
	for _, step := range s.steps {
		x.Sweep.Steps = append(x.Sweep.Steps, describe(step))
	}
	for i, p := range s.points {
		x.Sweep.Map[i] = reports.Point{
			Step: p.step + 1, Node: p.node, Call: p.call, File: p.pattern, Nth: p.nth, Fault: p.fault, Outcome: cmp.Or(p.outcome, reports.PointUntried),
		}
	}
	reasons, warnings := x.Reasons, x.Warnings
	if x.CountPoints(); s.part.Of > 1 { // only the whole can have too few points
		x.Reasons, x.Warnings = reasons, warnings
	}
	command = []string{"sweep", s.job.Source.Name, "--faults", strings.Join(s.Faults, ",")}
	if s.First > 1 || s.Last < len(s.steps) {
		command = append(command, "--steps", fmt.Sprintf("%d..%d", max(1, s.First), s.Last))
	}
	return command
}

func describe(s scenario.Step) string {
	if s.Block != nil {
		return "together"
	}
	return s.String()
}
