package clustertest

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// The ways in which a bug keeps the store from answering.
var (
	errCrash = errors.New("the node crashes")
	errHang  = errors.New("the node hangs")
)

// store is the software under test: the data of every node, and the planted bugs.
type store struct {
	bugs     []Bug
	coinFlip func() bool

	mu sync.Mutex
	// tables has what each node serves, and flushed the primary's as of its last flush.
	tables  map[string]table
	flushed table
	// caughtUp has the time at which each replica's last catch-up was called.
	caughtUp map[string]int64
	// sequence numbers the writes. The others are its values at the last flush and restart.
	sequence, atFlush, atRestart int
}

// table has the last write of each key.
type table map[string]write

// write is a put or, with a nil value, a delete.
type write struct {
	value    *string
	sequence int
}

func newStore(bugs []Bug, coinFlip func() bool) *store {
	return &store{bugs: bugs, coinFlip: coinFlip, tables: map[string]table{primary: {}}, caughtUp: map[string]int64{}}
}

func (s *store) has(bug Bug) bool { return slices.Contains(s.bugs, bug) }

func (s *store) serve(op history.Op) (reply cluster.Reply, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply.Outcome = history.OK
	switch op.Kind {
	case history.CAS:
		if !equal(s.tables[primary][op.Key].value, op.From) {
			return cluster.Reply{Outcome: history.Fail, Error: "the key has another value"}, nil
		}
		fallthrough
	case history.Put, history.Delete:
		s.write(history.Item{Key: op.Key, Value: op.Value})
	case history.Batch:
		s.write(op.Items...)
	case history.Get:
		reply.Value, reply.Since = s.tables[op.Node][op.Key].value, s.since(op)
	case history.Scan:
		reply.Items, reply.Since = s.tables[op.Node].scan(op.Prefix), s.since(op)
	case history.CatchUp:
		if !s.has(FlakyCatchUp) || s.coinFlip() {
			s.catchUp(op.Node)
		}
		s.caughtUp[op.Node] = max(s.caughtUp[op.Node], op.Call)
	case "flush":
		err = s.flush()
	}
	return reply, err
}

func equal(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

func (s *store) write(items ...history.Item) {
	s.sequence++
	for _, item := range items {
		s.tables[primary][item.Key] = write{item.Value, s.sequence}
	}
}

// since states the system's promise: a replica shows every write that was
// acknowledged before its last catch-up, and the primary every one before the read.
func (s *store) since(read history.Op) *int64 {
	if read.Node == primary {
		return nil
	}
	return new(min(s.caughtUp[read.Node], read.Call))
}

func (t table) scan(prefix string) (items []history.Item) {
	for _, key := range slices.Sorted(maps.Keys(t)) {
		if value := t[key].value; value != nil && strings.HasPrefix(key, prefix) {
			items = append(items, history.Item{Key: key, Value: value})
		}
	}
	return items
}

func (s *store) catchUp(node string) {
	next := maps.Clone(s.tables[primary])
	for key, old := range s.tables[node] {
		if old.value != nil && s.catchUpMisses(next[key]) {
			next[key] = old
		}
	}
	s.tables[node] = next
}

// catchUpMisses reports whether a bug hides a write from a replica that has an older value.
func (s *store) catchUpMisses(w write) bool {
	if w.value == nil {
		return s.has(StaleDelete) && w.sequence <= s.atFlush
	}
	return s.has(StaleAfterFlush) && w.sequence <= s.atFlush || s.has(StaleAfterRestart) && w.sequence <= s.atRestart
}

func (s *store) flush() error {
	if s.has(HangOnFlush) && s.atFlush > 0 && s.atFlush == s.sequence {
		return errHang
	}
	for key, old := range s.flushed {
		if s.has(CrashOnFlush) && old.value != nil && s.tables[primary][key].value == nil {
			return errCrash
		}
	}
	s.flushed, s.atFlush = maps.Clone(s.tables[primary]), s.sequence
	return nil
}

// reopen is what a node does as it restarts, at a time on the run's clock.
func (s *store) reopen(node string, at int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if node != primary {
		s.tables[node], s.caughtUp[node] = maps.Clone(s.tables[primary]), at
		return
	}
	s.atRestart = s.sequence
	if s.has(LostWrite) {
		clear(s.tables[primary])
		maps.Copy(s.tables[primary], s.flushed)
	}
}
