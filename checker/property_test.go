package checker

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestMain(m *testing.M) {
	// A default, which the command line overrides.
	_ = flag.Set("rapid.checks", "500")
	os.Exit(m.Run())
}

// maker draws histories whose times collide often.
type maker struct {
	*rand.Rand
	ops     []history.Op
	keys    []string
	written map[string][]*string
	repeats bool
	// shapes says that reads may have bounds, limits and writes of their own.
	shapes    bool
	snapshots []int64
}

func newMaker(t *rapid.T) *maker {
	m := &maker{Rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream"))), written: map[string][]*string{}}
	m.keys, m.repeats, m.shapes = []string{"x", "xy", "z"}[:1+m.IntN(3)], m.IntN(4) == 0, m.IntN(2) == 0
	return m
}

func pick[T any](m *maker, list ...T) T { return list[m.IntN(len(list))] }

func (m *maker) write(key string) *string {
	v := fmt.Sprint(len(m.ops))
	if m.repeats {
		v = pick(m, "1", "2", "3")
	}
	m.written[key] = append(m.written[key], &v)
	return &v
}

// guess favours the last few values written.
func (m *maker) guess(key string) *string {
	list := append([]*string{nil}, m.written[key]...)
	if m.IntN(8) == 0 {
		return nil
	}
	return list[max(0, len(list)-1-pick(m, 0, 0, 0, 1, 1, 2, 3))]
}

func (m *maker) add(kind history.Kind, call int64) {
	op := history.Op{ID: int64(len(m.ops) + 1), Kind: kind, Node: pick(m, "p", "p", "a"), Call: call, Key: pick(m, m.keys...)}
	op.Return = new(call + pick[int64](m, 0, 0, 1, 1, 2, 3, 9))
	op.Outcome = pick(m, history.OK, history.OK, history.OK, history.OK, history.OK, history.Unknown, history.Fail)
	switch kind {
	case history.Get, history.Scan:
		m.read(&op)
	case history.CAS:
		op.From = m.guess(op.Key)
		fallthrough
	case history.Put, history.Create:
		op.Value = m.write(op.Key)
	case history.Batch:
		op.Key = ""
		for _, key := range m.keys {
			op.Items = append(op.Items, history.Item{Key: key})
			if m.IntN(5) > 0 {
				op.Items[len(op.Items)-1].Value = m.write(key)
			}
		}
	case history.DeleteRange:
		op.Key, op.Lower, op.Upper, op.Except = "", pick(m, "a", "x", "xy"), pick(m, "y", "z", "zz"), pick(m, nil, nil, []string{"xy"})
	case "snapshot":
		op.Key, m.snapshots = "", append(m.snapshots, op.ID)
	case history.CatchUp, "reopen":
		op.Key, op.Opens = "", kind == "reopen"
	}
	m.ops = append(m.ops, op)
}

func (m *maker) read(op *history.Op) {
	op.Node, op.Outcome, op.Fresh = pick(m, "p", "a", "a", "b"), history.OK, m.IntN(16) == 0
	if m.IntN(2) == 0 {
		op.Since = new(m.Int64N(op.Call + 1))
	}
	if m.snapshots != nil && m.IntN(2) == 0 {
		op.AsOf = pick(m, m.snapshots...)
	}
	if m.shapes && m.IntN(4) == 0 {
		op.Own = []history.Item{{Key: pick(m, m.keys...), Value: pick(m, nil, new("own"))}}
	}
	if op.Kind == history.Scan {
		op.Key, op.Prefix, op.Except = "", pick(m, "", "", "x", "xy"), pick(m, nil, nil, nil, []string{"xy"})
	}
	if op.Kind == history.Scan && m.shapes {
		op.Lower, op.Upper, op.Limit = pick(m, "", "", "x", "xy"), pick(m, "", "", "y", "z"), pick(m, 0, 0, 1, 2)
		op.Order = pick(m, history.Ascending, history.Descending, history.AnyOrder)
	}
	m.answer(op, m.guess)
}

// answer gives a read a well-formed answer, from what is stored.
func (m *maker) answer(op *history.Op, stored func(key string) *string) {
	valueOf := func(key string) *string {
		if op.Own != nil && op.Own[0].Key == key {
			return op.Own[0].Value
		}
		return stored(key)
	}
	if op.Kind == history.Get {
		op.Value = valueOf(op.Key)
		return
	}
	keys := slices.Clone(m.keys)
	if op.Order == history.Descending || op.Order == history.AnyOrder && m.IntN(2) == 0 {
		slices.Reverse(keys)
	}
	op.Items = nil
	for _, key := range keys {
		if v := valueOf(key); v != nil && asks(op, key) && (op.Limit == 0 || len(op.Items) < op.Limit) {
			op.Items = append(op.Items, history.Item{Key: key, Value: v})
		}
	}
}

func (m *maker) history(kinds ...history.Kind) oracle {
	call := int64(0)
	for range 2 + m.IntN(13) {
		call += pick[int64](m, 0, 1, 2, 4)
		m.add(pick(m, kinds...), call)
	}
	return oracle{m.ops, m.keys}
}

func (m *maker) anyHistory() oracle {
	kinds := []history.Kind{history.Put, history.Put, history.Get, history.Get, history.Get, history.Scan}
	for _, extra := range []history.Kind{history.Delete, history.DeleteRange, history.Batch, history.CAS, history.CatchUp, "reopen", "snapshot"} {
		if m.IntN(3) == 0 {
			kinds = append(kinds, extra)
		}
	}
	return m.history(kinds...)
}

func encode(head *history.Header, ops []history.Op) string {
	var text strings.Builder
	out := json.NewEncoder(&text)
	_ = out.Encode(cmp.Or(head, &history.Header{Format: 2}))
	for _, op := range ops {
		_ = out.Encode(op)
	}
	return text.String()
}

func checkOps(t *rapid.T, text string, engine Engine, checks ...string) Result {
	t.Logf("%s %v\n%s", engine, checks, text)
	r := Check(context.Background(), mustRead(t, text), Options{Checks: mustParse(t, checks...), Engine: engine})
	if reasons := fmt.Sprint(r.Reasons); strings.Contains(reasons, "bug") || strings.Contains(reasons, "budget") || r.StalenessAtLeast {
		t.Fatalf("no answer: %s", reasons)
	}
	return r
}

func counts(r Result, kind string) map[string]int {
	byNode := map[string]int{}
	for _, f := range r.Findings {
		if f.Kind == kind {
			byNode[f.Node] += f.Count
		}
	}
	return byNode
}

func expectCounts(t *rapid.T, r Result, kind string, want map[string]int) {
	if got := counts(r, kind); !maps.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v\n%+v", kind, got, want, r.Findings)
	}
}

