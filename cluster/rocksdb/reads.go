package rocksdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// pendingRead is one read on its way from a node's answer to the history.
type pendingRead struct {
	*running
	in     *instance
	o      node.Request
	answer node.Reply
	// moment is the earlier state that it shows, if its ID is not 0.
	moment node.Moment
	// since is the latest that it can have, whichever keys it covers.
	since    int64
	weakened bool
	// txn is its transaction, or nil.
	txn *transaction
}

func (r *running) read(ctx context.Context, in *instance, o node.Request, params cluster.Params) cluster.Reply {
	rd := pendingRead{running: r, in: in, o: o}
	if name := params.Text("at", ""); params.Has("at") {
		var found bool
		if rd.moment, found = r.snapshots.load(name); !found {
			return notThere("snapshot", name)
		}
		rd.o.Reading.Snapshot = rd.moment.ID
	} else if params.Has("txn") {
		return r.inTransaction(o.Name, func(t *transaction) cluster.Reply {
			rd.txn, rd.moment, rd.o.Reading.Txn = t, t.snapshot, t.id
			return rd.run(ctx)
		})
	}
	return rd.run(ctx)
}

func (rd *pendingRead) run(ctx context.Context) (reply cluster.Reply) {
	rd.since = rd.o.At
	if rd.in.Role == primary {
		for _, keys := range spans(rd.o) {
			rd.since = rd.beforeInFlight(keys, rd.since)
		}
	}
	if rd.answer, reply = rd.send(ctx, rd.in, rd.o, nil); reply.Outcome != history.OK {
		return reply
	}
	if rd.in.Role == reader {
		rd.moment = rd.answer.Moment
	}
	if rd.since, rd.weakened = rd.promises.since(rd.in.Name, rd.answer.View, rd.since); rd.moment.ID != 0 {
		rd.since, rd.answer.Opened = min(rd.since, rd.moment.At), min(cmp.Or(rd.answer.Opened, never), rd.moment.At)
		if rd.in.Role == primary {
			rd.answer.Opened = rd.moment.At
		}
	}
	var whole history.Op
	switch rd.o.Action {
	case node.Get:
		l := capi.Lookup{Key: rd.o.Entries[0].Key}
		for _, e := range rd.answer.Entries {
			l.Value, l.Found = e.Value, true
		}
		if whole = rd.get(l); whole.Outcome != history.OK {
			return cluster.Reply{Outcome: whole.Outcome, Excused: true, Error: whole.Error}
		}
	case node.Scan:
		whole = rd.scan(rd.o.Range, rd.answer.Entries)
		reply.Parts, reply.Prefix = rd.appendedKeys(whole), max(whole.Prefix, rd.answer.Prefix)
	case node.MultiGet:
		return rd.multiGet(reply)
	default:
		reply.Parts = rd.walk()
	}
	reply.Value, reply.Members, reply.Items, reply.Except = whole.Value, whole.Members, whole.Items, whole.Except
	reply.Since, reply.Weakened, reply.AsOf, reply.Own = whole.Since, whole.Excused, whole.AsOf, whole.Own
	return reply
}

// spans returns the keys that a read covers, or more.
func spans(o node.Request) (all []span) {
	for _, e := range o.Entries {
		all = append(all, span{prefix: e.Key, exact: true})
	}
	if all == nil {
		return []span{{prefix: o.Range.Prefix}}
	}
	return all
}

// beforeInFlight matters only if another node can show a write before the primary does.
func (r *running) beforeInFlight(keys span, since int64) int64 {
	if len(r.instances) == 1 {
		return since
	}
	return r.writes.beforeInFlight(keys, since)
}

// beforeMissing moves since back past the writes that a node may lack. inMemory says
// that it has those in the primary's memtables.
func (r *running) beforeMissing(keys span, since int64, inMemory bool) int64 {
	return min(r.writes.beforeVolatile(keys, since, inMemory), r.durability.beforeLost(keys, since))
}

// mayHaveLost reports whether the primary may have gone back to an older value of a key.
func (r *running) mayHaveLost(key string) bool {
	now := r.env.Recorder.Now()
	since, _ := r.promises.since(primary, node.View{}, now)
	return r.beforeMissing(span{prefix: key, exact: true}, since, true) < now
}

// sinceOf returns the read's since for some of its keys.
func (rd *pendingRead) sinceOf(keys span) int64 {
	inMemory := rd.in.Role == primary || rd.moment.Flushed
	if rd.moment.Copied == 0 {
		return rd.beforeMissing(keys, rd.since, inMemory)
	}
	return min(rd.writes.beforeVolatile(keys, rd.since, inMemory), rd.durability.beforeLostBy(keys, rd.since, rd.moment.Copied))
}

// line begins the history's line for some of the keys. unseen are the families of which it says nothing.
func (rd *pendingRead) line(kind history.Kind, keys span) (op history.Op, unseen []string) {
	op = history.Op{Kind: kind, Outcome: history.OK, AsOf: rd.moment.ID, Excused: rd.weakened}
	if since := rd.sinceOf(keys); since != rd.o.At {
		op.Since = &since
	}
	if rd.txn != nil {
		op.Own = rd.txn.own(keys)
	}
	if op.AsOf == 0 && (rd.o.Action == node.MultiGet || rd.o.Action == node.Walk) {
		op.AsOf = rd.o.ID // all its parts come from one view
	}
	if rd.in.Role != primary || rd.moment.ID != 0 {
		unseen = rd.drops.unseen(keys, rd.answer)
	}
	return op, unseen
}

