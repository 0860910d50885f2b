package workloads

import (
	"math"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/internal/inside"
)

// StandAside stops the run's clock and all its load, even inside the nodes, while wait runs.
// wait must not use the client or its recorder.
func (c *Client) StandAside(wait func()) {
	c.Recorder.StandAside(func() {
		c.sessions.hold(math.MaxInt64, 0)
		wait()
	}, c.sessions.hold)
}

// sessions are the streams that a client's nodes are issuing.
type sessions struct {
	mu  sync.Mutex
	all []*inside.Session
	// until and lost are those of the last hold, which a new session must obey too.
	until, lost int64
}

func (s *sessions) hold(until, lost int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.until, s.lost = until, lost
	for _, session := range s.all {
		session.Hold(until, lost)
	}
}

func (s *sessions) add(session *inside.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = append(s.all, session)
	session.Hold(s.until, s.lost)
}

func (s *sessions) remove(session *inside.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(other *inside.Session) bool { return other == session })
}
