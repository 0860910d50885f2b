package checker

import (
	"fmt"
	"sort"
	"strings"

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
	if len(c.byPrefix) == 0 {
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
		a.judge(i)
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

func (a *batchIndex) judge(scan int) {
	items := a.h.Entries(scan)
	_, except := a.h.Range(scan)
	for _, e := range items {
		a.shown[e.Key] = e.Value
	}
	for _, e := range items {
		from := a.possible(e, a.ran(a.h.Row(scan).Return))
		if e.Value == history.Null || len(from) != 1 || excepted(a.h.Text(e.Key), except) {
			continue
		}
		if batch := from[0].op; batch >= 0 && a.verbs[batch] == batches && a.compared[batch] != int32(scan)+1 {
			a.compared[batch] = int32(scan) + 1
			a.compare(scan, from[0], e)
		}
	}
	for _, e := range items {
		a.shown[e.Key] = history.Null
	}
}

// compare goes over the other keys of a batch, one of whose values a scan shows.
func (a *batchIndex) compare(scan int, batch origin, shown history.Entry) {
	row := a.h.Row(scan)
	prefix, except := a.h.Range(scan)
	for _, e := range a.h.Entries(int(batch.op)) {
		if name := a.h.Text(e.Key); e.Key == shown.Key || !strings.HasPrefix(name, prefix) || excepted(name, except) {
			continue
		}
		a.judged.add(int32(scan))
		old := history.Entry{Key: e.Key, Value: a.shown[e.Key]}
		if old == e {
			continue
		}
		from := a.possible(old, a.ran(row.Return))
		if len(from) == 0 || from[len(from)-1].latestReturn >= batch.call {
			continue
		}
		g := a.violation(a.checkState, tornBatch, a.nodeOf(row))
		if g.ops.add(int32(scan)); g.newWorst(0) {
			g.example = example{
				keys:  []history.Symbol{e.Key, shown.Key},
				lines: []line{{op: from[len(from)-1].latest}, {op: batch.op}, {int32(scan), "expected " + a.item(e, "absent")}},
				message: fmt.Sprintf("a scan on %s shows %s from a batch, beside %s from before that batch",
					a.nodes[a.nodeOf(row)].label(), a.item(shown, "absent"), a.item(old, "absent")),
			}
		}
		return
	}
}
