// Package sweep breaks a scenario inside each of its file calls. It runs the
// scenario once to list the calls, and makes a point of each fault at each call.
// Package explore then runs the points' cases, and shrinks and groups what fails.
//
// trace.go lists the calls, points.go picks the faults for each, and a writer turns each
// point into a scenario: cases.go for the calls of steps, and firststart.go for a first start.
// playback.go spares a power cut's case the steps that lead up to it.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/explore"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// Request says what to sweep.
type Request struct {
	// Faults are some of fail, hold, power-cut, fail-cut and hold-fail; nil is all but the last.
	Faults []string
	// First and Last, unless 0, narrow the sweep to those steps, counted from 1 with repeats written out.
	// The first start is then left out.
	First, Last int
	// For and Cases, unless 0, end the sweep early. Jobs is how many clusters run at once.
	For   time.Duration
	Cases int64
	Jobs  int
	// FailFast ends the sweep once a group fails it.
	FailFast bool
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
	// narrowed says that the request named some steps.
	narrowed bool

	// afterStart is the traced run of the steps, and withStart the one that begins with a first start.
	afterStart, withStart recording
	// unfaulted are the runs that had no fault. What they show is left out at the points.
	unfaulted []cases.Trial
	// controls are the cases that come before the points'. They report that, once.
	controls []scenario.Draft
	mu       sync.Mutex
	points   []point
	// reasons keep the sweep from holding, and warnings say what it left out.
	reasons, warnings []string
}

