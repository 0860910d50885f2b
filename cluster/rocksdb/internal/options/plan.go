// Package options reads, merges, tries and reads back the options of a cluster's nodes.
//
// A Plan holds what the scenario and its OPTIONS file say, and has a Node for each node on each
// library. A Node merges those sources into a List, less the options that were left out for it.
package options

import (
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
)

const (
	// RefreshPeriod is how often a follower looks for the primary's changes.
	RefreshPeriod = "follower_refresh_catchup_period_ms"

	// RateLimit bounds what flushes and compactions write, in bytes a second. No OPTIONS file records it.
	RateLimit = "rate_limiter_bytes_per_sec"
	// FIFOSize is how much FIFO compaction keeps.
	FIFOSize = "compaction_options_fifo.max_table_files_size"
	// TimestampComparator gives every key a user timestamp.
	TimestampComparator = "leveldb.BytewiseComparator.u64ts"
	// Harness options come last. A restart must never make a new database, and the
	// info log is where flushes and compactions are counted.
	Harness = "create_if_missing=false;error_if_exists=false;info_log_level=INFO_LEVEL;keep_log_file_num=1000000"
	// Creating options follow those of the harness in the one open that makes the database.
	Creating = "create_if_missing=true;create_missing_column_families=true"
)

// Written is options as a scenario gives them: for the whole database, and for single families.
type Written struct {
	Options  Set
	Families map[string]Set
}

// Plan is the options of all the nodes of a cluster.
type Plan struct {
	File   File
	Common Written
	// Transactions are the fields of a TransactionDB's options, and Objects those of capi.Objects.
	Transactions, Objects capi.Fields
	// An option that would be refused is left out with Omit, or with Allow kept if the library takes it.
	Omit, Allow bool
	Probes      *library.Probes

	// The next fields grow as the steps are admitted.
	Families family.List
	// Durabilities are the ways in which the steps write.
	Durabilities []capi.Durability
	// TwoPhase says that a step prepares a transaction, and CorruptsTables that a fault may zero an SST.
	TwoPhase, CorruptsTables bool

	// Nodes are on the libraries that they start on. The primary comes first.
	Nodes []*Node
	// Unpinned are the values that Unpin took from File.
	Unpinned []string
	// caveats say which options were left out, or kept though unsupported.
	caveats []string
}

// Node is the options of one node on one library.
type Node struct {
	Name, Role string
	// Own is what the scenario says under "nodes:", where it spells the node's name as Setting.
	Own     Written
	Setting string
	// Library is set once it has been found.
	Library library.Library

	plan *Plan
	// changed are the options that steps give the node later.
	changed List
	// omitted maps the text of each option that was left out to the parts of it that stay.
	omitted map[string]List
	// upgrades are the node on the libraries that steps restart it on.
	upgrades []*Node
}

// Add adds a node.
func (p *Plan) Add(name, role string) *Node {
	n := &Node{Name: name, Role: role, plan: p, omitted: map[string]List{}}
	p.Nodes = append(p.Nodes, n)
	return n
}

// Primary returns the primary's options, on the library that it starts on.
func (p *Plan) Primary() *Node { return p.Nodes[0] }

// Timestamps reports whether all keys have user timestamps.
func (p *Plan) Timestamps() bool { return p.Common.Options["comparator"] == TimestampComparator }

// Upgrade adds the node on a further library, which may need other options left out.
func (n *Node) Upgrade(l library.Library) *Node {
	later := *n
	later.Library, later.omitted, later.upgrades = l, maps.Clone(n.omitted), nil
	n.upgrades = append(n.upgrades, &later)
	return &later
}

// Lives returns the node on each library that it will have, in order.
func (n *Node) Lives() []*Node { return append([]*Node{n}, n.upgrades...) }

// Lives returns every node on each library that it will have.
func (p *Plan) Lives() (all []*Node) {
	for _, n := range p.Nodes {
		all = append(all, n.Lives()...)
	}
	return all
}

