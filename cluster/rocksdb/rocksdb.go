// Package rocksdb runs a RocksDB primary with its secondaries and followers,
// each a process that calls the real library.
//
// A plan checks a scenario's options and steps, and starts an instance for each
// node. The running cluster sends operations to the instances. From its promises
// and its writeTracker, it tells the history which writes each read must return.
package rocksdb

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
)

const defaultRelease = "11.8.1"

// The roles. The primary's name is its role.
const (
	primary   = "primary"
	secondary = "secondary"
	follower  = "follower"
)

// New returns the system.
func New() cluster.System { return system{&probes{known: map[libraryFile]*answers{}}} }

type system struct{ probes *probes }

func (system) Name() string { return "rocksdb" }

type verb struct {
	action node.Action
	cluster.Verb
}

var (
	onPrimary   = []string{primary}
	writeParams = []cluster.Param{
		{Name: "wal", Type: cluster.Bool}, {Name: "sync", Type: cluster.Bool}, {Name: "merge", Type: cluster.Bool},
	}
	txnParams = []cluster.Param{{Name: "name"}}
)

var verbs = []verb{
	{node.Write, cluster.Verb{Name: "put", Roles: onPrimary, Operands: cluster.KeyValue, Params: writeParams,
		Help: "writes a fresh value to a key"}},
	{node.Write, cluster.Verb{Name: "delete", Roles: onPrimary, Operands: cluster.Key, Params: writeParams,
		Help: "deletes a key"}},
	{node.Write, cluster.Verb{Name: "batch", Roles: onPrimary, Operands: cluster.Items, Params: writeParams,
		Help: "writes several keys atomically; -KEY deletes"}},
	{node.Get, cluster.Verb{Name: "get", Operands: cluster.Key,
		Help: "reads a key"}},
	{node.Scan, cluster.Verb{Name: "scan", Operands: cluster.Prefix,
		Help: "reads the keys that have a prefix, or all keys"}},
	{node.CatchUp, cluster.Verb{Name: "catch-up", Roles: []string{secondary}, Periodic: true,
		Help: "calls TryCatchUpWithPrimary"}},
	{node.Open, cluster.Verb{Name: "reopen", Opens: true, Periodic: true,
		Help: "closes and opens the database, in the same process"}},
	{node.Flush, cluster.Verb{Name: "flush", Roles: onPrimary, Args: []string{"[FAMILY...]"}, Periodic: true,
		Help: "flushes memtables to SSTs, in all families by default"}},
	{node.FlushWAL, cluster.Verb{Name: "flush-wal", Roles: onPrimary, Periodic: true,
		Help: "writes out the WAL, for manual_wal_flush"}},
	{node.Compact, cluster.Verb{Name: "compact", Roles: onPrimary, Args: []string{"[FAMILY...]"}, Periodic: true,
		Help: "compacts whole families, all by default"}},
	{node.CreateFamily, cluster.Verb{Name: "create-family", Roles: onPrimary, Args: []string{"FAMILY"},
		Help: "adds a column family"}},
	{node.DropFamily, cluster.Verb{Name: "drop-family", Roles: onPrimary, Args: []string{"FAMILY"},
		Help: "removes a column family and its keys"}},
	{node.Prepare, cluster.Verb{Name: "prepare", Roles: onPrimary, Operands: cluster.Items, Params: txnParams,
		Help: "runs the first phase of a transaction that writes the keys"}},
	{node.Commit, cluster.Verb{Name: "commit", Roles: onPrimary, Params: txnParams,
		Help: "commits a prepared transaction"}},
	{node.Rollback, cluster.Verb{Name: "rollback", Roles: onPrimary, Params: txnParams,
		Help: "abandons a prepared transaction"}},
	{node.Stats, cluster.Verb{Name: "stats", Periodic: true,
		Help: "records the node's memtables and resident memory"}},
}

func (system) Verbs() []cluster.Verb {
	list := make([]cluster.Verb, len(verbs))
	for i, v := range verbs {
		list[i] = v.Verb
	}
	return list
}

// order turns an operation into what its node is asked.
func order(req cluster.Request) node.Request {
	o := node.Request{
		At: req.Call, Families: req.Args, Prefix: req.Prefix,
		Name: req.Params.Text("name", "txn"), Merge: req.Params.Bool("merge", false),
	}
	o.Durability.NoWAL, o.Durability.Sync = !req.Params.Bool("wal", true), req.Params.Bool("sync", false)
	for _, v := range verbs {
		if v.Name == string(req.Kind) {
			o.Action = v.action
		}
	}
	if req.Key != "" {
		o.Entries = append(o.Entries, entry(req.Key, req.Value))
	}
	for _, item := range req.Items {
		o.Entries = append(o.Entries, entry(item.Key, item.Value))
	}
	return o
}

func entry(key string, value *string) capi.Entry {
	e := capi.Entry{Family: node.FamilyOf(key), Key: key, Delete: value == nil}
	if value != nil {
		e.Value = *value
	}
	return e
}
