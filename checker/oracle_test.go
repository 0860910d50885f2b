package checker

import (
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
)

// The oracle restates each check as its definition reads, by brute force, and
// shares no code with the checker.

const forever = math.MaxInt64

// access is one operation's effect on one key; "" is absent.
type access struct {
	op          *history.Op
	call, ret   int64
	value, from string
	// past says that a read shows a snapshot from before its own call.
	past bool
}

type oracle struct {
	ops  []history.Op
	keys []string
}

func text(v *string) string {
	if v == nil {
		return ""
	}
	return *v
}

func valueIn(items []history.Item, key string) (value string, found bool) {
	for _, it := range items {
		if it.Key == key {
			return text(it.Value), true
		}
	}
	return "", false
}

func item(op *history.Op, key string) (string, bool) { return valueIn(op.Items, key) }

func inBounds(op *history.Op, key string) bool {
	return strings.HasPrefix(key, op.Prefix) && key >= op.Lower && (op.Upper == "" || key < op.Upper)
}

// asks reports whether a scan or a range delete asks for a key.
func asks(op *history.Op, key string) bool {
	return inBounds(op, key) && !slices.ContainsFunc(op.Except, func(p string) bool { return strings.HasPrefix(key, p) })
}

// reaches reports whether a read says what a key holds. A scan that is full says nothing past its last key.
func reaches(op *history.Op, key string) bool {
	_, listed := item(op, key)
	switch {
	case op.Kind == history.Get:
		return op.Key == key
	case op.Kind != history.Scan || !asks(op, key):
		return false
	case listed || op.Limit == 0 || len(op.Items) < op.Limit:
		return true
	}
	last := op.Items[len(op.Items)-1].Key
	return op.Order == history.Ascending && key < last || op.Order == history.Descending && key > last
}

// covers is reaches for what is stored, which a transaction's own write hides.
func covers(op *history.Op, key string) bool {
	_, own := valueIn(op.Own, key)
	return reaches(op, key) && !own
}

func shown(op *history.Op, key string) string {
	if op.Kind == history.Get {
		return text(op.Value)
	}
	value, _ := item(op, key)
	return value
}

// attempts are the writes of a key, failed ones too.
func (o oracle) attempts(key string) (list []access) {
	for i := range o.ops {
		op := &o.ops[i]
		a := access{op: op, call: op.Call, ret: forever, value: text(op.Value), from: text(op.From)}
		if op.Outcome != history.Unknown {
			a.ret = *op.Return
		}
		writes := op.Key == key && op.Kind != history.Get
		switch op.Kind {
		case history.Batch:
			a.value, writes = item(op, key)
		case history.DeleteRange:
			writes = asks(op, key)
		}
		if writes {
			list = append(list, a)
		}
	}
	return list
}

func (o oracle) writes(key string) []access {
	return slices.DeleteFunc(o.attempts(key), func(a access) bool { return a.op.Outcome == history.Fail })
}

func (o oracle) allReads(key string) (list []access) {
	for i := range o.ops {
		if op := &o.ops[i]; op.Outcome == history.OK && covers(op, key) {
			list = append(list, o.dated(access{op: op, call: op.Call, ret: *op.Return, value: shown(op, key)}))
		}
	}
	return list
}

// dated moves a read of a snapshot to the time in which the snapshot was taken.
func (o oracle) dated(r access) access {
	for _, snapshot := range o.ops {
		if snapshot.ID != r.op.AsOf {
			continue
		}
		r.call, r.past = snapshot.Call, snapshot.Call < r.call
		if snapshot.Outcome != history.Unknown {
			r.ret = min(r.ret, *snapshot.Return)
		}
	}
	return r
}

func (o oracle) sources(key string, r access) (list []access) {
	for _, w := range append(o.writes(key), access{call: math.MinInt64, ret: math.MinInt64}) {
		if w.value == r.value && w.call <= r.ret {
			list = append(list, w)
		}
	}
	return list
}

// reads leaves out phantoms.
func (o oracle) reads(key string) []access {
	return slices.DeleteFunc(o.allReads(key), func(r access) bool { return len(o.sources(key, r)) == 0 })
}

func (o oracle) phantom() bool {
	return slices.ContainsFunc(o.keys, func(key string) bool { return len(o.reads(key)) != len(o.allReads(key)) })
}

func bounded(bound int64) func(access) int64 {
	return func(r access) int64 {
		if r.op.Fresh {
			return r.call
		}
		return r.call - bound
	}
}

func fromSince(r access) int64 {
	if r.op.Since == nil || r.op.Fresh {
		return r.call
	}
	if r.op.AsOf != 0 {
		return min(*r.op.Since, r.ret)
	}
	return *r.op.Since
}

// passes tries every order of every key's operations. Reads for which start
// gives forever are left out.
func (o oracle) passes(start func(key string, r access) int64) bool {
	for _, key := range o.keys {
		all := o.writes(key)
		for _, r := range o.reads(key) {
			if r.call = start(key, r); r.call != forever {
				all = append(all, r)
			}
		}
		if !(&orders{all, map[position]bool{}}).exist(position{}) {
			return false
		}
	}
	return true
}

func anyKey(start func(access) int64) func(string, access) int64 {
	return func(_ string, r access) int64 { return start(r) }
}

type position struct {
	done  uint64
	value string
}

type orders struct {
	all  []access
	dead map[position]bool
}

