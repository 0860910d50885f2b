package script

import (
	"context"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/audit"
)

// Wave runs scripts that have one Schedule at once. Each has a stage of its own, and waits for the
// others at each step of the schedule. The last to come takes that step for all, on the host's stage.
type Wave struct {
	host *Stage
	// revived is audit.Audit's.
	revived sync.Map

	mu      sync.Mutex
	members int
	next    *meeting
	// began and ended have the times of the shared steps so far.
	began, ended []int64
}

// meeting is the step that some members of a wave are waiting for.
type meeting struct {
	waiting int
	step    func() error
	// err is the step's, once over is closed.
	over chan struct{}
	err  error
}

// NewWave returns a wave with no members, whose faults are those of a stage.
func NewWave(host *Stage) *Wave { return &Wave{host: host} }

// Join returns the stage of one more script, for NewStage's arguments. The recorder must be a branch of
// the host's. All must join before any runs, and each must call Leave.
func (w *Wave) Join(ctx context.Context, c cluster.Cluster, recorder *history.Recorder, timeout time.Duration, auditing audit.Settings) *Stage {
	s := newStage(ctx, c, w.host.nemesis, recorder, timeout, auditing)
	s.wave, s.aliases = w, w.host.aliases
	w.members++
	return s
}

// Leave stops a member's workloads, and keeps the others from waiting for it any longer.
func (w *Wave) Leave(s *Stage) {
	s.Close()
	w.change(func() { w.members-- })
}

// meet waits for the other members, and returns what the step did.
func (w *Wave) meet(step func() error) error {
	var m *meeting
	w.change(func() {
		if w.next == nil {
			w.next = &meeting{step: step, over: make(chan struct{})}
		}
		m = w.next
		m.waiting++
	})
	<-m.over
	return m.err
}

// change edits the wave, and takes the next step if no member is now missing from it.
func (w *Wave) change(edit func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	edit()
	if m := w.next; m != nil && m.waiting == w.members {
		clock := w.host.client.Recorder
		w.began = append(w.began, clock.Now())
		w.next, m.err = nil, m.step()
		w.ended = append(w.ended, clock.Now())
		close(m.over)
	}
}

// Gaps returns how long the members' own steps took between each shared step and the next. Call it once all have left.
func (w *Wave) Gaps() (gaps []time.Duration) {
	for i := 1; i < len(w.began); i++ {
		gaps = append(gaps, time.Duration(w.began[i]-w.ended[i-1]))
	}
	return gaps
}

func onceForWave(act action) action {
	return func(ctx context.Context, s *Stage, client int) error {
		if s.wave == nil {
			return act(ctx, s, client)
		}
		host := s.wave.host
		return s.wave.meet(func() error { return act(host.lasting, host, client) })
	}
}

// Restore waits until every member has taken its steps, and then undoes the faults as an audit
// begins by doing. The members' own audits leave that out.
func (w *Wave) Restore() error {
	return w.meet(func() error {
		ctx, host := w.host.lasting, w.host
		if err := host.Finish(ctx); err != nil {
			return err
		}
		defer host.client.Recorder.StartAudit()()
		return host.nemesis.Restore(ctx, host.auditing.Members(host.cluster))
	})
}
