package intercept

import (
	"context"
	"errors"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
)

var errNoPowerCuts = errors.New("the node was not started for power cuts")

// thaw forgets the last process, which may have ended frozen or held.
func (s *Supervisor) thaw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen, s.stopped, s.mayUnprotect, s.effects.interrupting = false, nil, false, 0
	clear(s.waiting)
	if s.disk != nil {
		s.disk.ProcessesEnded()
	}
}

// Detach implements cluster.Interceptor.
func (s *Supervisor) Detach(context.Context) error {
	if s.disk == nil {
		return errNoPowerCuts
	}
	s.mu.Lock()
	s.disk.Detach()
	stopped := s.stopped
	s.frozen, s.stopped = false, nil
	s.mu.Unlock()
	for _, answer := range stopped {
		answer()
	}
	return nil
}

// DropUnsynced implements cluster.Interceptor.
func (s *Supervisor) DropUnsynced(_ context.Context, how cluster.PowerCut) (cluster.PowerLoss, error) {
	if s.disk == nil {
		return cluster.PowerLoss{}, errNoPowerCuts
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var resetErr error
	if s.blind {
		// A call that was not seen may have synced anything, so to undo a write could fail a sound store.
		s.disk.ProcessesEnded()
		resetErr = s.disk.Reset()
	}
	loss, err := s.disk.Cut(how)
	if s.blind {
		loss.Unseen = "its agent may not inspect its processes, as happens when they clear PR_SET_DUMPABLE and the agent is not root"
	}
	s.blind, s.stopped, loss.Now = false, nil, time.Now()
	return loss, errors.Join(resetErr, err)
}

// ResetDisk implements cluster.Interceptor.
func (s *Supervisor) ResetDisk(context.Context) error {
	if s.disk == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.disk.Reset()
}

// ResetCalls implements cluster.Interceptor.
func (s *Supervisor) ResetCalls(ctx context.Context) error {
	s.mu.Lock()
	for _, r := range s.rules {
		close(r.disarmed)
	}
	s.rules, s.frozen, s.stopped = nil, false, nil
	s.mu.Unlock()
	return s.ResetDisk(ctx)
}

// Close frees all that the supervisor holds. The node must have ended.
func (s *Supervisor) Close() error {
	s.thaw()
	return s.ResetCalls(context.Background())
}
