package workloads

import (
	"math"
	"net"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/internal/inside"
)

// StandAside stops the run's clock and all its load, even inside the nodes, while wait runs.
// wait must not use the client or its recorder.
func (c *Client) StandAside(wait func()) {
	c.sessions.hold(math.MaxInt64, 0)
	c.Recorder.StandAside(wait, c.sessions.hold)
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

// start begins a session, which no hold can miss.
func (s *sessions) start(conn *net.UnixConn, spec inside.Spec, lost int64) (*inside.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	session, err := inside.Start(conn, spec, s.until, max(lost, s.lost))
	if err == nil {
		s.all = append(s.all, session)
	}
	return session, err
}

func (s *sessions) remove(session *inside.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(other *inside.Session) bool { return other == session })
}