func newSweep(ctx context.Context, r *suite.Runner, j *suite.Job, what Request) (s *sweep, err error) {
	s = &sweep{Request: what, job: j, part: r.Part, narrowed: what.First+what.Last > 0}
	if parts := int64(s.part.Of); parts > 1 {
		s.Cases = (s.Cases + parts - 1) / parts
	}
	if s.Faults = slices.Clone(what.Faults); s.Faults == nil {
		s.Faults = []string{fail, hold, powerCut, failAndCut}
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
	search := explore.Search{For: s.For, Cases: s.Cases, Jobs: s.Jobs, FailFast: s.FailFast}
	// A case that is played back never waits, so more clusters than cores would only take time to start.
	if s.job.Reuses() && s.onlyCuts() && s.Jobs == 0 {
		search.Jobs = runtime.GOMAXPROCS(0)
	}
	return explore.Cases(ctx, r, s.job, search, s)
}

func (s *sweep) onlyCuts() bool { return slices.Equal(s.Faults, []string{powerCut}) }

// Start lists the points.
func (s *sweep) Start(ctx context.Context, runner *cases.Runner) error {
	runner.KeepProcesses = true
	calls, err := s.listCalls(ctx, runner)
	if err != nil {
		return err
	}
	s.controls = []scenario.Draft{s.draft(s.steps, s.catchUp())}
	if err := s.tryRecoveries(ctx, runner, calls); err != nil {
		return err
	}
	var firstCalls []tracedCall
	var warnings []string
	sweepsFirstStart := !s.narrowed && s.layout.Reinstalls
	if sweepsFirstStart {
		if firstCalls, err = s.listFirstCalls(ctx, runner); err != nil {
			sweepsFirstStart, warnings = false, []string{"the first start was not swept: " + err.Error()}
		}
	} else if !s.narrowed {
		warnings = []string{"the first start was not swept, since these nodes cannot be reinstalled"}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = warnings
	// A fault in the first step leaves no write to judge, so a sweep that is short of time must not begin there.
	inSteps := s.pointsAt(calls)
	later := slices.IndexFunc(inSteps, func(p place) bool { return p.step > 0 })
	inSteps = slices.Concat(inSteps[max(0, later):], inSteps[:max(0, later)])
	for _, at := range slices.Concat(inSteps, s.cutsAfterSteps(calls, sweepsFirstStart), s.pointsAt(firstCalls)) {
		if !s.belongsElsewhere(at) {
			s.points = append(s.points, point{place: at})
		}
	}
	return nil
}

// tryRecoveries takes the steps that follow a failed call, but with no such call. An audit's write, or a
// reopen, can bring out a bug of its own, and every point of that node would otherwise be blamed for it.
func (s *sweep) tryRecoveries(ctx context.Context, runner *cases.Runner, calls []tracedCall) error {
	if !slices.Contains(s.Faults, fail) && !slices.Contains(s.Faults, holdAndFail) {
		return nil
	}
	for _, node := range s.layout.Nodes {
		if !slices.ContainsFunc(calls, func(c tracedCall) bool { return c.node == node.Name && s.sweeps(c) }) {
			continue
		}
		// Like the traced run, it begins with a trace. That keeps it on the same nodes.
		d := s.draft(s.tracing().steps(s.layout.Nodes), s.steps, s.recoverFromError(node.Name))
		t, err := runner.Try(ctx, d, cases.Limit)
		if err != nil {
			return err
		}
		if len(s.brought(t)) > 0 {
			s.unfaulted, s.controls = append(s.unfaulted, t), append(s.controls, s.draft(s.steps, s.recoverFromError(node.Name)))
		}
	}
	return nil
}

// Equip gives nodes that are reused one filter for all points, since a new filter takes new processes.
func (s *sweep) Equip(runner *cases.Runner) {
	runner.KeepProcesses = true
	if !s.job.Reuses() {
		return
	}
	runner.Filters = nemesis.Needs{}
	for _, p := range s.points {
		if p.call != "" {
			runner.Filters.Add(nemesis.Order{Verb: firstVerbs[p.fault], Node: p.node, Args: []string{p.call, p.pattern}}, s.layout)
		}
		if p.fault == powerCut || p.fault == failAndCut {
			runner.Filters.Add(nemesis.Order{Verb: powerCut, Node: p.node}, s.layout)
		}
	}
	// The nodes that were traced stop at every read, which power cuts alone have no use for.
	if runner.Runs() > 0 && s.onlyCuts() {
		_ = runner.Close() // "stalemate clean" finds what is left
	}
}

// belongsElsewhere gives one part all the points of a fault at a step. Each part lists the calls
// for itself, and background threads vary, so any finer split would let points fall between them.
func (s *sweep) belongsElsewhere(p place) bool {
	faults := []string{fail, hold, holdAndKill, powerCut, failAndCut, holdAndFail}
	turn := p.step - firstStart + slices.Index(faults, p.fault)*(len(s.steps)+1)
	return s.part.Of > 1 && turn%s.part.Of != s.part.Index-1
}

// Block takes every case, since the points are already the part's own.
func (*sweep) Block(taken int64) int64 { return taken }

// Case returns the controls, and then each point's case.
func (s *sweep) Case(n int64, _ int) (scenario.Draft, bool) {
	if p := s.pointOf(n); p != nil {
		return s.caseAt(p.place), true
	}
	if n <= int64(len(s.controls)) {
		return s.controls[n-1], true
	}
	return scenario.Draft{}, false
}

// pointOf returns the point of case n, or nil if that is a control or comes after the last.
func (s *sweep) pointOf(n int64) *point {
	at := n - 1 - int64(len(s.controls))
	if at < 0 || at >= int64(len(s.points)) {
		return nil
	}
	return &s.points[at]
}

// Sift notes a point's outcome, and returns the findings that its fault brought.
func (s *sweep) Sift(n int64, t cases.Trial) []checker.Finding {
	p := s.pointOf(n)
	if p == nil {
		return t.Result.Findings
	}
	brought := s.brought(t)
	s.mu.Lock()
	defer s.mu.Unlock()
	p.outcome = outcomeOf(p.place, t, brought)
	p.doubt = cmp.Or(strings.Join(doubtsOf(t.Result), "; "), "the checks had nothing to judge")
	// If the cut after the last step showed nothing, as when the data lies elsewhere, the other points cannot make up for it.
	if p.outcome == reports.PointInconclusive && p.place == (place{step: s.Last - 1, fault: powerCut, node: p.node}) {
		s.reasons = append(s.reasons, doubtsOf(t.Result)...)
	}
	return brought
}

// outcomeOf judges a point by its trial, and the findings that its fault brought.
func outcomeOf(p place, t cases.Trial, brought []checker.Finding) reports.PointOutcome {
	missed := func(f checker.Fault) bool { return !f.Landed && (f.Op == "await-hold" || f.Op == firstVerbs[p.fault]) }
	switch {
	case len(brought) > 0:
		return reports.PointViolated
	case slices.ContainsFunc(t.Result.Faults, missed):
		return reports.PointMissed
	case t.Aborted() || !t.Judged() || len(doubtsOf(t.Result)) > 0:
		return reports.PointInconclusive
	}
	return reports.PointHeld
}

// brought returns the findings that the scenario does not have without a fault.
func (s *sweep) brought(t cases.Trial) []checker.Finding {
	return slices.DeleteFunc(slices.Clone(t.Result.Findings), func(f checker.Finding) bool {
		return slices.ContainsFunc(s.unfaulted, func(control cases.Trial) bool { return control.Has(f) })
	})
}

// doubtsOf returns a result's reasons to be inconclusive, but for those of single checks. A case
// that ends early often leaves one check with nothing to judge. Those reasons come last.
func doubtsOf(r checker.Result) []string {
	idle := 0
	for _, check := range r.Checks {
		if check.Verdict == checker.Inconclusive {
			idle++
		}
	}
	return r.Reasons[:max(0, len(r.Reasons)-idle)]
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
		x.Sweep.Map[i] = p.describe()
	}
	for _, g := range x.Groups {
		for _, way := range append([]reports.Group{g}, g.Ways...) {
			for _, n := range way.Cases {
				if s.pointOf(n) != nil {
					x.Sweep.Map[n-1-int64(len(s.controls))].Group = g.Key
				}
			}
		}
	}
	x.Reasons, x.Warnings = append(slices.Clip(x.Reasons), s.reasons...), append(slices.Clip(x.Warnings), s.warnings...)
	reasons, warnings := x.Reasons, x.Warnings
	if x.CountPoints(); s.part.Of > 1 { // only the whole can have too few points
		x.Reasons, x.Warnings = reasons, warnings
	}
	command = []string{"sweep", s.job.Source.Name, "--faults", strings.Join(s.Faults, ",")}
	if s.narrowed {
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
