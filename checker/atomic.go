package checker

import (
	"fmt"
	"slices"
	"sort"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const tornBatch = "torn-batch"

var atomicCheck = check{
	name:           "atomic",
	help:           "no scan shows half of a batch",
	finds:          []findingKind{{tornBatch, "showed half of a batch, at %s"}},
	nothingToJudge: "no scan showed a batch's value and covered another of its keys",
	judge:          (*run).judgeAtomic,
}

// batchIndex looks for scans that show part of a batch.
type batchIndex struct {
	*run
	*checkState
	// origins lists, in order of call, the writes of each value of each key
	// that is in a batch.
	origins map[history.Entry][]origin
	// shown holds the current scan's items, by key; compared, by batch, the
	// last scan that it was compared with, plus one.
	shown    []history.Symbol
	compared []int32
}

// origin is a write, with the last to return among it and those before it.
type origin struct {
	call, latestReturn int64
	op, latest         int32
}

func (c *run) judgeAtomic(t *checkState) {
	if len(c.byPrefix)+len(c.moments) == 0 {
		return
	}
	a := batchIndex{
		run: c, checkState: t, origins: map[history.Entry][]origin{},
		shown: make([]history.Symbol, c.h.Symbols()), compared: make([]int32, c.h.Len()),
	}
	for i := range c.keys {
		a.addOrigins(&c.keys[i])
	}
	for i, v := range c.verbs {
		if v != scans {
			continue
		}
		if c.ctx.Err() != nil {
			t.markInconclusive("checking was interrupted")
			return
		}
		a.judge(a.scanView(i))
	}
	for _, v := range a.momentViews() {
		a.judge(v)
	}
}

func (a *batchIndex) addOrigins(k *key) {
	batched := false
	for _, at := range k.refs {
		batched = batched || a.verbs[at.op] == batches
	}
	if !batched || k.appended {
		return
	}
	a.origins[history.Entry{Key: k.name, Value: a.initial}] = []origin{{register.BeforeAll, register.BeforeAll, -1, -1}}
	for _, at := range k.refs {
		if !a.verbs[at.op].writes() {
			continue
		}
		if w, possible := a.write(at); possible {
			entry := history.Entry{Key: k.name, Value: at.value}
			list, o := a.origins[entry], origin{w.Call, w.Return, w.Op, w.Op}
			if n := len(list) - 1; n >= 0 && list[n].latestReturn > w.Return {
				o.latestReturn, o.latest = list[n].latestReturn, list[n].latest
			}
			a.origins[entry] = append(list, o)
		}
	}
}

// possible returns the writes that a scan returning at t can have shown as e.
func (a *batchIndex) possible(e history.Entry, t int64) []origin {
	list := a.origins[e]
	return list[:sort.Search(len(list), func(i int) bool { return list[i].call > t })]
}

// view is what one scan showed, or the gets of one moment together.
type view struct {
	items []history.Entry
	// first is its first read, and end the latest time at which it can have been taken.
	first int32
	end   int64
	// readOf returns the read that covers a key, or -1.
	readOf func(name history.Symbol) int32
}

func (a *batchIndex) scanView(scan int) view {
	v, covers := view{items: a.h.Entries(scan), first: int32(scan)}, a.h.Coverage(scan)
	if covers.Except != nil || a.h.Own(scan) != nil {
		v.items = slices.DeleteFunc(slices.Clone(v.items), func(e history.Entry) bool { return !a.readsStore(scan, e.Key) })
	}
	v.end = a.read(ref{op: v.first}).Return
	v.readOf = func(name history.Symbol) int32 {
		if a.shown[name] != history.Null && a.h.Bounds(scan).Has(a.h.Text(name)) || covers.Has(a.h.Text(name)) && !a.owns(scan, name) {
			return v.first
		}
		return -1
	}
	return v
}

// momentViews returns a view for each moment at which gets read, with the first get of each key.
func (a *batchIndex) momentViews() (views []view) {
	place, reads := map[int32]int{}, map[[2]int32]int32{}
	for _, op := range sortedKeys(a.moments) {
		row, m := a.h.Row(int(op)), a.moments[op]
		if a.verbs[op] != gets || row.HasMembers() {
			continue
		}
		if _, found := place[m.op]; !found {
			place[m.op] = len(views)
			views = append(views, view{first: op, end: m.to, readOf: func(name history.Symbol) int32 {
				return reads[[2]int32{m.op, int32(name)}] - 1
			}})
		}
		if v, at := &views[place[m.op]], [2]int32{m.op, int32(row.Key)}; reads[at] == 0 {
			v.items, reads[at] = append(v.items, history.Entry{Key: row.Key, Value: row.Value}), op+1
		}
	}
	return views
}

func (a *batchIndex) judge(v view) {
	for _, e := range v.items {
		a.shown[e.Key] = e.Value
	}
	for _, e := range v.items {
		from := a.possible(e, v.end)
		if e.Value == history.Null || len(from) != 1 {
			continue
		}
		if batch := from[0].op; batch >= 0 && a.verbs[batch] == batches && a.compared[batch] != v.first+1 {
			a.compared[batch] = v.first + 1
			a.compare(v, from[0], e)
		}
	}
	for _, e := range v.items {
		a.shown[e.Key] = history.Null
	}
}

// compare goes over the other keys of a batch, one of whose values a view shows.
func (a *batchIndex) compare(v view, batch origin, shown history.Entry) {
	for _, e := range a.h.Entries(int(batch.op)) {
		read := v.readOf(e.Key)
		if e.Key == shown.Key || read < 0 {
			continue
		}
		a.judged.add(read)
		old := history.Entry{Key: e.Key, Value: a.shown[e.Key]}
		if old == e {
			continue
		}
		from := a.possible(old, v.end)
		if len(from) == 0 || from[len(from)-1].latestReturn >= batch.call {
			continue
		}
		node, what := a.nodeOf(a.h.Row(int(read))), "a scan"
		if a.verbs[read] == gets {
			what = "one view"
		}
		if g := a.report(a.checkState, tornBatch, read, ""); g.newWorst(0) {
			g.example = example{
				keys: []history.Symbol{e.Key, shown.Key},
				lines: []line{
					{op: from[len(from)-1].latest}, {op: batch.op}, {op: v.readOf(shown.Key)}, {read, "expected " + a.item(e, "absent")},
				},
				message: fmt.Sprintf("%s on %s shows %s from a batch, beside %s from before that batch",
					what, a.nodes[node].label(), a.item(shown, "absent"), a.item(old, "absent")),
			}
		}
		return
	}
}