func (s *orders) exist(at position) bool {
	deadline := int64(forever)
	for i, a := range s.all {
		if at.done&(1<<i) == 0 {
			deadline = min(deadline, a.ret)
		}
	}
	if deadline == forever || s.dead[at] {
		return deadline == forever
	}
	for i, a := range s.all {
		if at.done&(1<<i) != 0 || a.call > deadline {
			continue
		}
		read := a.op.Kind == history.Get || a.op.Kind == history.Scan
		if read && a.value != at.value || a.op.Kind == history.CAS && a.from != at.value {
			continue
		}
		if s.exist(position{at.done | 1<<i, a.value}) {
			return true
		}
	}
	s.dead[at] = true
	return false
}

// disturbed reports whether an open, or if asked a catch-up or fresh read, can
// fall on the node between the start of one read and the end of another.
func (o oracle) disturbed(a, b access, refreshes bool) bool {
	for _, op := range o.ops {
		if op.Node != a.op.Node || !op.Opens && (!refreshes || op.Kind != history.CatchUp && !op.Fresh) {
			continue
		}
		if op.Call <= max(a.ret, b.ret) && o.settled(op) >= min(a.call, b.call) {
			return true
		}
	}
	return false
}

func (o oracle) settled(op history.Op) int64 {
	if op.Outcome != history.Unknown {
		return *op.Return
	}
	for _, open := range o.ops[op.ID:] {
		if open.Opens && open.Node == op.Node && open.Outcome != history.Unknown {
			return *open.Return
		}
	}
	return forever
}

// older reports whether r certainly shows an earlier write than s does.
func (o oracle) older(key string, r, s access) bool {
	for _, a := range o.sources(key, r) {
		if slices.ContainsFunc(o.sources(key, s), func(b access) bool { return a.ret >= b.call }) {
			return false
		}
	}
	return true
}

func (o oracle) wentBack(key string, r access) bool {
	return slices.ContainsFunc(o.reads(key), func(s access) bool {
		return !s.past && !r.past && s.op.Node == r.op.Node && s.ret < r.call && !o.disturbed(s, r, false) && o.older(key, r, s)
	})
}

func (o oracle) lost(key string, r access) bool { return r.value == "" && o.wentBack(key, r) }

// vanished reports whether a fresh read misses an acknowledged write that no delete can follow.
func (o oracle) vanished(key string, r access) bool {
	return r.op.Fresh && r.value == "" && slices.ContainsFunc(o.writes(key), func(w access) bool {
		return w.ret < r.call && !slices.ContainsFunc(o.sources(key, r), func(d access) bool { return d.ret >= w.call })
	})
}

// offenders counts, by node, the operations that offend on some key.
func (o oracle) offenders(offends func(key string, r access) bool) map[string]int {
	counts, seen := map[string]int{}, map[int64]bool{}
	for _, key := range o.keys {
		for _, r := range o.reads(key) {
			if !seen[r.op.ID] && offends(key, r) {
				seen[r.op.ID] = true
				counts[r.op.Node]++
			}
		}
	}
	return counts
}

func (o oracle) quietPeriod(key string, a, b access) bool {
	return !o.disturbed(a, b, true) && !slices.ContainsFunc(o.attempts(key), func(w access) bool {
		unknown := w.ret == forever
		for _, r := range o.reads(key) {
			if from := o.sources(key, r); unknown && len(from) == 1 && from[0].op == w.op {
				w.ret = min(w.ret, r.ret)
			}
		}
		return w.call <= max(a.ret, b.ret) && w.ret >= min(a.call, b.call)
	})
}

func (o oracle) disagrees(key string, scan access, selfRefreshing bool) bool {
	gets := slices.DeleteFunc(o.reads(key), func(g access) bool {
		return g.past || scan.past || g.op.Kind != history.Get || g.op.Node != scan.op.Node || g.value == scan.value || !o.quietPeriod(key, g, scan)
	})
	if scan.op.Kind != history.Scan || !selfRefreshing {
		return scan.op.Kind == history.Scan && len(gets) > 0
	}
	return slices.ContainsFunc(gets, func(a access) bool {
		return a.ret < scan.call && slices.ContainsFunc(gets, func(b access) bool {
			return b.call > scan.ret && a.value == b.value && len(o.sources(key, b)) == 1
		})
	})
}

func (o oracle) torn(key string, scan access) bool {
	from := o.sources(key, scan)
	if scan.op.Kind != history.Scan || scan.value == "" || len(from) != 1 || from[0].op.Kind != history.Batch {
		return false
	}
	return slices.ContainsFunc(from[0].op.Items, func(it history.Item) bool {
		other := scan
		other.value, _ = item(scan.op, it.Key)
		return covers(scan.op, it.Key) && len(o.sources(it.Key, other)) > 0 &&
			!slices.ContainsFunc(o.sources(it.Key, other), func(w access) bool { return w.ret >= from[0].call })
	})
}

// unrepeatable reports whether a read differs from the first that its key has of the same snapshot.
func (o oracle) unrepeatable(key string, r access) bool {
	reads := o.reads(key)
	first := slices.IndexFunc(reads, func(other access) bool { return other.op.AsOf == r.op.AsOf })
	return r.op.AsOf != 0 && reads[first].value != r.value
}

// malformed reports whether an answer is wrong whatever the store holds.
func malformed(op *history.Op) bool {
	for _, own := range op.Own {
		_, listed := item(op, own.Key)
		if (listed || reaches(op, own.Key)) && shown(op, own.Key) != text(own.Value) {
			return true
		}
	}
	if op.Kind != history.Scan || op.Order == "" && op.Limit == 0 && op.Lower == "" && op.Upper == "" {
		return false
	}
	for i, it := range op.Items {
		before := op.Items[max(0, i-1)].Key
		if !inBounds(op, it.Key) || op.Order == history.Ascending && before > it.Key || op.Order == history.Descending && before < it.Key {
			return true
		}
	}
	return op.Limit > 0 && len(op.Items) > op.Limit
}
