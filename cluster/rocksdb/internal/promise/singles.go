package promise

import "fmt"

// SingleDeletes knows which keys a single delete may remove. RocksDB defines that only for a key
// that was put at most once since the last single delete, and never deleted or merged.
//
// A plan has one, to refuse such steps. A Machine has another, since a workload, a failed
// write or a lost one can bring a key there too. The zero value knows of no writes.
type SingleDeletes struct {
	keys map[string]singleState
}

type singleState int

const (
	notPut singleState = iota
	putOnce
	undefined
)

// Note takes a write that is about to be made, and refuses it if its result is undefined.
// A single delete must reach RocksDB after the writes that were noted before it, and before the others.
func (s *SingleDeletes) Note(w Write) error {
	if s.keys == nil {
		s.keys = map[string]singleState{}
	}
	for _, c := range w.Changes {
		switch state := s.keys[c.Key]; {
		case c.End != "":
		case c.Single && state == undefined:
			return fmt.Errorf("RocksDB does not define a single delete of %q, which was put twice, deleted or merged", c.Key)
		case c.Single:
			s.keys[c.Key] = notPut
		case c.Delete, w.Merges:
			s.keys[c.Key] = undefined
		default:
			s.keys[c.Key] = min(state+1, undefined)
		}
	}
	return nil
}

// doubt says that a write may not have happened, or may happen later.
func (s *SingleDeletes) doubt(targets []target) {
	for _, t := range targets {
		if _, noted := s.keys[t.key]; noted {
			s.keys[t.key] = undefined
		}
	}
}

// doubtAll says that any write may have been lost.
func (s *SingleDeletes) doubtAll() {
	for key := range s.keys {
		s.keys[key] = undefined
	}
}
