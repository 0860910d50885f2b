package pd

import (
	"context"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// sender is the leader's one reader of the ring. It merges each change into the
// outbox of every stream that has the graph open, and waits for none of them.
type sender struct {
	state *state

	mu     sync.Mutex
	cursor uint64
	// reached is a log index up to which every change is in the outboxes.
	reached uint64
	streams map[*outbox]map[string]bool
}

func newSender(s *state) *sender {
	return &sender{state: s, cursor: s.cursor(), streams: map[*outbox]map[string]bool{}}
}

func (s *sender) run(ctx context.Context) {
	_ = s.state.changed.Await(ctx, func() bool {
		s.reach(s.state.applied())
		return false
	})
}

// register makes sure that the stream hears of every change applied from now on.
func (s *sender) register(out *outbox, graphs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams[out] == nil {
		s.streams[out] = map[string]bool{}
	}
	for _, graph := range graphs {
		s.streams[out][graph] = true
	}
}

func (s *sender) forget(out *outbox) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.streams, out)
}

// reach hands out every change up to an index that is applied.
func (s *sender) reach(index uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if index <= s.reached {
		return
	}
	s.reached = index
	changes, whole := s.state.changes(&s.cursor)
	for out, graphs := range s.streams {
		for _, change := range changes {
			if graphs[change.Graph] {
				out.merge(change)
			}
		}
		if whole {
			continue
		}
		for graph := range graphs {
			out.merge(wire.Frame{Graph: graph, Rev: s.state.records([]string{graph})[graph].Rev, Gap: true})
		}
	}
}
