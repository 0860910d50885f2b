package rocksdb

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// harm is what the loss or corruption of one file can explain.
type harm int

const (
	// blocksOpens is for files that hold no data and do not lead to any, such as
	// IDENTITY, LOCK and OPTIONS. An open may fail while one is damaged.
	blocksOpens harm = iota
	// blocksCatchUps is for CURRENT, which every open and catch-up reads anew.
	// They may fail or miss writes, but only while it is damaged.
	blocksCatchUps
	// losesData is for tables, WALs and MANIFESTs. A node that skipped one does
	// not come back to it, so the harm lasts until the node reopens, or see missedTables.
	losesData
)

// harmOf classifies a file of the data folder. An unnamed file could be any.
func harmOf(file string) harm {
	name := path.Base(file)
	switch ext := path.Ext(name); {
	case file == "", ext == ".sst", ext == ".log", ext == ".blob", strings.HasPrefix(name, "MANIFEST-"):
		return losesData
	case name == "CURRENT":
		return blocksCatchUps
	}
	return blocksOpens
}

// damage follows the faults of one harm that reach one node.
type damage struct {
	inForce int
	// repaired is when the last of them ended.
	repaired int64
}

// since reports whether any of the faults has been in force since a time.
func (d damage) since(t int64) bool { return d.inForce > 0 || t < d.repaired }

// missedTables are the damaged files that may hold a secondary back. An SST that was
// put back, and that the primary has since compacted away, can do so no longer: the
// next catch-up needs only files that were never damaged.
type missedTables struct {
	files []string
	// outlivedAt is the call of such a catch-up, or 0.
	outlivedAt int64
}

// add notes a damaged file. The earlier ones are forgotten unless they still count.
func (m *missedTables) add(file string, earlierCount bool) {
	if !earlierCount {
		m.files = nil
	}
	m.files, m.outlivedAt = append(m.files, file), 0
}

func (m *missedTables) outlivedBy(v node.View) bool {
	return m.outlivedAt > 0 && v.CaughtUp >= m.outlivedAt
}

// repairedTables returns the files that excuse a node, if all are SSTs that have been put back.
func (ps *promises) repairedTables(name string) []string {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	n := ps.nodes[name]
	notTable := func(file string) bool { return path.Ext(file) != ".sst" }
	if n.damage[losesData].inForce > 0 || !ps.dataDamaged(n, n.last) || slices.ContainsFunc(n.missed.files, notTable) {
		return nil
	}
	return slices.Clone(n.missed.files)
}

// catchUp also ends the excuse of a secondary whose missed SSTs are gone.
func (r *running) catchUp(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	missed := r.promises.repairedTables(in.Name)
	gone := missed != nil
	if gone {
		tables, err := r.instances[0].ownFolder().List(ctx, "*.sst")
		gone = err == nil && !slices.ContainsFunc(missed, func(file string) bool { return slices.Contains(tables, file) })
	}
	answer, reply := r.send(ctx, in, o, nil)
	if gone && reply.Outcome == history.OK && !answer.Overlapped {
		r.promises.locked(func() {
			if n := r.promises.nodes[in.Name]; n.damage[losesData].inForce == 0 && slices.Equal(n.missed.files, missed) {
				n.missed.outlivedAt = o.At
			}
		})()
	}
	return reply
}