// Change notes options that a step will give the node.
func (n *Node) Change(list List) {
	for _, o := range list {
		if !slices.ContainsFunc(n.changed, func(old Option) bool { return old.String() == o.String() }) {
			n.changed = append(n.changed, o)
		}
	}
}

// DB returns the options for the whole database.
func (n *Node) DB() List {
	var defaults List
	if n.Role == role.Follower {
		// The library's own period is 10 s, which would make every scenario slow.
		defaults = List{{Name: RefreshPeriod, Value: "100"}}
	}
	p := n.plan
	return n.Kept(slices.Concat(defaults, p.File.db, p.Common.Options.list("options"), n.Own.Options.list("nodes", n.Setting, "options")))
}

// Family returns the options for one column family.
func (n *Node) Family(name string) List {
	p := n.plan
	fromFile, ok := p.File.families[name]
	if !ok {
		fromFile = p.File.families[family.Default]
	}
	return n.Kept(slices.Concat(fromFile,
		p.Common.Options.list("options"), p.Common.Families[name].list("families", name),
		n.Own.Options.list("nodes", n.Setting, "options"),
		n.Own.Families[name].list("nodes", n.Setting, "families", name)))
}

// All returns the options that reach the node's library at any time, some more than once.
func (n *Node) All() List {
	all := n.DB().effective()
	for _, f := range n.plan.Families {
		all = append(all, n.Family(f.Name).effective()...)
	}
	for _, o := range n.changed {
		all = append(all, n.Kept(List{o})...)
	}
	return all
}

// Enabled reports whether an option of the whole database is true.
func (n *Node) Enabled(name string) bool { return isTrue(n.DB().Value(name)) }

// EverEnabled reports whether an option is true at any time.
func (n *Node) EverEnabled(name string) bool {
	return slices.ContainsFunc(n.All(), func(o Option) bool { return o.Name == name && isTrue(o.Value) })
}

// CompressesWAL reports whether the node ever does. An OPTIONS file names that option even where it is off.
func (n *Node) CompressesWAL() bool {
	return slices.ContainsFunc(n.All(), func(o Option) bool { return o.Name == "wal_compression" && o.Value != "kNoCompression" })
}

// Disabled reports whether an option that is true by default is ever set to false.
func (n *Node) Disabled(name string) bool {
	return slices.ContainsFunc(n.All(), func(o Option) bool { return o.Name == name && !isTrue(o.Value) })
}

// Kept returns a list without the options that were left out. An option that was overridden does not come back.
func (n *Node) Kept(list List) (kept List) {
	if len(n.omitted) == 0 {
		return list
	}
	for _, o := range list.effective() {
		if parts, omitted := n.omitted[o.String()]; omitted {
			kept = append(kept, n.Kept(parts)...)
		} else {
			kept = append(kept, o)
		}
	}
	return kept
}

// Opening returns the options with which the node opens. The caller adds its mode and folders.
func (n *Node) Opening() capi.Opening {
	o := capi.Opening{Options: append(n.DB().Texts(), Harness), Timestamps: n.plan.Timestamps(), Transactions: n.plan.Transactions}
	if n.Role == role.Primary {
		o.Objects = n.plan.Objects
	}
	if n.plan.TwoPhase {
		o.Options = append(o.Options, "allow_2pc=true")
	}
	for _, f := range n.plan.Families {
		o.Families = append(o.Families, capi.Family{Name: f.Name, Options: n.Family(f.Name).Texts()})
	}
	return o
}

// OpensFilesLate reports whether the node may first open a file after the primary has deleted it.
func (n *Node) OpensFilesLate() bool {
	return n.Role == role.Reader &&
		(slices.ContainsFunc(n.plan.Primary().All(), Option.enablesBlobs) || slices.ContainsFunc(n.All(), Option.limitsOpenFiles))
}
