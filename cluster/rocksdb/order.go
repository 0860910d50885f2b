package rocksdb

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// order turns an operation into what its node is asked. What depends on earlier
// operations, such as a snapshot's id, is left for the running cluster to fill in.
func order(req cluster.Request) node.Request {
	params := req.Params
	o := node.Request{
		ID: req.ID, At: req.Call, Name: params.Text("txn", params.Text("name", "txn")),
		Merge:      params.Bool("merge", req.Kind == history.Append),
		Appends:    req.Kind == history.Append,
		Durability: capi.Durability{NoWAL: !params.Bool("wal", true), Sync: params.Bool("sync", false)},
	}
	for i := range verbs {
		if verbs[i].Name == string(req.Kind) {
			o.Action = verbs[i].action
			break
		}
	}
	if req.Key != "" {
		o.Entries = append(o.Entries, entry(req.Key, req.Value))
		o.Entries[0].Single = params.Bool("single", false)
	}
	for _, item := range req.Items {
		o.Entries = append(o.Entries, entry(item.Key, item.Value))
	}
	if params.Has("family") {
		o.Families = []string{params.Text("family", "")}
	}
	switch o.Action {
	case node.Get, node.MultiGet, node.Scan, node.Walk:
		orderRead(req, &o)
	case node.Write:
		if params.Has("txn") {
			o.Action = node.Stage
		} else if req.Kind == history.DeleteRange {
			o.Entries = []capi.Entry{entry(req.Args[0], nil)}
			o.Entries[0].End = req.Args[1]
		}
	case node.Swap:
		o.From = entry(req.Key, req.From)
	case node.Begin:
		o.WithSnapshot = params.Bool("snapshot", false)
	case node.Rollback:
		if params.Bool("to-save-point", false) {
			o.Action = node.RollbackToSavePoint
		}
	case node.Snapshot, node.DropSnapshot, node.MakeCopy:
		o.Name, o.Copy.Backup = req.Args[0], req.Kind == "backup"
		o.Flush = params.Bool("flush", !o.Copy.Backup)
	case node.SetOptions:
		o.WholeDB = params.Bool("db", false)
	case node.Compact:
		orderCompaction(req, &o)
	case node.Flush, node.CreateFamily, node.DropFamily:
		o.Families = req.Args
	default:
	}
	return o
}

func orderRead(req cluster.Request, o *node.Request) {
	params := req.Params
	o.Reading = capi.Reading{
		ForUpdate: params.Bool("for-update", false), Batched: params.Bool("batched", false),
		CacheOnly: params.Bool("cache-only", false), AsyncIO: params.Bool("async-io", false), ReadAhead: params.Int("readahead", 0),
	}
	switch o.Action {
	case node.MultiGet:
		for _, key := range req.Args {
			o.Entries = append(o.Entries, entry(key, nil))
		}
		return
	case node.Walk:
		o.Range = capi.Range{Lower: params.Text("lower", ""), Upper: params.Text("upper", "")}
		for _, arg := range req.Args {
			direction, key, _ := strings.Cut(arg, ":")
			o.Moves = append(o.Moves, capi.Move{Direction: capi.Direction(strings.ToLower(direction)), Key: key})
		}
	case node.Scan:
		o.Range = capi.Range{
			Prefix: req.Prefix, Seek: params.Text("from", ""), Upper: params.Text("to", ""), Limit: params.Int("limit", 0),
			Reverse: params.Bool("reverse", false), SamePrefix: params.Bool("same-prefix", false),
		}
		if o.Range.Reverse {
			o.Range.Lower, o.Range.Upper = o.Range.Upper, ""
		}
		if o.Range == (capi.Range{Prefix: req.Prefix}) && !params.Has("txn") {
			return // it reads every family that can hold the prefix
		}
	default:
		return
	}
	if o.Families == nil {
		o.Families = []string{family.Of(cmp.Or(namedKeys(*o)...))}
	}
}

func orderCompaction(req cluster.Request, o *node.Request) {
	o.Families, o.Range = req.Args, capi.Range{Lower: req.Params.Text("from", ""), Upper: req.Params.Text("to", "")}
	if key := cmp.Or(o.Range.Lower, o.Range.Upper); key != "" && len(o.Families) == 0 {
		o.Families = []string{family.Of(key)}
	}
	switch {
	case !req.Params.Has("force"):
		o.Bottommost = capi.ForceOptimized
	case req.Params.Bool("force", false):
		o.Bottommost = capi.Force
	default:
		o.Bottommost = capi.IfHaveFilter
	}
}

// namedKeys lists the keys in a request's range and moves.
func namedKeys(o node.Request) []string {
	keys := []string{o.Range.Seek, o.Range.Lower, o.Range.Upper}
	for _, m := range o.Moves {
		keys = append(keys, m.Key)
	}
	if strings.Contains(o.Range.Prefix, ":") {
		keys = append(keys, o.Range.Prefix)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

func entry(key string, value *string) capi.Entry {
	e := capi.Entry{Family: family.Of(key), Key: key, Delete: value == nil}
	if value != nil {
		e.Value = *value
	}
	return e
}

// Annotate tells the history what an operation's parameters make of it.
func (r *running) Annotate(op *history.Op, params cluster.Params) {
	switch op.Kind {
	case history.Put, history.Delete, history.Batch:
		if params.Has("txn") {
			op.Kind = "txn-" + op.Kind // its commit is what writes
		}
	case history.Append:
		op.Extends = true
		r.appended.Store(op.Key, true)
	case history.DeleteRange:
		op.Lower, op.Upper, op.Args = op.Args[0], op.Args[1], nil
		op.Except = r.plan.options.Families.Outside(family.Of(op.Lower))
	case history.CAS:
		if r.promises.MayHaveLost(r.now(), op.Key) {
			op.Kind, op.From = history.Put, nil
		}
	case history.Scan:
		o := order(cluster.Request{Op: *op, Params: params})
		describeScan(op, o.Range, o.Families)
	}
}

// describeScan sets the keys that a scan asks for, in one family or with none in all.
func describeScan(op *history.Op, keys capi.Range, families []string) {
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
