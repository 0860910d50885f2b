package explore

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

func (e *exploration) newRunner(worker int) *cases.Runner {
	settings := slices.DeleteFunc(slices.Clone(e.space.SearchSettings), func(setting string) bool {
		path, _, _ := strings.Cut(setting, "=")
		return e.grammar.Pins(path)
	})
	side := func(j *suite.Job, name string) *cases.Runner {
		r := cases.NewRunner(e.runner, j.Want, e.seed, filepath.Join(e.findings.dir, rundir.LogsFolder, name))
		r.Searching, r.SearchSettings = true, settings
		return r
	}
	r := side(e.job, strconv.Itoa(worker))
	if e.job.Other != nil {
		r.Other = side(e.job.Other, fmt.Sprint(worker, "-against"))
	}
	return r
}

// try runs a case on the side under test, and on the other if it fails.
func (e *exploration) try(ctx context.Context, r *cases.Runner, n int64, d scenario.Draft) (cases.Trial, error) {
	var err error
	t, done := e.source.Shortcut(ctx, r, n, d)
	if !done {
		t, err = r.Try(ctx, d, cases.Limit)
	}
	if t.Hung && e.findings.queue.all { // the case will not come again, so it gets the scenario's full time-out
		t, err = r.Try(ctx, d.With(e.job.Timeout().String(), "timeout"), cases.Limit)
	}
	if t.Result.MachineTrouble != "" {
		return t, fmt.Errorf("%w: %s", errMachine, t.Result.MachineTrouble)
	}
	if err != nil {
		return t, err
	}
	if t.Result.Findings = e.source.Sift(n, t); len(t.Result.Findings) == 0 {
		return t, nil
	}
	if r.Other != nil {
		if t, err = r.TryOtherSide(e.whole, t); testbed.Unsupported(err) {
			return t, err
		} else if err != nil || t.Result.Findings == nil {
			e.uncompared.Add(1)
		}
	}
	e.failing.Add(1)
	return t, err
}

// work runs cases until the search is over, or it cannot go on.
func (e *exploration) work(ctx context.Context, r *cases.Runner) (err error) {
	defer func() { err = errors.Join(err, r.Close()) }()
	var n int64
	streak := max(1, e.space.Streak)
	for obstacles, skips := 0, 0; e.For == 0 || time.Since(e.began) < e.For; {
		if n%streak == 0 {
			n = e.source.Block(e.drawn.Add(1)-1) * streak
		}
		n++
		d, more := e.source.Case(n)
		if !more || e.Cases > 0 && n > e.Cases {
			break
		}
		done := e.pool.watch()
		t, err := e.try(ctx, r, n, d)
		done()
		switch {
		case ctx.Err() != nil:
			return nil
		case testbed.Unsupported(err):
			if e.skipped.Add(1); skips == maxSkips {
				return err
			}
			skips++
		case err != nil:
			if obstacles++; obstacles == maxObstacles || testbed.Mistake(err) || errors.Is(err, errMachine) {
				return err
			}
			e.skipped.Add(1)
		default:
			obstacles, skips = 0, 0
			if err := e.count(ctx, r, t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *exploration) count(ctx context.Context, r *cases.Runner, t cases.Trial) error {
	if e.ran.Add(1); t.Dropped != nil {
		e.dropped.Add(int64(len(t.Dropped)))
		e.firstDropped.CompareAndSwap(nil, &t.Dropped[0])
	}
	if t.Judged() {
		e.judged.Add(1)
	}
	if len(t.Result.Findings) == 0 {
		return nil
	}
	before := r.Runs
	defer func() { e.shrinkRuns.Add(int64(r.Runs - before)) }()
	return e.findings.triage(ctx, r, t.Failures())
}
