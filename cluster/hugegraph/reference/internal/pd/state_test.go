package pd

import (
	"bytes"
	"io"
	"maps"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// machine gives a state its log indexes, with holes as raft's have, and requests their ids.
type machine struct {
	*state
	index, seq uint64
}

func newMachine() *machine { return &machine{state: newState("", false)} }

func (m *machine) run(c command) wire.Outcome {
	m.index += 3
	return m.apply(m.index, c)
}

func (m *machine) id() wire.RequestID {
	m.seq++
	return wire.RequestID{Client: "server", Seq: m.seq}
}

// txn is against the graph as it is now.
func (m *machine) txn(graph string, writes ...wire.Pair) *wire.Txn {
	record := m.Graphs[graph]
	return &wire.Txn{ID: m.id(), Graph: graph, Incarnation: record.Incarnation, State: record.State, Writes: writes}
}

// become moves graph g on.
func (m *machine) become(states ...wire.State) {
	for _, next := range states {
		txn := m.txn("g")
		txn.Become = next
		m.run(command{Txn: txn})
	}
}

func put(graph, key, value string) wire.Pair {
	return wire.Pair{Key: wire.Prefix(graph) + key, Value: &value}
}

func absent(graph, key string) wire.Pair { return wire.Pair{Key: wire.Prefix(graph) + key} }

const home = wire.DefaultGraph

func TestFailedCompareWritesNothing(t *testing.T) {
	for _, c := range []struct {
		read    wire.Pair
		applies bool
	}{
		{put(home, "k", "1"), true}, {put(home, "k", "0"), false}, {absent(home, "k"), false},
		{absent(home, "other"), true}, {put(home, "other", ""), false},
	} {
		m := newMachine()
		before := m.run(command{Txn: m.txn(home, put(home, "k", "1"))}).Record
		txn := m.txn(home, put(home, "a", "2"), put(home, "b", "2"))
		txn.Compares = []wire.Pair{absent(home, "a"), c.read}
		got, keys, rev := m.run(command{Txn: txn}), 1, before.Rev
		if c.applies {
			keys, rev = 3, m.index
		}
		if got.Applied != c.applies || len(m.Values) != keys || got.Record.Rev != rev {
			t.Errorf("having read %v: got %+v and %v", c.read, got, m.Values)
		}
	}
}

func TestResentRequestIsAppliedOnce(t *testing.T) {
	m := newMachine()
	create := m.txn(home, put(home, "k", "1"))
	first := m.run(command{Txn: create})
	m.run(command{Txn: m.txn(home, absent(home, "k"))})
	if again := m.run(command{Txn: create}); again != first || len(m.Values) != 0 {
		t.Errorf("the copy gave %+v and left %v; want %+v and nothing", again, m.Values, first)
	}
	later := m.txn(home)
	later.ID.Settled = later.ID.Seq
	m.run(command{Txn: later})
	m.run(command{Txn: create})
	if len(m.Values) != 0 || len(m.Sessions["server"].Outcomes) != 1 {
		t.Errorf("a copy of a settled request left %v, with %v remembered", m.Values, m.Sessions["server"].Outcomes)
	}
}

func TestWriteForAnEarlierIncarnationFails(t *testing.T) {
	m := newMachine()
	m.become(wire.Creating, wire.Live)
	m.run(command{Txn: m.txn("g", put("g", "old", "1"))})
	m.run(command{Txn: m.txn(home, put(home, "kept", "1"))})
	late := *m.txn("g", put("g", "late", "1"))
	for _, next := range []wire.State{wire.Dropping, wire.Dropped, wire.Creating, wire.Live} {
		m.become(next)
		late.ID = m.id()
		if m.run(command{Txn: &late}).Applied {
			t.Errorf("applied to a graph that is %s", next)
		}
	}
	if want := map[string]string{wire.Prefix(home) + "kept": "1"}; !maps.Equal(m.Values, want) {
		t.Errorf("left %v, want %v", m.Values, want)
	}
}

func TestRollout(t *testing.T) {
	old := &machine{state: newState("", true)}
	old.run(command{Txn: old.txn(home, put(home, "k", "1"))})
	if len(old.Values) != 0 {
		t.Error("an old member applied a transaction")
	}
	m := newMachine()
	write := func(pair wire.Pair) bool { return m.run(command{Write: &wire.Write{ID: m.id(), Pair: pair}}).Applied }
	before := write(put(home, "k", "1"))
	m.run(command{Enable: true})
	if after, other := write(put(home, "k", "2")), write(wire.Pair{Key: "kv:k"}); !before || after || !other {
		t.Errorf("plain writes: to a graph %t, once transactions are on %t, elsewhere %t", before, after, other)
	}
}

func (m *machine) reload(t interface{ Fatal(...any) }) {
	saved, err := m.Snapshot()
	if err == nil {
		err = m.Restore(io.NopCloser(bytes.NewReader(saved.(image))))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestSnapshotKeepsEverything(t *testing.T) {
	m := newMachine()
	m.run(command{Enable: true})
	m.become(wire.Creating, wire.Live)
	m.run(command{Txn: m.txn("g", put("g", "k", "1"))})
	m.run(command{Allocate: &wire.Allocate{ID: m.id(), Count: 10}})
	want := m.replicated
	m.reload(t)
	if !reflect.DeepEqual(m.replicated, want) {
		t.Errorf("got %+v, want %+v", m.replicated, want)
	}
	if next := m.run(command{Allocate: &wire.Allocate{ID: m.id(), Count: 10}}); next.FirstID != 11 {
		t.Errorf("the next id is %d, want 11", next.FirstID)
	}
}

func TestFetchedChangesAddUpToTheWholeGraph(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMachine()
		m.become(wire.Creating, wire.Live)
		key, graph := rapid.StringMatching(`[a-d]`), rapid.SampledFrom([]string{home, "g"})
		held, since := map[string]string{}, m.Graphs["g"].Rev
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				g := graph.Draw(t, "graph")
				m.run(command{Txn: m.txn(g, put(g, key.Draw(t, "key"), key.Draw(t, "value")))})
			},
			"delete":   func(t *rapid.T) { m.run(command{Txn: m.txn("g", absent("g", key.Draw(t, "key")))}) },
			"recreate": func(*rapid.T) { m.become(wire.Dropping, wire.Dropped, wire.Creating, wire.Live) },
			"restore":  func(t *rapid.T) { m.reload(t) },
			"flood": func(*rapid.T) {
				for range ringSize / 2 {
					m.ring.add(wire.Frame{})
				}
			},
			"fetch": func(t *rapid.T) {
				got := m.fetch(wire.Fetch{Graph: "g", Since: since})
				since = got.Record.Rev
				if got.Full {
					clear(held)
				}
				copyInto(held, got.Pairs)
				whole := map[string]string{}
				copyInto(whole, m.scan(wire.Prefix("g")))
				if !maps.Equal(held, whole) {
					t.Fatalf("a Server would hold %v, and PD has %v", held, whole)
				}
			},
		})
	})
}

func copyInto(values map[string]string, pairs []wire.Pair) {
	for _, pair := range pairs {
		delete(values, pair.Key)
		if pair.Value != nil {
			values[pair.Key] = *pair.Value
		}
	}
}
