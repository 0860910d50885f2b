package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/history"
)

// AppendDelimiter is what StringAppendOperator puts between operands.
const AppendDelimiter = ","

// Read is an Op that reads keys. It gives the history's lines for what the node found.
type Read struct {
	*Op
	// Source says which state was read. Set its Moment for a read from a snapshot.
	Source promise.Read
	// Txn is the read's transaction, or nil.
	Txn *Transaction
	// OneView says that the read has several lines, which all come from one state.
	OneView bool
}

// Read returns the operation as a read of the latest state. cacheOnly says that it may decline to read a file.
func (op *Op) Read(cacheOnly bool) *Read {
	op.cacheOnly = cacheOnly
	return &Read{Op: op, Source: promise.Read{Node: op.Node, Call: op.Call}}
}

// Send makes the call, which reads some or all of the keys in covers.
func (r *Read) Send(call node.Call, covers ...promise.Keys) cluster.Reply {
	if r.Target.Role == role.Primary {
		for _, keys := range covers {
			r.Source.Call = r.Promises.Visible(keys, r.Source.Call)
		}
	}
	reply := r.Op.Send(call)
	r.Source.View = r.Answer.View
	if r.Target.Role == role.Reader {
		r.Source.Moment = r.Answer.Moment
	}
	return reply
}

// line begins the history's line for some of the keys. unseen are the families of which it says nothing.
func (r *Read) line(kind history.Kind, keys promise.Keys) (op history.Op, unseen []string) {
	op = history.Op{Kind: kind, Outcome: history.OK, AsOf: r.Source.Moment.ID}
	SetPromise(&op, r.Call, r.Promises.Promise(r.Source, keys))
	if r.Txn != nil {
		op.Own = r.Txn.Own(keys)
	}
	if op.AsOf == 0 && r.OneView {
		op.AsOf = r.ID
	}
	for _, f := range r.Families() {
		concerned := f.Name == family.Of(keys.Prefix) || !keys.Exact && family.CanHold(f.Name, keys.Prefix)
		if concerned && !r.Promises.Follows(r.Source, f.Name, slices.Contains(r.Answer.Names, f.Name)) {
			unseen = append(unseen, f.Name)
		}
	}
	return op, unseen
}

// SetPromise writes what a read with this call must return into its line.
func SetPromise(read *history.Op, call int64, p promise.Promise) {
	read.Excused = p.Excuse != ""
	if p.Since != call {
		read.Since = new(p.Since)
	}
}

// GetLine returns the line for one key, whose value is nil if the key was absent.
func (r *Read) GetLine(key string, value *string) history.Op {
	op, unseen := r.line(history.Get, promise.Key(key))
	if len(unseen) > 0 {
		why := fmt.Sprintf("%s does not follow column family %s", r.Node, unseen[0])
		return history.Op{Kind: history.Get, Key: key, Outcome: history.Refused, Error: why}
	}
	op.Key, op.Value = key, value
	r.ListMembers(&op)
	return op
}

// ScanLine returns the line for a range, in one family or with none in all.
func (r *Read) ScanLine(keys capi.Range, families []string, found []capi.Entry) history.Op {
	var asked history.Op
	DescribeScan(&asked, keys, families)
	op, unseen := r.line(history.Scan, promise.Keys{Prefix: asked.Prefix, Lower: asked.Lower, Upper: asked.Upper})
	DescribeScan(&op, keys, families)
	if len(families) == 1 {
		op.Except = r.Families().Outside(families[0])
	}
	for _, name := range unseen {
		if name != family.Default && !slices.Contains(op.Except, name+":") {
			op.Except = append(op.Except, name+":")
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
	if ascending && len(families) == 0 {
		slices.SortFunc(op.Items, func(a, b history.Item) int { return strings.Compare(a.Key, b.Key) })
	}
	return op
}

// DescribeScan sets the keys that a scan asks for, in one family or with none in all.
func DescribeScan(op *history.Op, keys capi.Range, families []string) {
	op.Prefix, op.Lower, op.Upper, op.Limit, op.Order = keys.Prefix, keys.Lower, keys.Upper, keys.Limit, history.Ascending
	if keys.Reverse {
		op.Order = history.Descending
	}
	if past := keys.Seek + "\x00"; !keys.Reverse {
		op.Lower = max(op.Lower, keys.Seek)
	} else if keys.Seek != "" && (op.Upper == "" || past < op.Upper) {
		op.Upper = past
	}
	if len(families) == 1 && families[0] != family.Default {
		op.Prefix = max(op.Prefix, families[0]+":")
	}
}

// scannedKey names an entry in the history. A key in a family that it was not
// written to is not the key that was written, and so gets a name of its own.
func scannedKey(e capi.Entry) string {
	if e.Family == family.Of(e.Key) {
		return e.Key
	}
	return fmt.Sprintf("%s (in family %s)", e.Key, e.Family)
}

// AppendedKeys returns a get for each key in a scan that is appended to, since only a get lists members.
func (r *Read) AppendedKeys(scan history.Op) (gets []history.Op) {
	for _, item := range scan.Items {
		if r.IsAppended(item.Key) {
			gets = append(gets, r.GetLine(item.Key, new(*item.Value)))
		}
	}
	return gets
}

// NoteAppend says that a key is appended to, so that reads list its members from now on.
func (s *Session) NoteAppend(key string) { s.appended.Store(key, true) }

// IsAppended reports whether a key is appended to.
func (s *Session) IsAppended(key string) bool {
	_, found := s.appended.Load(key)
	return found
}

// ListMembers takes apart the value of a key that is appended to.
func (s *Session) ListMembers(get *history.Op) {
	if get.Value != nil && s.IsAppended(get.Key) && strings.Contains(*get.Value, AppendDelimiter) {
		get.Value, get.Members = nil, strings.Split(*get.Value, AppendDelimiter)
	}
}
