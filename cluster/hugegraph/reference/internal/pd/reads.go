package pd

import (
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// These read what this member has applied. Only leadership.confirm can show that to be current.

func (s *state) applied() uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.Applied
}

func (s *state) enabled() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.Enabled
}

func (s *state) records(graphs []string) map[string]wire.Record {
	s.mu.RLock()
	defer s.mu.RUnlock()
	records := map[string]wire.Record{}
	for _, graph := range graphs {
		records[graph] = s.Graphs[graph]
	}
	return records
}

func (s *state) get(keys []string) []wire.Pair {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.pairs(keys)
}

func (s *state) scan(prefix string) []wire.Pair {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.pairs(s.keysIn(prefix))
}

// fetch adds to the keys that the Server knows to have changed those that it has
// yet to hear of, so that what it builds from the answer is all of one revision.
func (s *state) fetch(request wire.Fetch) wire.Contents {
	s.mu.RLock()
	defer s.mu.RUnlock()
	record := s.Graphs[request.Graph]
	if !request.Full {
		if later, whole := s.ring.keysBetween(request.Graph, request.Since, record.Rev); whole {
			return wire.Contents{Record: record, Pairs: s.pairs(append(later, request.Keys...))}
		}
	}
	return wire.Contents{Record: record, Full: true, Pairs: s.pairs(s.keysIn(wire.Prefix(request.Graph)))}
}

// cursor is where the next change will be in the ring.
func (s *state) cursor() uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.ring.next
}

// changes moves a cursor to the ring's end, and returns what it passed.
func (s *state) changes(cursor *uint64) (changes []wire.Frame, whole bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	changes, whole = s.ring.from(*cursor)
	*cursor = s.ring.next
	return changes, whole
}

func (s *state) keysIn(prefix string) (keys []string) {
	for key := range s.Values {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s *state) pairs(keys []string) (pairs []wire.Pair) {
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		pair := wire.Pair{Key: key}
		if value, present := s.Values[key]; present {
			pair.Value = &value
		}
		pairs = append(pairs, pair)
	}
	return pairs
}
