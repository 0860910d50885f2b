package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// newSide returns a runner of a job's software, whose logs go in a folder of that name.
func (e *exploration) newSide(j *suite.Job, name string) *cases.Runner {
	r := cases.NewRunner(e.runner, j.Want, e.seed, filepath.Join(e.dir, rundir.LogsFolder, name))
	r.Searching = true
	r.SearchSettings = slices.DeleteFunc(slices.Clone(e.space.SearchSettings), func(setting string) bool {
		path, _, _ := strings.Cut(setting, "=")
		return e.grammar.Pins(path)
	})
	return r
}

func (e *exploration) newRunner(worker int) *cases.Runner {
	r := e.newSide(e.job, strconv.Itoa(worker))
	if e.job.Other != nil {
		r.Other = e.newSide(e.job.Other, fmt.Sprint(worker, "-against"))
	}
	return r
}

// try runs a case on the side under test, and on the other if there is one. there has no history if it did not run.
func (e *exploration) try(ctx context.Context, r *cases.Runner, n int64, d scenario.Draft) (here, there cases.Trial, err error) {
	tryThere := func() (cases.Trial, error) { return r.Other.Try(e.whole, here.Draft, cases.Limit) }
	here, done := e.source.Shortcut(ctx, r, n, d)
	if r.InWaves() && r.Other != nil {
		tryThere = sync.OnceValues(func() (cases.Trial, error) { return r.Other.Try(ctx, d, cases.Limit) })
		cases.AtOnce(func() { _, _ = tryThere() }, func() { here, err = r.Try(ctx, d, cases.Limit) })
	} else if !done {
		here, err = r.Try(ctx, d, cases.Limit)
	}
	if here.Hung && e.exhaustive { // the case will not come again, so it gets the scenario's full time-out
		here, err = r.Try(ctx, d.With(e.job.Timeout().String(), "timeout"), cases.Limit)
	}
	if here.Result.MachineTrouble != "" {
		return here, there, fmt.Errorf("%w: %s", errMachine, here.Result.MachineTrouble)
	}
	if err != nil && startsOnlyThere(ctx, r, d, err) {
		return here, there, fmt.Errorf("%w: %w; its settings are %v", errOneSided, err, d.Settings())
	} else if err != nil {
		return here, there, err
	}
	here.Result.Findings = e.source.Sift(n, here)
	if e.exhaustive {
		here.Number = n
	}
	fails := len(here.Result.Findings) > 0
	// A source's own cases are made from what the side under test did, so the other side only checks their failures.
	if r.Other != nil && (fails || !e.exhaustive) {
		there, err = tryThere()
		if testbed.Unsupported(err) && fails {
			return here, there, err
		} else if testbed.Unsupported(err) {
			return here, cases.Trial{}, nil
		}
		here, there = here.Against(there), there.Against(here)
		if fails && (err != nil || here.Result.Findings == nil) {
			e.uncompared.Add(1)
		}
	}
	if fails {
		e.failing.Add(1)
	}
	return here, there, err
}

func (e *exploration) isOver() bool {
	return e.For > 0 && time.Since(e.began) >= e.For || e.FailFast && e.triage.Failed.Load()
}

// startsOnlyThere reports whether a case that did not run does so on the other side, and again not on this one.
// Such a case has no history to judge, and skipping it would hide a build that crashes as it opens.
func startsOnlyThere(ctx context.Context, r *cases.Runner, d scenario.Draft, failure error) bool {
	if r.Other == nil || testbed.Unsupported(failure) {
		return false
	}
	if _, err := r.Other.Try(ctx, d, cases.Limit); err != nil {
		return false
	}
	_, err := r.Try(ctx, d, cases.Limit)
	return err != nil && ctx.Err() == nil
}

// work runs cases until the search is over, or it cannot go on.
func (e *exploration) work(ctx context.Context, r *cases.Runner, worker int) (err error) {
	defer func() { err = errors.Join(err, r.Close()) }()
	// The cases from next up to end are what is left of the worker's block.
	var next, end int64
	for obstacles, skips := 0, 0; !e.isOver(); {
		if next == end {
			e.pool.awaitTurn(ctx, worker)
			next = e.source.Block(e.drawn.Add(1)-1)*e.block + 1
			end = 1 + min(next-1+e.block, cmp.Or(e.Cases, math.MaxInt64))
		}
		if next >= end || e.isOver() {
			break
		}
		var obstacle error
		if e.waves != nil {
			obstacle, err = e.runWave(ctx, r, next, end-1)
			next = end
		} else if d, more := e.source.Case(next, int(end-next)); more {
			obstacle, err = e.runCase(ctx, r, next, d)
			next += d.CountCases()
		} else {
			break
		}
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return nil
		case obstacle == nil:
			obstacles, skips = 0, 0
		case e.isRefusal(obstacle):
			if skips == maxSkips {
				return obstacle
			}
			skips++
		default:
			obstacles++
			if obstacles == maxObstacles || endsSearch(obstacle) {
				return obstacle
			}
		}
	}
	return nil
}

// isRefusal reports whether a case's obstacle is a mix of options that was drawn. The user's own settings have passed by now.
func (e *exploration) isRefusal(obstacle error) bool {
	return testbed.Unsupported(obstacle) || testbed.Mistake(obstacle) && !e.exhaustive
}

func endsSearch(obstacle error) bool {
	return testbed.Mistake(obstacle) || errors.Is(obstacle, errMachine) || errors.Is(obstacle, errOneSided)
}

// runCase runs a case and sorts its failures. The obstacle is why it did not run, and the error ends the search.
func (e *exploration) runCase(ctx context.Context, r *cases.Runner, n int64, d scenario.Draft) (obstacle, err error) {
	here, there, obstacle := e.tryAndCount(ctx, r, n, d)
	if obstacle != nil {
		return obstacle, nil
	}
	return nil, e.triage.Sort(ctx, r.Pair(), here, there)
}

// tryAndCount is try, and returns no trials with an obstacle.
func (e *exploration) tryAndCount(ctx context.Context, r *cases.Runner, n int64, d scenario.Draft) (here, there cases.Trial, obstacle error) {
	here, there, obstacle = e.try(ctx, r, n, d)
	tell(e.pool.firstCase)
	switch {
	case ctx.Err() != nil:
		obstacle = ctx.Err()
	case obstacle == nil:
		e.count(d, here)
		return here, there, nil
	case e.isRefusal(obstacle):
		e.verbs.add(d, cases.Trial{})
		e.skipped.Add(d.CountCases())
	case !endsSearch(obstacle):
		e.skipped.Add(d.CountCases())
	}
	return cases.Trial{}, cases.Trial{}, obstacle
}

func (e *exploration) count(drawn scenario.Draft, t cases.Trial) {
	e.ran.Add(drawn.CountCases())
	e.runs.Add(1)
	e.operations.Add(int64(t.Result.Operations))
	e.verbs.add(drawn, t)
	if t.Dropped != nil {
		e.dropped.Add(int64(len(t.Dropped)))
		e.firstDropped.CompareAndSwap(nil, &t.Dropped[0])
	}
	if t.Judged() {
		e.judged.Add(t.Draft.Without(func(i int, _ scenario.Step) bool { return t.Began[i] == 0 }).CountCases())
	}
}