func expectPass(t *rapid.T, r Result, kind string, want bool) {
	if got := len(counts(r, kind)) == 0; got != want {
		t.Fatalf("free of %s: %v, want %v\n%+v", kind, got, want, r.Findings)
	}
}

func TestBoundIsExact(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		o := m.anyHistory()
		r := checkOps(t, encode(nil, o.ops), pick(m, Auto, Auto, Porcupine), "staleness=0s")
		expectPass(t, r, phantomRead, !o.phantom())
		if r.StalenessNS == nil {
			if !o.phantom() && o.passes(anyKey(bounded(1000))) {
				t.Fatalf("a bound would do")
			}
			return
		}
		b := *r.StalenessNS
		if o.phantom() || !o.passes(anyKey(bounded(b))) || b > 0 && o.passes(anyKey(bounded(b-1))) {
			t.Fatalf("%d is not the bound", b)
		}
		worst := int64(0)
		for _, n := range r.Staleness {
			worst = max(worst, *n.StalenessNS)
		}
		if worst != b && !slices.ContainsFunc(o.ops, func(op history.Op) bool { return op.Kind == history.CAS }) {
			t.Fatalf("the worst node has %d of %d", worst, b)
		}
	})
}

func TestStalenessMatchesOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		o, allowance, start := m.anyHistory(), "catch-up", fromSince
		if bound := m.Int64N(8) - 3; bound >= 0 {
			allowance, start = fmt.Sprint(bound, "ns"), bounded(bound)
		}
		r := checkOps(t, encode(nil, o.ops), pick(m, Auto, Auto, Porcupine), "staleness="+allowance, "linearizable")
		expectPass(t, r, staleRead, o.passes(anyKey(start)))
		expectPass(t, r, notLinearizable, !o.phantom() && o.passes(anyKey(bounded(0))))
		for _, f := range r.Findings {
			alone := oracle{keys: []string{f.Key}}
			for _, id := range f.Ops {
				op := o.ops[id-1]
				alone.ops = append(alone.ops, op)
			}
			if f.Kind == staleRead && (alone.phantom() || alone.passes(anyKey(start))) {
				t.Fatalf("the witness proves nothing: %+v", f)
			}
		}
	})
}

