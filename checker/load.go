package checker

import (
	"cmp"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// exists is the value of a key that is appended to, while it is not absent.
const exists register.Value = 1

// load fills into with one key's operations.
func (ix *index) load(k *key, into *register.Key) {
	into.Reset(int(k.written), int(k.size-k.written))
	into.Writes[0] = ix.startOf(k)
	last := int32(-1)
	for i, at := range k.refs {
		if i%prefetchRows == 0 {
			ix.prefetch(k.refs[i:min(i+prefetchRows, len(k.refs))])
		}
		if at.op == last {
			continue // a member that one read lists twice
		}
		last = at.op
		if !ix.verbs[at.op].writes() {
			if r, ok := ix.readOf(k, at); ok {
				into.Reads = append(into.Reads, r)
			}
		} else if w, ok := ix.write(at); ok {
			into.Writes = append(into.Writes, w)
		}
	}
	if k.appended {
		toExistence(into.Writes)
		into.Writes = mergeUnlessDeleted(into.Writes)
	} else if k.member != history.Null {
		ix.addRemovals(k, into)
	}
	named := len(into.Reads)
	ix.addAbsences(k, into)
	if len(into.Reads) > named || len(ix.moments) > 0 {
		slices.SortFunc(into.Reads, func(a, b register.Read) int { return cmp.Or(cmp.Compare(a.Call, b.Call), cmp.Compare(a.Op, b.Op)) })
	}
}

const prefetchRows = 128

// prefetch loads rows into the CPU's cache. One key's rows lie far apart, and in a loop this
// short their cache misses overlap.
func (ix *index) prefetch(refs []ref) {
	for _, at := range refs {
		r := ix.row(at.op)
		ix.prefetched += r.Call + int64(r.Node) + int64(len(r.Outcome())) + int64(ix.verbs[at.op])
	}
}

func (ix *index) readOf(k *key, at ref) (register.Read, bool) {
	r := ix.read(at)
	if k.member == history.Null && ix.row(at.op).HasMembers() {
		// No members may mean an empty key or an absent one.
		r.Value = exists
		return r, k.appended && len(ix.h.Entries(int(at.op))) > 0
	}
	if k.appended && r.Value != register.Absent {
		r.Value = exists
	}
	return r, true
}

// toExistence keeps, of the writes to a key that is appended to, only whether they leave it absent.
func toExistence(writes []register.Write) {
	for i := range writes {
		writes[i].CAS, writes[i].Value = false, min(writes[i].Value, exists)
	}
}

// mergeUnlessDeleted makes one write of those to a key's existence, if none is a delete.
func mergeUnlessDeleted(writes []register.Write) []register.Write {
	if len(writes) == 1 || slices.ContainsFunc(writes[1:], func(w register.Write) bool { return w.Value == register.Absent }) {
		return writes
	}
	first := slices.MinFunc(writes[1:], func(a, b register.Write) int { return cmp.Compare(a.Return, b.Return) })
	first.Call = writes[1].Call
	return append(writes[:1], first)
}

// addRemovals adds the writes of a whole key that can remove one of its members.
func (ix *index) addRemovals(k *key, into *register.Key) {
	if len(into.Writes) == 1 {
		return
	}
	adds := into.Writes[1:]
	for i := range adds {
		adds[i].CAS = false
	}
	for _, w := range ix.removals(k.name) {
		if w.Return >= adds[0].Call && !slices.ContainsFunc(adds, func(add register.Write) bool { return add.Op == w.Op }) {
			into.Writes = append(into.Writes, w)
		}
	}
	slices.SortFunc(into.Writes, func(a, b register.Write) int { return cmp.Compare(a.Op, b.Op) })
}

// removals lists the writes that empty a key that is appended to. A delete
// always empties it. A put may or may not, since systems differ, so it counts as unknown
// unless the appends say that they extend the value.
func (ix *index) removals(name history.Symbol) []register.Write {
	list, found := ix.removalsOf[name]
	if found {
		return list
	}
	refs := ix.key(name).refs
	extended := ix.extended[name]
	first := slices.IndexFunc(refs, func(at ref) bool { return extended || ix.verbs[at.op] == appends })
	for _, at := range refs {
		if v := ix.verbs[at.op]; !v.writes() || v == appends || ix.h.Kind(int(at.op)) == history.Create {
			continue
		}
		if w, possible := ix.write(at); possible && w.Return >= ix.ran(ix.h.Row(int(refs[first].op)).Call) {
			if w.Value != register.Absent && !extended {
				w.Return = register.Never
			}
			list = append(list, register.Write{Call: w.Call, Return: w.Return, Op: w.Op})
		}
	}
	if ix.removalsOf == nil {
		ix.removalsOf = map[history.Symbol][]register.Write{}
	}
	ix.removalsOf[name] = list
	return list
}

// moment is the operation whose state a read shows, and when that state was fixed.
type moment struct {
	op int32
	period
	// past says that the operation began before the read did.
	past bool
}

func (ix *index) findMoments() {
	for i, v := range ix.verbs {
		if v != gets && v != scans || ix.h.AsOf(i) == 0 {
			continue
		}
		at, found := ix.h.Index(ix.h.AsOf(i))
		read := ix.h.Row(i)
		if !found || ix.h.Row(at).Call > read.Return {
			ix.verbs[i], ix.undated = other, append(ix.undated, read.ID)
			continue
		}
		fixed, end := ix.h.Row(at), read.Return
		if fixed.Outcome() != history.Unknown {
			end = min(end, fixed.Return)
		}
		if ix.moments == nil {
			ix.moments = map[int32]moment{}
		}
		ix.moments[int32(i)] = moment{int32(at), period{ix.ran(fixed.Call), ix.ran(end)}, fixed.Call < read.Call}
	}
}

// date moves a read to the moment, so that every check takes it for a read made then.
func (m moment) date(r *register.Read, hasSince bool) {
	r.Call, r.Return, r.Since = m.from, m.to, min(r.Since, m.to)
	if !hasSince || r.Fresh {
		r.Since = r.Call
	}
}

// fromThePast reports whether a read shows an earlier state than its node's present one.
// The checks that follow a node through time leave such a read to judgeRepeats.
func (ix *index) fromThePast(r *register.Read) bool { return ix.moments[r.Op].past }

// setInitial finds the symbol of what every key starts as. A value that the
// history never mentions gets the first symbol past the history's own.
func (ix *index) setInitial(value *string) {
	if value == nil {
		return
	}
	ix.initialText = *value
	for ix.initial = 1; int(ix.initial) < ix.h.Symbols(); ix.initial++ {
		if ix.h.Text(ix.initial) == *value {
			return
		}
	}
}

// startOf returns the write that begins a key. A set of members starts empty.
func (ix *index) startOf(k *key) register.Write {
	w := register.Initial
	if !k.appended && k.member == history.Null {
		w.Value = register.Value(ix.initial)
	}
	return w
}