func (rd *pendingRead) get(l capi.Lookup) history.Op {
	op, unseen := rd.line(history.Get, span{prefix: l.Key, exact: true})
	if op.Key = l.Key; len(unseen) > 0 {
		why := fmt.Sprintf("%s does not follow column family %s", rd.in.Name, unseen[0])
		return history.Op{Kind: history.Get, Key: l.Key, Outcome: history.Refused, Error: why}
	}
	if l.Found {
		op.Value = &l.Value
	}
	if rd.txn != nil && (rd.o.Action == node.Get || rd.o.Action == node.MultiGet) {
		rd.txn.noteRead(l.Key, op.Value, rd.o.Reading.ForUpdate)
	}
	rd.listMembers(&op)
	return op
}

// listMembers takes apart the value of a key that is appended to.
func (r *running) listMembers(get *history.Op) {
	if get.Value != nil && r.isAppended(get.Key) && strings.Contains(*get.Value, appendDelimiter) {
		get.Value, get.Members = nil, strings.Split(*get.Value, appendDelimiter)
	}
}

func (r *running) isAppended(key string) bool {
	_, found := r.appended.Load(key)
	return found
}

// multiGet gives each key a line. The call has the outcome of the first key that was not read.
func (rd *pendingRead) multiGet(reply cluster.Reply) cluster.Reply {
	found := map[string]capi.Lookup{}
	for _, l := range rd.answer.Lookups {
		found[l.Key] = l
	}
	reply.Excused = true
	for _, e := range rd.o.Entries {
		l := found[e.Key]
		l.Key = e.Key
		part := history.Op{Kind: history.Get, Key: e.Key}
		if l.Error == "" {
			part = rd.get(l)
		} else {
			failure := cluster.Reply{Outcome: history.Fail, Error: l.Error}
			rd.excuse(rd.in, rd.o, rd.answer, &failure)
			part.Outcome, part.Error = failure.Outcome, l.Error
			reply.Excused, reply.AfterError = reply.Excused && failure.Excused, failure.AfterError
		}
		if reply.Parts = append(reply.Parts, part); reply.Outcome == history.OK && part.Outcome != history.OK {
			reply.Outcome, reply.Error = part.Outcome, e.Key+": "+part.Error
		}
	}
	reply.Excused = reply.Excused && reply.Outcome != history.OK
	return reply
}

func (rd *pendingRead) scan(keys capi.Range, found []capi.Entry) history.Op {
	var asked history.Op
	describeScan(&asked, keys, rd.o.Families)
	op, unseen := rd.line(history.Scan, span{prefix: asked.Prefix, lower: asked.Lower, upper: asked.Upper})
	describeScan(&op, keys, rd.o.Families)
	if len(rd.o.Families) == 1 {
		op.Except = rd.plan.options.Families.Outside(rd.o.Families[0])
	}
	for _, familyName := range unseen {
		if familyName != family.Default && !slices.Contains(op.Except, familyName+":") {
			op.Except = append(op.Except, familyName+":")
		}
	}
	ascending := true
	for i, e := range found {
		ascending = ascending && (i == 0 || found[i-1].Family != e.Family || found[i-1].Key < e.Key)
		if !slices.Contains(unseen, e.Family) {
			op.Items = append(op.Items, history.Item{Key: scannedKey(e), Value: &found[i].Value})
		}
	}
	// The families were read one after another. A family that is out of order stays so.
	if ascending && len(rd.o.Families) == 0 {
		slices.SortFunc(op.Items, func(a, b history.Item) int { return strings.Compare(a.Key, b.Key) })
	}
	return op
}

// scannedKey names an entry in the history. A key in a family that it was not
// written to is not the key that was written, and so gets a name of its own.
func scannedKey(e capi.Entry) string {
	if e.Family == family.Of(e.Key) {
		return e.Key
	}
	return fmt.Sprintf("%s (in family %s)", e.Key, e.Family)
}

// appendedKeys returns a get for each key in a scan that is appended to, since only a get lists members.
func (rd *pendingRead) appendedKeys(scan history.Op) (gets []history.Op) {
	for _, item := range scan.Items {
		if rd.isAppended(item.Key) {
			gets = append(gets, rd.get(capi.Lookup{Key: item.Key, Value: *item.Value, Found: true}))
		}
	}
	return gets
}

// walk gives each move of an iterator as a scan for one key, from where the last move left it.
func (rd *pendingRead) walk() (parts []history.Op) {
	var last capi.Lookup
	for i, l := range rd.answer.Lookups {
		m, keys := rd.o.Moves[i], rd.o.Range
		keys.Limit, keys.Reverse, keys.Seek = 1, m.Backward(), m.Key
		switch {
		case m.Relative() && !last.Found:
			continue
		case m.Direction == capi.Next:
			keys.Seek = last.Key + "\x00"
		case m.Direction == capi.Prev:
			keys.Upper = last.Key
		}
		var found []capi.Entry
		if last = l; l.Found {
			found = []capi.Entry{{Family: rd.o.Families[0], Key: l.Key, Value: l.Value}}
		}
		part := rd.scan(keys, found)
		parts = append(append(parts, part), rd.appendedKeys(part)...)
	}
	return parts
}