// A node with a read that no order of the writes allows is always named.
func TestNoNodeIsHidden(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		o := m.history(history.Put, history.Put, pick(m, history.Delete, history.DeleteRange), history.Get, history.Get, history.Get, history.Scan)
		found := counts(checkOps(t, encode(nil, o.ops), pick(m, Auto, Porcupine), "staleness=catch-up"), staleRead)
		for node, n := range o.offenders(func(key string, r access) bool {
			return !o.passes(func(k string, other access) int64 {
				if k == key && other.op == r.op {
					return fromSince(r)
				}
				return forever
			})
		}) {
			if found[node] < n {
				t.Fatalf("%s has %d stale reads, but the findings are %v", node, n, found)
			}
		}
	})
}

// With staleness off, a fresh read must also find what was written and never served.
func TestFreshAbsencesMatchOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		o := m.history(history.Put, history.Put, history.Delete, history.Get, history.Get, history.Scan)
		for i := range o.ops {
			o.ops[i].Fresh = (o.ops[i].Kind == history.Get || o.ops[i].Kind == history.Scan) && m.IntN(2) == 0
		}
		want := o.offenders(func(key string, r access) bool { return o.lost(key, r) || o.vanished(key, r) })
		expectCounts(t, checkOps(t, encode(nil, o.ops), Auto, "lost-reads"), lostRead, want)
	})
}

func TestLinearizableCreatesMatchOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		o := m.history(history.Create, history.Delete, history.Delete, history.Put, history.Get)
		r := checkOps(t, encode(nil, o.ops), pick(m, Auto, Porcupine), "linearizable")
		for i := range o.ops {
			if o.ops[i].Kind == history.Create {
				o.ops[i].Kind = history.CAS // from absent
			}
		}
		expectPass(t, r, notLinearizable, !o.phantom() && o.passes(anyKey(bounded(0))))
	})
}

// A suspension that falls between two instants changes no finding and no figure.
func TestSuspensionChangesNothing(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		ops := m.anyHistory().ops
		checks := []string{"staleness=3ns", "lost-reads", "monotonic", "views-agree", "atomic", "linearizable", "latency={max: 5ns}"}
		want := checkOps(t, encode(nil, ops), Auto, checks...)
		from := m.Int64N(ops[len(ops)-1].Call + 1)
		for i := range ops {
			for _, at := range []*int64{&ops[i].Call, ops[i].Return, ops[i].Since} {
				if at != nil && *at > from {
					*at += 1000
				}
			}
		}
		mark := history.Op{ID: 99, Kind: history.Suspended, Call: from, Return: new(from + 1000), Outcome: history.OK}
		got := checkOps(t, encode(nil, append(ops, mark)), Auto, checks...)
		for _, kind := range FindingKinds() {
			expectCounts(t, got, kind, counts(want, kind))
		}
		if !reflect.DeepEqual(got.StalenessNS, want.StalenessNS) || !reflect.DeepEqual(got.Latency, want.Latency) || got.SuspendedNS != 1000 {
			t.Fatalf("got\n%+v\nwant\n%+v", got, want)
		}
	})
}

func TestLostReadsMatchOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		o := m.anyHistory()
		r := checkOps(t, encode(nil, o.ops), pick(m, Auto, Porcupine), "lost-reads", "staleness=catch-up")
		expectCounts(t, r, lostRead, o.offenders(o.lost))
		expectPass(t, r, staleRead, o.passes(func(key string, r access) int64 {
			if o.lost(key, r) {
				return forever
			}
			return fromSince(r)
		}))
	})
}

// The check may know more than the oracle's pairs of reads, from a third. But
// what it reports must be impossible for a node that only ever moves forward.
func TestMonotonicMatchesOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		o := newMaker(t).anyHistory()
		found := counts(checkOps(t, encode(nil, o.ops), Auto, "monotonic"), backwardRead)
		for node, n := range o.offenders(o.wentBack) {
			if found[node] < n {
				t.Fatalf("%s went back %d times, but the findings are %v", node, n, found)
			}
		}
		if len(found) > 0 && o.passes(anyKey(bounded(0))) {
			t.Fatalf("%v in a linearizable history", found)
		}
	})
}

