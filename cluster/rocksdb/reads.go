package rocksdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/history"
)

// pendingRead is one read on its way from a node's answer to the history.
type pendingRead struct {
	*running
	in     *instance
	o      node.Request
	answer node.Reply
	read   promise.Read
	// txn is its transaction, or nil.
	txn *transaction
}

func (r *running) read(ctx context.Context, in *instance, o node.Request, params cluster.Params) cluster.Reply {
	rd := pendingRead{running: r, in: in, o: o, read: promise.Read{Node: in.Name, Call: o.At}}
	if name := params.Text("at", ""); params.Has("at") {
		var found bool
		if rd.read.Moment, found = r.snapshots.load(name); !found {
			return notThere("snapshot", name)
		}
		rd.o.Reading.Snapshot = rd.read.Moment.ID
	} else if params.Has("txn") {
		return r.inTransaction(o.Name, func(t *transaction) cluster.Reply {
			rd.txn, rd.read.Moment, rd.o.Reading.Txn = t, t.Snapshot, t.id
			return rd.run(ctx)
		})
	}
	return rd.run(ctx)
}

func (rd *pendingRead) run(ctx context.Context) (reply cluster.Reply) {
	if rd.in.Role == primary {
		for _, e := range rd.o.Entries {
			rd.read.Call = rd.promises.Visible(promise.Key(e.Key), rd.read.Call)
		}
		if len(rd.o.Entries) == 0 {
			rd.read.Call = rd.promises.Visible(promise.Keys{Prefix: rd.o.Range.Prefix}, rd.read.Call)
		}
	}
	if rd.answer, reply = rd.send(ctx, rd.in, rd.o, nil); reply.Outcome != history.OK {
		return reply
	}
	rd.read.View = promise.View(rd.answer.View)
	if rd.in.Role == reader {
		rd.read.Moment = promise.Moment(rd.answer.Moment)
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

// line begins the history's line for some of the keys. unseen are the families of which it says nothing.
func (rd *pendingRead) line(kind history.Kind, keys promise.Keys) (op history.Op, unseen []string) {
	op = history.Op{Kind: kind, Outcome: history.OK, AsOf: rd.read.Moment.ID}
	setPromise(&op, rd.o.At, rd.promises.Promise(rd.read, keys))
	if rd.txn != nil {
		op.Own = rd.txn.Own(keys)
	}
	if op.AsOf == 0 && (rd.o.Action == node.MultiGet || rd.o.Action == node.Walk) {
		op.AsOf = rd.o.ID // all its parts come from one view
	}
	for _, f := range rd.plan.options.Families {
		concerned := f.Name == family.Of(keys.Prefix) || !keys.Exact && family.CanHold(f.Name, keys.Prefix)
		if concerned && !rd.promises.Follows(rd.read, f.Name, slices.Contains(rd.answer.Names, f.Name)) {
			unseen = append(unseen, f.Name)
		}
	}
	return op, unseen
}

// setPromise writes what a read with this call must return into its line.
func setPromise(read *history.Op, call int64, p promise.Promise) {
	read.Excused = p.Excuse != ""
	if p.Since != call {
		read.Since = new(p.Since)
	}
}

func (rd *pendingRead) get(l capi.Lookup) history.Op {
	op, unseen := rd.line(history.Get, promise.Key(l.Key))
	op.Key = l.Key
	if len(unseen) > 0 {
		why := fmt.Sprintf("%s does not follow column family %s", rd.in.Name, unseen[0])
		return history.Op{Kind: history.Get, Key: l.Key, Outcome: history.Refused, Error: why}
	}
	if l.Found {
		op.Value = &l.Value
	}
	if rd.txn != nil && (rd.o.Action == node.Get || rd.o.Action == node.MultiGet) {
		rd.txn.Read(l.Key, op.Value, rd.o.Reading.ForUpdate)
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
		reply.Parts = append(reply.Parts, part)
		if reply.Outcome == history.OK && part.Outcome != history.OK {
			reply.Outcome, reply.Error = part.Outcome, e.Key+": "+part.Error
		}
	}
	reply.Excused = reply.Excused && reply.Outcome != history.OK
	return reply
}

func (rd *pendingRead) scan(keys capi.Range, found []capi.Entry) history.Op {
	var asked history.Op
	describeScan(&asked, keys, rd.o.Families)
	op, unseen := rd.line(history.Scan, promise.Keys{Prefix: asked.Prefix, Lower: asked.Lower, Upper: asked.Upper})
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
		last = l
		if l.Found {
			found = []capi.Entry{{Family: rd.o.Families[0], Key: l.Key, Value: l.Value}}
		}
		part := rd.scan(keys, found)
		parts = append(append(parts, part), rd.appendedKeys(part)...)
	}
	return parts
}
