package rocksdb

import (
	"fmt"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
)

// singles knows which keys a single delete may remove. RocksDB defines that only for a key
// that was put at most once since the last single delete, and never deleted or merged.
//
// The plan has one, to refuse such steps. The running cluster has another, since a
// workload, a failed write or a lost one can bring a key there too.
type singles struct {
	// sending keeps a single delete apart from other writes, so that they land in the order of note.
	sending sync.RWMutex

	mu   sync.Mutex
	keys map[string]singleState
}

type singleState int

const (
	notPut singleState = iota
	putOnce
	undefined
)

// note takes a write that is about to be made, and refuses it if its result is undefined.
func (s *singles) note(o node.Request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keys == nil {
		s.keys = map[string]singleState{}
	}
	for _, e := range o.Entries {
		switch state := s.keys[e.Key]; {
		case e.End != "":
		case e.Single && state == undefined:
			return fmt.Errorf("RocksDB does not define a single delete of %q, which was put twice, deleted or merged", e.Key)
		case e.Single:
			s.keys[e.Key] = notPut
		case e.Delete, o.Merge:
			s.keys[e.Key] = undefined
		default:
			s.keys[e.Key] = min(state+1, undefined)
		}
	}
	return nil
}

// order waits for a write's turn.
func (s *singles) order(o node.Request) (done func()) {
	if len(o.Entries) == 1 && o.Entries[0].Single {
		s.sending.Lock()
		return s.sending.Unlock
	}
	s.sending.RLock()
	return s.sending.RUnlock
}

// doubt says that a write may not have happened, or may happen later.
func (s *singles) doubt(entries []capi.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range entries {
		if _, noted := s.keys[e.Key]; noted {
			s.keys[e.Key] = undefined
		}
	}
}

// doubtAll says that any write may have been lost.
func (s *singles) doubtAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.keys {
		s.keys[key] = undefined
	}
}