func TestLaggingNodesRaiseNoAlarm(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		head := &history.Header{Format: 2, Nodes: []history.Node{{Name: "a", SelfRefreshing: true}, {Name: "b"}}}
		r := checkOps(t, encode(head, m.simulate()), Auto, "staleness=catch-up", "lost-reads", "monotonic", "views-agree", "atomic")
		if len(r.Findings) > 0 {
			t.Fatalf("%+v", r.Findings)
		}
	})
}

// simulate runs a correct primary, with node a following at its own pace and b
// only when it catches up. Each operation's interval is widened at random.
func (m *maker) simulate() []history.Op {
	states, at, since := []map[string]*string{{}}, map[string]int{}, map[string]int64{}
	type snapshot struct {
		node  string
		state map[string]*string
		since int64
	}
	snapshots := map[int64]snapshot{}
	kinds := []history.Kind{
		history.Put, history.Put, history.Delete, history.DeleteRange, history.Batch, history.Batch, history.CatchUp, "snapshot",
		history.Get, history.Get, history.Get, history.Get, history.Scan, history.Scan, history.Scan,
	}
	for step := range int64(60) {
		now := 10 + 4*step
		m.add(pick(m, kinds...), now)
		op := &m.ops[len(m.ops)-1]
		op.Call -= pick[int64](m, 0, 0, 1, 7)
		at["a"], at["p"] = min(at["a"]+m.IntN(2), len(states)-1), len(states)-1
		switch view := states[at[op.Node]]; {
		case op.Kind == history.Get || op.Kind == history.Scan:
			op.Fresh, op.Since = false, new(since[op.Node])
			if s, found := snapshots[op.AsOf]; found {
				op.Node, view, op.Since = s.node, s.state, &s.since
			}
			m.answer(op, func(key string) *string { return view[key] })
		case op.Kind == "snapshot":
			snapshots[op.ID] = snapshot{op.Node, view, since[op.Node]}
		case op.Kind == history.CatchUp:
			op.Node, at["b"] = "b", len(states)-1
			if op.Outcome == history.OK {
				since["b"] = op.Call
			}
		case op.Outcome == history.OK || op.Outcome == history.Unknown && m.IntN(2) == 0:
			next := maps.Clone(states[len(states)-1])
			for _, it := range append(op.Items, history.Item{Key: op.Key, Value: op.Value}) {
				next[it.Key] = it.Value
			}
			maps.DeleteFunc(next, func(key string, _ *string) bool { return key == "" || op.Kind == history.DeleteRange && asks(op, key) })
			states = append(states, next)
		}
	}
	return m.ops
}

func TestViewsAgreeMatchesOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		kinds := slices.Repeat([]history.Kind{history.Get, history.Get, history.Scan}, 4)
		m.add(history.Batch, -30)
		m.add(history.Put, -20)
		o := m.history(append(kinds, pick(m, history.Put, history.Delete, history.DeleteRange, history.CatchUp, "reopen", "snapshot"))...)
		head, self := &history.Header{Format: 2}, m.IntN(2) == 0
		for _, name := range []string{"p", "a", "b"} {
			head.Nodes = append(head.Nodes, history.Node{Name: name, SelfRefreshing: self})
		}
		want := o.offenders(func(key string, r access) bool { return o.disagrees(key, r, self) })
		expectCounts(t, checkOps(t, encode(head, o.ops), Auto, "views-agree"), viewsDisagree, want)
	})
}

func TestAtomicMatchesOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		o := newMaker(t).history(history.Batch, history.Batch, history.Put, history.Delete, history.DeleteRange, "snapshot", history.Scan, history.Scan, history.Scan)
		expectCounts(t, checkOps(t, encode(nil, o.ops), Auto, "atomic"), tornBatch, o.offenders(o.torn))
	})
}

func TestUnrepeatableReadsMatchOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		o := newMaker(t).history(history.Put, history.DeleteRange, "snapshot", history.Get, history.Get, history.Scan)
		expectCounts(t, checkOps(t, encode(nil, o.ops), Auto), unrepeatableRead, o.offenders(o.unrepeatable))
	})
}

func TestMalformedReadsMatchOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		m.shapes = true
		ops, want := m.history(history.Put, history.Get, history.Scan, history.Scan).ops, map[string]int{}
		for i := range ops {
			op := &ops[i]
			if op.Kind == history.Put {
				continue
			}
			// Each of these asks for something else than the answer was made for.
			switch m.IntN(8) {
			case 0:
				op.Own = []history.Item{{Key: pick(m, m.keys...), Value: pick(m, nil, new("own"))}}
			case 1:
				slices.Reverse(op.Items)
			case 2:
				op.Limit = min(op.Limit, 1)
			case 3:
				op.Upper = min(op.Upper, "xz")
			}
			if malformed(op) {
				want[op.Node]++
			}
		}
		expectCounts(t, checkOps(t, encode(nil, ops), Auto), malformedRead, want)
	})
}

func TestDuplicateCreateMatchesOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		o := newMaker(t).history(history.Create, history.Delete)
		r := checkOps(t, encode(nil, o.ops), Auto, "lost-updates")
		for i := range o.ops {
			if o.ops[i].Kind == history.Create {
				o.ops[i].Kind = history.CAS // from absent
			}
		}
		expectPass(t, r, duplicateCreate, o.passes(anyKey(fromSince)))
	})
}

func TestLostUpdatesMatchOracle(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		m.keys, m.shapes = m.keys[:1], false
		ops := m.history(history.Put, history.Put, history.Delete, history.Get, history.Get, history.Get).ops
		want := map[string]int{}
		for i := range ops {
			op := &ops[i]
			switch op.Kind {
			case history.Put:
				op.Kind = history.Append
			case history.Get:
				op.Value, op.Fresh, op.Members = nil, false, []string{}
			}
			for _, a := range ops[:i] {
				if op.Kind == history.Get && a.Kind == history.Append && a.Outcome != history.Fail && m.IntN(5) > 0 {
					op.Members = append(op.Members, *a.Value)
				}
			}
		}
		writes := oracle{ops: ops}.writes("x")
		for i := range ops {
			if op := &ops[i]; op.Kind == history.Get && slices.ContainsFunc(writes, func(a access) bool {
				return a.value != "" && a.ret < fromSince(access{op: op, call: op.Call}) && !slices.Contains(op.Members, a.value) &&
					!slices.ContainsFunc(writes, func(d access) bool { return d.value == "" && d.ret >= a.call && d.call <= *op.Return })
			}) {
				want[op.Node]++
			}
		}
		expectCounts(t, checkOps(t, encode(nil, ops), Auto, "lost-updates"), lostUpdate, want)
	})
}

// Long runs of scans are folded, and gets never are. On one key the two must be
// judged alike.
func TestFoldedScansMatchGets(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		m.keys, m.shapes = m.keys[:1], false
		var scans, gets []history.Op
		for step := range int64(150) {
			op := history.Op{Node: "a", Kind: history.Scan, Call: 3 * step, Return: new(3*step + 1), Outcome: history.OK, Since: new(step / 10 * 30)}
			if m.IntN(25) == 0 {
				m.add(pick(m, history.Put, history.Put, history.Delete, history.Get), op.Call)
				op = m.ops[len(m.ops)-1]
				*op.Return += pick[int64](m, 0, 0, 40)
			}
			op.ID = step + 1
			scans = append(scans, op)
			if op.Kind == history.Scan {
				op.Kind, op.Key = history.Get, "x"
			}
			gets = append(gets, op)
		}
		checks := []string{pick(m, "staleness=catch-up", "staleness=20ns"), pick(m, "lost-reads", "monotonic", "lost-reads=false")}
		folded, plain := checkOps(t, encode(nil, scans), Auto, checks...), checkOps(t, encode(nil, gets), Auto, checks...)
		if !reflect.DeepEqual(folded.StalenessNS, plain.StalenessNS) || folded.Verdict != plain.Verdict && plain.Verdict != Inconclusive {
			t.Fatalf("folded:\n%+v\nplain:\n%+v", folded, plain)
		}
		if !slices.ContainsFunc(append(folded.Findings, plain.Findings...), func(f Finding) bool { return f.CountAtLeast }) {
			for _, kind := range FindingKinds() {
				expectCounts(t, folded, kind, counts(plain, kind))
			}
		}
	})
}

func TestOrderOfLinesDoesNotMatter(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		ops := m.anyHistory().ops
		want := checkOps(t, encode(nil, ops), Auto, everyCheck...)
		m.Shuffle(len(ops), func(i, j int) { ops[i], ops[j] = ops[j], ops[i] })
		if got := checkOps(t, encode(nil, ops), Auto, everyCheck...); !reflect.DeepEqual(got, want) {
			t.Fatalf("got\n%+v\nwant\n%+v", got, want)
		}
	})
}
