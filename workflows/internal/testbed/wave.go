package testbed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

// Member is one of the jobs of a wave, which all have the same settings and Script.Schedule.
type Member struct {
	Job *Job
	// Recorder is a branch of the one that Start was given.
	Recorder *history.Recorder
	// Steps runs the job's script.
	Steps func(*script.Stage) error
	// Failure is what Run would have returned for the job alone.
	Failure error
}

// RunWave is Run for several jobs at once, on a cluster that was started for the first. It
// returns script.Wave.Gaps. An error means that none has run.
func (t *Testbed) RunWave(ctx context.Context, seed int64, members []*Member) (gaps []time.Duration, err error) {
	views := make([]cluster.Cluster, len(members))
	for i, m := range members {
		env := t.env()
		env.Recorder = m.Recorder
		sharer, shares := m.Job.Plan.(cluster.Sharer)
		if !shares {
			return nil, errors.New("the system declares waves, but its cases cannot share nodes")
		}
		if views[i], m.Job.Software, err = sharer.Share(t.Cluster, env); err != nil {
			return nil, err
		}
	}
	whole := t.run(ctx, t.job.Timeout(), seed, false, func(host *script.Stage) error {
		wave := script.NewWave(host)
		var stages []*script.Stage
		for i, m := range members {
			stages = append(stages, wave.Join(ctx, views[i], m.Recorder, m.Job.Timeout(), t.auditing(m.Job, m.Job.Timeout(), seed)))
		}
		var running sync.WaitGroup
		for i, m := range members {
			running.Go(func() { m.Failure = m.run(ctx, wave, stages[i]) })
		}
		running.Wait()
		gaps = wave.Gaps()
		if t.sandbox.probe != nil && slices.ContainsFunc(members, func(m *Member) bool { return m.Failure != nil }) {
			t.sandbox.probe.Spoil()
		}
		return ctx.Err()
	})
	for _, m := range members {
		m.Failure = cmp.Or(whole, m.Failure)
	}
	return gaps, nil
}

func (m *Member) run(ctx context.Context, wave *script.Wave, stage *script.Stage) error {
	defer wave.Leave(stage)
	if err := m.Steps(stage); err != nil {
		return err
	}
	stage.Close()
	if err := wave.Restore(); err != nil || !m.Job.Scenario.Audited() {
		return err
	}
	return stage.Audit(ctx)
}
