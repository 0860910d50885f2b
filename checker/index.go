package checker

import (
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

// verb is what an operation does to keys, if it had or may have had an effect.
type verb uint8

const (
	other verb = iota
	gets
	scans
	listReads // a transaction with no append, whatever its outcome, or a get of one of its keys
	puts      // and creates, which act alike once they succeed
	deletes
	swaps
	batches
	appends
	rangeDeletes
	listWrites // any other transaction, or an append to one of its keys
)

func verbOf(kind history.Kind) verb {
	switch kind {
	case history.Get:
		return gets
	case history.Scan:
		return scans
	case history.Put, history.Create:
		return puts
	case history.Delete:
		return deletes
	case history.CAS:
		return swaps
	case history.Batch:
		return batches
	case history.Append:
		return appends
	case history.DeleteRange:
		return rangeDeletes
	}
	return other
}

func (v verb) writes() bool { return v >= puts }

// index arranges a history by key and by node.
type index struct {
	h *history.History
	// verbs has the verb of each operation. A read that was not answered has the verb other.
	verbs []verb
	// hasSets says that some operation appends or lists members, and hasFailures that
	// some line is a fault or is not OK. Passes that look for those are skipped without.
	hasSets, hasFailures bool
	// hasAudit says that some line is an audit's.
	hasAudit bool
	// revokedAt has, for each write that may have been lost, the call of the first operation that says so.
	revokedAt map[int32]int64
	nodes     []node
	// roles has every node that the header or a line names, even one with no role.
	roles map[string]string
	keys  []key
	// nodeAt and keyAt map a name's symbol to its index in nodes or keys, plus one. 0 stands for none.
	nodeAt, keyAt []int32
	memberAt      map[history.Entry]int32
	// removalsOf caches the results of removals.
	removalsOf map[history.Symbol][]register.Write
	// prefetched exists only so that the compiler keeps the reads in prefetch.
	prefetched int64
	// initial is what every key starts as, and initialText its value unless it is Null.
	initial     history.Symbol
	initialText string
	// windows are when each fault was in force.
	windows []latency.Window
	// unplanned are the suspensions that were not another side's turn.
	suspensions, unplanned latency.Suspensions
	// extended has the keys whose appends extend their values.
	extended map[history.Symbol]bool
	// sortedNames has every key in order, if some operation deletes a range.
	sortedNames []history.Symbol
	// moments has the time of each read that shows the state as of another operation.
	moments map[int32]moment
	// undated has the ids of the reads that name no such operation.
	undated []int64
	listingIndex
	share share
	listIndex
}

// key is one register. A key that is appended to makes several: one for
// whether it exists, and one for each member.
type key struct {
	name, member history.Symbol
	appended     bool
	// refs are the operations that name it, failed writes too, in order of call.
	refs []ref
	// size counts the refs, and written those that are writes.
	size, written int32
}

// ref is one operation on a key, with the value that it wrote or read.
type ref struct {
	op    int32
	value history.Symbol
}

func newIndex(h *history.History) *index {
	ix := &index{h: h, verbs: make([]verb, h.Len()), keyAt: make([]int32, h.Symbols()), revokedAt: map[int32]int64{}, roles: map[string]string{}}
	ix.suspensions, ix.unplanned = latency.SplitSuspensions(h)
	ix.extended = map[history.Symbol]bool{}
	hasRanges := false
	for i := range h.Len() {
		r, kind := h.Row(i), h.Kind(i)
		if kind == history.Txn && !r.Fault() && ix.isTxn(i) {
			ix.verbs[i] = ix.noteTxn(h.Steps(i))
		} else if v := verbOf(kind); !r.Fault() && (v.writes() || r.Outcome() == history.OK) && ix.reachesStore(i, v) {
			ix.verbs[i] = v
			hasRanges = hasRanges || v == rangeDeletes
		}
		if kind == history.Append && r.Extends() {
			ix.extended[r.Key] = true
		}
		ix.hasFailures = ix.hasFailures || r.Fault() || r.Outcome() != history.OK
		ix.hasSets = ix.hasSets || kind == history.Append || r.HasMembers()
		ix.noteNode(i, r, kind)
		ix.hasAudit = ix.hasAudit || r.Audit()
		for _, id := range h.Revokes(i) {
			op, found := h.Index(id)
			if _, already := ix.revokedAt[int32(op)]; found && !already {
				ix.revokedAt[int32(op)] = ix.ran(r.Call)
			}
		}
	}
	ix.finishNodes()
	if ix.hasFailures {
		ix.windows = latency.Windows(h)
	}

	ix.findMoments()
	ix.setListsApart()
	if hasRanges {
		ix.sortNames()
	}

	total := 0
	ix.eachRef(func(k *key, r ref) {
		total++
		k.size++
		if v := ix.verbs[r.op]; v.writes() {
			k.written++
			k.appended = k.appended || v == appends && k.member == history.Null
		}
	})
	refs := make([]ref, total)
	for i := range ix.keys {
		k := &ix.keys[i]
		k.refs, refs = refs[:0:k.size], refs[k.size:]
	}
	ix.eachRef(func(k *key, r ref) { k.refs = append(k.refs, r) })
	ix.arrangeListings()
	return ix
}

// reachesStore is false for a get of its transaction's own write, and for a system's
// verb that is called delete-range but gives no bounds.
func (ix *index) reachesStore(i int, v verb) bool {
	return (v != gets || !ix.owns(i, ix.h.Row(i).Key)) && (v != rangeDeletes || ix.h.Bounds(i).Upper != "")
}

// owns reports whether a read's transaction has written the key.
func (ix *index) owns(read int, name history.Symbol) bool {
	return slices.ContainsFunc(ix.h.Own(read), func(e history.Entry) bool { return e.Key == name })
}

// readsStore reports whether a key that a scan lists counts as a read of that key.
func (ix *index) readsStore(scan int, name history.Symbol) bool {
	_, except := ix.h.Range(scan)
	return (except == nil || history.Coverage{Except: except}.Has(ix.h.Text(name))) && !ix.owns(scan, name) && (ix.isList == nil || !ix.isList[name])
}

func (ix *index) sortNames() {
	ix.eachRef(func(*key, ref) {})
	for _, k := range ix.keys {
		if k.member == history.Null {
			ix.sortedNames = append(ix.sortedNames, k.name)
		}
	}
	slices.SortFunc(ix.sortedNames, func(a, b history.Symbol) int { return strings.Compare(ix.h.Text(a), ix.h.Text(b)) })
}

// eachInRange visits the keys that a range delete removes.
func (ix *index) eachInRange(op int32, visit func(*key, ref)) {
	bounds := ix.h.Bounds(int(op))
	first := sort.Search(len(ix.sortedNames), func(i int) bool { return ix.h.Text(ix.sortedNames[i]) >= bounds.Lower })
	for _, name := range ix.sortedNames[first:] {
		if text := ix.h.Text(name); text >= bounds.Upper {
			return
		} else if bounds.Has(text) {
			visit(ix.key(name), ref{op, history.Null})
		}
	}
}

func (ix *index) eachRef(visit func(*key, ref)) {
	for i, v := range ix.verbs {
		r, op := ix.h.Row(i), int32(i)
		switch v {
		case other, listReads, listWrites:
		case scans:
			for _, e := range ix.h.Entries(i) {
				if ix.readsStore(i, e.Key) {
					visit(ix.key(e.Key), ref{op, e.Value})
				}
			}
		case batches:
			for _, e := range ix.h.Entries(i) {
				visit(ix.key(e.Key), ref{op, e.Value})
				if e.Value != history.Null && ix.extended[e.Key] {
					visit(ix.member(e.Key, e.Value), ref{op, e.Value})
				}
			}
		case rangeDeletes:
			ix.eachInRange(op, visit)
		case deletes:
			visit(ix.key(r.Key), ref{op, history.Null})
		default:
			visit(ix.key(r.Key), ref{op, r.Value})
			if ix.hasSets {
				ix.eachMember(op, visit)
			}
		}
	}
}

func (ix *index) eachMember(op int32, visit func(*key, ref)) {
	r := ix.h.Row(int(op))
	if r.Value != history.Null && !r.HasMembers() && (ix.verbs[op] == appends || ix.extended[r.Key]) {
		visit(ix.member(r.Key, r.Value), ref{op, r.Value})
	} else if ix.verbs[op] == gets && r.HasMembers() {
		for _, e := range ix.h.Entries(int(op)) {
			visit(ix.member(r.Key, e.Value), ref{op, e.Value})
		}
	}
}

func (ix *index) key(name history.Symbol) *key {
	if ix.keyAt[name] == 0 {
		ix.keys = append(ix.keys, key{name: name})
		ix.keyAt[name] = int32(len(ix.keys))
	}
	return &ix.keys[ix.keyAt[name]-1]
}

func (ix *index) member(name, member history.Symbol) *key {
	entry := history.Entry{Key: name, Value: member}
	at, found := ix.memberAt[entry]
	if !found {
		if ix.memberAt == nil {
			ix.memberAt = map[history.Entry]int32{}
		}
		at = int32(len(ix.keys))
		ix.keys, ix.memberAt[entry] = append(ix.keys, key{name: name, member: member}), at
	}
	return &ix.keys[at]
}

// write returns the write that a ref stands for, unless it certainly had no effect.
func (ix *index) write(at ref) (register.Write, bool) {
	r := ix.row(at.op)
	w := register.Write{Call: ix.ran(r.Call), Return: ix.ran(r.Return), Op: at.op, Value: register.Value(at.value)}
	outcome := r.Outcome()
	if outcome == history.Unknown || ix.revoked(at.op) {
		w.Return = register.Never
	}
	if ix.verbs[at.op] == swaps {
		w.CAS, w.From = true, register.Value(ix.h.From(int(at.op)))
	}
	return w, outcome == history.OK || outcome == history.Unknown
}

// revoked reports whether a crash may legally have lost an acknowledged write.
func (ix *index) revoked(op int32) bool {
	_, found := ix.revokedAt[op]
	return found
}

func (ix *index) read(at ref) register.Read {
	r := ix.row(at.op)
	read := register.Read{
		Call: ix.ran(r.Call), Return: ix.ran(r.Return), Since: ix.ran(r.Since),
		Op: at.op, Node: ix.nodeOf(r), Value: register.Value(at.value), Fresh: r.Fresh(), Audit: r.Audit(),
	}
	if r.Since == history.NoTime || read.Fresh {
		read.Since = read.Call
	}
	if m, found := ix.moments[at.op]; found {
		m.date(&read, r.Since != history.NoTime)
	}
	if !ix.nodes[read.Node].written {
		read.Suspicion = register.Ordinary
	}
	return read
}

// ran converts a time to the clock that checks use, which stands still while the harness is
// suspended. Results and witnesses keep the history's own times.
func (ix *index) ran(t int64) int64 {
	if ix.suspensions == nil || t == math.MaxInt64 {
		return t
	}
	return t - ix.suspensions.LostBefore(t)
}

// namesCauses reports whether the history is of a format that names the cause of each failure.
func (ix *index) namesCauses() bool { return ix.h.Header.Format >= history.AuditedFormat }
