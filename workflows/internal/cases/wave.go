package cases

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

const (
	// A wave begins once no further draft has asked to run for a tenth of the time that the last one took, within these bounds.
	leastGathering, mostGathering = 10 * time.Millisecond, 200 * time.Millisecond
	// A wait for the rest of a wave that is shorter than this is taken to change nothing.
	leastGap = time.Second
)

// waves gives one cluster to any number of runners. The drafts that wait for it at the same time
// run at once if they have the same settings and schedule. Others take turns.
type waves struct {
	// owner has the cluster. It and gatherFor are used only by the holder of turn.
	owner     *Runner
	gatherFor time.Duration
	turn      chan struct{}

	mu      sync.Mutex
	waiting []*entry
}

// entry is one draft that waits to run. Its trial and err are complete once done is closed.
type entry struct {
	ctx     context.Context
	job     *testbed.Job
	attempt attempt
	// key is the same for entries that can share a wave, and empty for one that runs alone.
	key   string
	trial Trial
	err   error
	done  chan struct{}
}

// RunInWaves has the runner share its cluster with its forks. Call it last, once its fields are set.
func (r *Runner) RunInWaves() {
	owner := new(*r)
	owner.hostsWaves = true
	r.waves = &waves{owner: owner, gatherFor: mostGathering, turn: make(chan struct{}, 1)}
}

// InWaves reports whether drafts that are tried at the same time cost little more than one.
func (r *Runner) InWaves() bool { return r.waves != nil }

// Fork returns a runner that may be used at the same time as r, which must run in waves. It is not to be closed.
func (r *Runner) Fork() *Runner {
	fork := new(*r)
	fork.runs = &runCount{host: r.runs}
	if r.Other != nil {
		fork.Other = r.Other.Fork()
	}
	return fork
}

// WaveKey is the same for drafts that can run in one wave. It is empty for a draft that runs only alone.
func (r *Runner) WaveKey(ctx context.Context, d scenario.Draft) string {
	j, t, err := r.configure(ctx, d, r.Searching)
	if err != nil {
		return ""
	}
	return waveKey(j, t.Draft)
}

func waveKey(j *testbed.Job, d scenario.Draft) string {
	if j.Script.Tangled || !j.Reuses() {
		return ""
	}
	return fmt.Sprintln(d.Settings(), j.Script.Schedule)
}

// run returns once a job has run, in a wave of its own or in that of another runner.
func (w *waves) run(ctx context.Context, j *testbed.Job, t Trial, a attempt) (Trial, error) {
	e := &entry{ctx: ctx, job: j, attempt: a, trial: t, done: make(chan struct{})}
	if a.searching {
		e.key = waveKey(j, t.Draft)
	}
	w.mu.Lock()
	w.waiting = append(w.waiting, e)
	w.mu.Unlock()
	select {
	case <-e.done:
	case w.turn <- struct{}{}:
		if wave := w.gather(e); wave != nil {
			w.owner.runWave(wave)
			w.gatherFor = min(max(e.trial.Took/10, leastGathering), mostGathering)
			for _, member := range wave {
				close(member.done)
			}
		}
		<-w.turn
	}
	return e.trial, e.err
}

// gather takes an entry from those that wait, with all that can run beside it. It returns nil if the entry has run already.
func (w *waves) gather(first *entry) (wave []*entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.waiting, first) {
		return nil
	}
	for seen := 0; seen != len(w.waiting) && first.key != ""; {
		seen = len(w.waiting)
		w.mu.Unlock()
		time.Sleep(w.gatherFor)
		w.mu.Lock()
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(e *entry) bool {
		joins := e == first || first.key != "" && e.key == first.key
		if joins {
			wave = append(wave, e)
		}
		return joins
	})
	return wave
}

// runWave gives each entry its trial. It goes on for as long as any of them is wanted.
func (r *Runner) runWave(wave []*entry) {
	first := wave[0]
	if !slices.ContainsFunc(wave, func(e *entry) bool { return e.ctx.Err() == nil }) {
		for _, e := range wave {
			e.err = context.Cause(e.ctx)
		}
		return
	}
	if len(wave) == 1 {
		first.trial, first.err = r.runAlone(first.ctx, first.job, first.trial, first.attempt)
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(first.ctx))
	defer cancel()
	var unwanted atomic.Int64
	for _, e := range wave {
		defer context.AfterFunc(e.ctx, func() {
			if unwanted.Add(1) == int64(len(wave)) {
				cancel()
			}
		})()
	}
	err := r.recordWave(ctx, wave)
	for _, e := range wave {
		if e.err = err; err == nil {
			e.trial, e.err = r.judged(e.ctx, e.trial)
		}
	}
}

// recordWave leaves in each entry's trial a history of its own steps, and of all that was done to the cluster.
func (r *Runner) recordWave(ctx context.Context, wave []*entry) error {
	started := time.Now().UTC()
	recorder, err := history.NewRecorder(io.Discard, history.Header{})
	if err != nil {
		return err
	}
	bed := r.bedFor(wave[0].job, wave[0].attempt)
	if err := bed.Start(ctx, wave[0].job, recorder); err != nil {
		return errors.Join(err, recorder.Close())
	}
	defer bed.Reset()
	// Each member waits for the slowest at every shared step, so none can be held to its own limit.
	limited, cancel := recorder.WithTimeout(ctx, Limit, errTooLong)
	defer cancel()
	members, lines, timedOut := make([]*testbed.Member, len(wave)), make([]bytes.Buffer, len(wave)), make([]atomic.Bool, len(wave))
	for i, e := range wave {
		branch := recorder.Branch(&lines[i])
		branch.Tap = func(op history.Op) { timedOut[i].CompareAndSwap(false, op.Error == TimedOut) }
		members[i] = &testbed.Member{Job: e.job, Recorder: branch, Steps: func(stage *script.Stage) error {
			return e.trial.takeSteps(limited, e.job, stage, branch)
		}}
	}
	began := time.Now()
	gaps, err := bed.RunWave(limited, r.seed, members)
	if err != nil {
		return errors.Join(err, recorder.Close())
	}
	for _, m := range members {
		testbed.End(m.Recorder, m.Failure)
	}
	err = recorder.Close()
	for i, e := range wave {
		e.trial.Took, e.trial.TimedOut, e.trial.Reach, e.trial.gaps = time.Since(began), timedOut[i].Load(), bed.Reach, gaps
		err = errors.Join(err, e.trial.keepHistory(e.job.Header(r.seed), started, lines[i].Bytes()))
	}
	return err
}

// WithWaits returns the trial with a sleep in its draft wherever its wave was long in coming to the next
// shared step. A fault lasts for as long as the slowest case takes, and would be over sooner in a case alone.
func (t Trial) WithWaits() Trial {
	if t.gaps == nil {
		return t
	}
	verbs, shared, began := t.Job.Verbs(), -1, t.Began
	t.Began = nil
	t.Draft = t.Draft.Edit(func(i int, line scenario.Step) []scenario.Step {
		steps := []scenario.Step{line}
		if v, _ := verbs.Find(line.Verb); v.Shared {
			if shared >= 0 && shared < len(t.gaps) && t.gaps[shared] >= leastGap {
				steps = []scenario.Step{{Verb: "sleep", Args: []string{t.gaps[shared].Round(leastGap).String()}}, line}
				t.Began, t.Taken = append(t.Began, began[i]), t.Taken+1
			}
			shared++
		}
		t.Began = append(t.Began, began[i])
		return steps
	})
	t.gaps = nil
	return t
}
