package checker

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const malformedRead = "malformed-read"

var malformedCheck = check{
	name:           malformedRead,
	help:           "an answer keeps to its bounds, limit and order, and shows its transaction's writes",
	finds:          []findingKind{{malformedRead, "gave a malformed answer, at %s"}},
	always:         true,
	unlistedIfIdle: true,
	judge:          (*run).judgeForms,
}

// flaw is what is wrong with one answer, whatever the store holds.
type flaw struct {
	// summary is a few words, which also tell findings apart.
	summary string
	detail  string
	keys    []history.Symbol
	// proof has the other operations that show it.
	proof []line
}

func (c *run) judgeForms(t *checkState) {
	for i, v := range c.verbs {
		row := c.h.Row(i)
		var found *flaw
		if v == scans && c.promisesForm(i) {
			t.judged.add(int32(i))
			found = c.scanFlaw(i)
		} else if v == gets && row.HasMembers() && (c.extended[row.Key] || c.namesCauses()) {
			t.judged.add(int32(i))
			found = c.membersFlaw(i)
		}
		if found == nil && c.h.Own(i) != nil && row.Outcome() == history.OK {
			t.judged.add(int32(i))
			found = c.ownFlaw(i)
		}
		if found == nil {
			continue
		}
		node := c.nodeOf(row)
		if g := c.report(t, malformedRead, int32(i), found.summary); g.newWorst(0) {
			g.example = example{
				keys: found.keys, lines: append(found.proof, line{int32(i), found.summary}),
				message: fmt.Sprintf("a %s on %s %s", c.h.Kind(i), c.nodes[node].label(), found.detail),
			}
		}
	}
}

// promisesForm is false for a scan of format 1, which may list any keys in any way.
func (ix *index) promisesForm(scan int) bool {
	order, limit := ix.h.Listing(scan)
	bounds := ix.h.Bounds(scan)
	return order != "" || limit > 0 || bounds.Lower != "" || bounds.Upper != ""
}

func (ix *index) scanFlaw(scan int) *flaw {
	items, bounds := ix.h.Entries(scan), ix.h.Bounds(scan)
	order, limit := ix.h.Listing(scan)
	if twice := ix.h.Repeated(scan); twice != history.Null && order != "" {
		return &flaw{summary: "a key twice", detail: "listed " + ix.word(twice) + " twice", keys: []history.Symbol{twice}}
	}
	bounds.Except = nil // a scan may list such keys; they are only not judged
	for i, e := range items {
		switch name := ix.h.Text(e.Key); {
		case !bounds.Has(name):
			return &flaw{summary: "out of bounds", detail: "listed " + ix.word(e.Key) + ", which is outside its bounds", keys: []history.Symbol{e.Key}}
		case i > 0 && !order.Allows(ix.h.Text(items[i-1].Key), name):
			detail := fmt.Sprintf("listed %s after %s, which is not in %s order", ix.word(e.Key), ix.word(items[i-1].Key), order)
			return &flaw{summary: "out of order", detail: detail, keys: []history.Symbol{items[i-1].Key, e.Key}}
		case i == limit && limit > 0:
			detail := fmt.Sprintf("listed %d keys, with a limit of %d", len(items), limit)
			return &flaw{summary: "over its limit", detail: detail, keys: []history.Symbol{e.Key}}
		}
	}
	return nil
}

// membersFlaw requires each member once for each write of it. If appends extend the key, it also requires an order that the writes allow.
func (ix *index) membersFlaw(get int) *flaw {
	name := ix.h.Row(get).Key
	latest, seen := register.Initial, map[history.Symbol]bool{}
	for _, e := range ix.h.Entries(get) {
		w, single := ix.onlyWrite(ix.member(name, e.Value))
		switch {
		case !single:
		case seen[e.Value]:
			detail := fmt.Sprintf("listed %s twice in %s, though it was written once", ix.word(e.Value), ix.word(name))
			return &flaw{"a member twice", detail, []history.Symbol{name}, []line{{op: w.Op}}}
		case w.Return < latest.Call && ix.extended[name]:
			detail := fmt.Sprintf("listed %s after %s in %s, though it was written before",
				ix.word(e.Value), ix.word(history.Symbol(latest.Value)), ix.word(name))
			return &flaw{"members out of order", detail, []history.Symbol{name}, []line{{op: w.Op}, {op: latest.Op}}}
		case w.Call > latest.Call:
			latest = w
		}
		seen[e.Value] = true
	}
	return nil
}

// onlyWrite returns the write of a member, if there is just one.
func (ix *index) onlyWrite(member *key) (register.Write, bool) {
	if member.written != 1 {
		return register.Write{}, false
	}
	return ix.write(member.refs[slices.IndexFunc(member.refs, func(at ref) bool { return ix.verbs[at.op].writes() })])
}

func (ix *index) ownFlaw(read int) *flaw {
	row, covers := ix.h.Row(read), ix.h.Coverage(read)
	shown := map[history.Symbol]history.Symbol{}
	switch ix.h.Kind(read) {
	case history.Get:
		shown[row.Key], covers.Except = row.Value, []string{""}
	case history.Scan:
		for _, e := range ix.h.Entries(read) {
			shown[e.Key] = e.Value
		}
	default:
		return nil
	}
	for _, own := range ix.h.Own(read) {
		if value, listed := shown[own.Key]; value != own.Value && (listed || covers.Has(ix.h.Text(own.Key))) {
			detail := fmt.Sprintf("read %s as %s, though its own transaction had made it %s", ix.word(own.Key), ix.word(value), ix.word(own.Value))
			return &flaw{summary: "expected its own write", detail: detail, keys: []history.Symbol{own.Key}}
		}
	}
	return nil
}
