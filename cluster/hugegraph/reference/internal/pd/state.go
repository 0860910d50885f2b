package pd

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/flaw"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// command is a raft entry. One of its fields is set.
type command struct {
	Write    *wire.Write    `json:",omitempty"`
	Allocate *wire.Allocate `json:",omitempty"`
	Txn      *wire.Txn      `json:",omitempty"`
	// Enable turns transactions on, for good.
	Enable bool `json:",omitempty"`
}

// replicated is what every member computes alike, and what a raft snapshot holds.
type replicated struct {
	Applied  uint64
	Enabled  bool
	LastID   uint64
	Values   map[string]string
	Graphs   map[string]wire.Record
	Sessions map[string]*session
}

// session remembers the outcomes that one client may still ask for again.
type session struct {
	Settled  uint64
	Outcomes map[uint64]wire.Outcome
}

// state is the raft state machine.
type state struct {
	flaw flaw.Flaw
	// old skips the entries that an old PD would not understand.
	old     bool
	changed node.Signal

	mu sync.RWMutex
	replicated
	ring ring
}

func newState(broken flaw.Flaw, old bool) *state {
	return &state{flaw: broken, old: old, replicated: replicated{
		Values: map[string]string{}, Sessions: map[string]*session{},
		Graphs: map[string]wire.Record{wire.DefaultGraph: {State: wire.Live}},
	}}
}

// Apply implements raft.FSM, and returns a wire.Outcome.
func (s *state) Apply(entry *raft.Log) any {
	var c command
	if err := json.Unmarshal(entry.Data, &c); err != nil {
		panic(fmt.Sprintf("raft entry %d is damaged: %v", entry.Index, err))
	}
	return s.apply(entry.Index, c)
}

func (s *state) apply(index uint64, c command) wire.Outcome {
	defer s.changed.Notify()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Applied = index
	switch {
	case c.Write != nil:
		return s.once(c.Write.ID, func() wire.Outcome { return s.write(c.Write.Pair) })
	case c.Allocate != nil:
		return s.once(c.Allocate.ID, func() wire.Outcome {
			s.LastID += c.Allocate.Count
			return wire.Outcome{Applied: true, FirstID: s.LastID - c.Allocate.Count + 1}
		})
	case s.old:
	case c.Txn != nil:
		return s.once(c.Txn.ID, func() wire.Outcome { return s.transact(c.Txn) })
	case c.Enable:
		s.Enabled = true
	}
	return wire.Outcome{}
}

// once applies the first copy of a request, and gives later ones its outcome.
func (s *state) once(id wire.RequestID, apply func() wire.Outcome) wire.Outcome {
	// FLAW: every copy is applied.
	if s.flaw == flaw.NoDedup {
		return apply()
	}
	client := s.Sessions[id.Client]
	if client == nil {
		client = &session{Outcomes: map[uint64]wire.Outcome{}}
		s.Sessions[id.Client] = client
	}
	client.Settled = max(client.Settled, id.Settled)
	maps.DeleteFunc(client.Outcomes, func(seq uint64, _ wire.Outcome) bool { return seq < client.Settled })
	outcome, seen := client.Outcomes[id.Seq]
	if !seen && id.Seq >= client.Settled {
		outcome = apply()
		client.Outcomes[id.Seq] = outcome
	}
	return outcome
}

// write turns down a plain write to a graph once transactions are on, since no
// Server would hear of it.
func (s *state) write(pair wire.Pair) wire.Outcome {
	if s.Enabled && strings.HasPrefix(pair.Key, wire.Root) {
		return wire.Outcome{}
	}
	s.set(pair)
	s.ring.add(wire.Frame{Rev: s.Applied, Keys: []string{pair.Key}})
	return wire.Outcome{Applied: true}
}

func (s *state) transact(txn *wire.Txn) wire.Outcome {
	record := s.Graphs[txn.Graph]
	sameGraph := record.Incarnation == txn.Incarnation && record.State == txn.State
	// FLAW: elements are written to whatever has the graph's name, or had it.
	if s.flaw == flaw.NoIncarnation && txn.Become == "" {
		sameGraph = true
	}
	sameValues := !slices.ContainsFunc(txn.Compares, s.differs)
	// FLAW: the last writer wins.
	if s.flaw == flaw.NoCompare {
		sameValues = true
	}
	if !sameGraph || !sameValues {
		return wire.Outcome{Record: record}
	}

	change := wire.Frame{Graph: txn.Graph, From: record.Rev, Rev: s.Applied, Gap: txn.Become == wire.Dropped}
	for _, pair := range txn.Writes {
		s.set(pair)
		change.Keys = append(change.Keys, pair.Key)
	}
	switch txn.Become {
	case wire.Creating:
		record.Incarnation = s.Applied
	case wire.Dropped:
		maps.DeleteFunc(s.Values, func(key, _ string) bool { return strings.HasPrefix(key, wire.Prefix(txn.Graph)) })
	}
	record.Rev = s.Applied
	if txn.Become != "" {
		record.State = txn.Become
	}
	s.Graphs[txn.Graph] = record
	s.ring.add(change)
	return wire.Outcome{Applied: true, Record: record}
}

func (s *state) set(pair wire.Pair) {
	if pair.Value == nil {
		delete(s.Values, pair.Key)
	} else {
		s.Values[pair.Key] = *pair.Value
	}
}

func (s *state) differs(read wire.Pair) bool {
	value, present := s.Values[read.Key]
	return present != (read.Value != nil) || present && value != *read.Value
}

// Snapshot implements raft.FSM.
func (s *state) Snapshot() (raft.FSMSnapshot, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	encoded, err := json.Marshal(s.replicated)
	return image(encoded), err
}

// Restore implements raft.FSM.
func (s *state) Restore(from io.ReadCloser) error {
	var restored replicated
	if err := json.NewDecoder(from).Decode(&restored); err != nil {
		return err
	}
	defer s.changed.Notify()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replicated = restored
	s.ring.forget()
	return nil
}

// image is an encoded state.
type image []byte

func (i image) Persist(sink raft.SnapshotSink) error {
	if _, err := sink.Write(i); err != nil {
		_ = sink.Cancel()
		return err
	}
	return sink.Close()
}

func (image) Release() {}
