package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
)

var batchVerb = define[batch](cluster.Verb{
	Name: "batch", Roles: onPrimary, Operands: cluster.Items, Help: "writes several keys atomically; -KEY deletes",
}, space.Moves{
	space.Replicated: {
		{Step: "batch primary {key} {other-key}", Weight: 12, Share: 0.4},
		{Step: "batch primary {key} -{other-key}", Weight: 6, Share: 0.2},
	},
	space.Alone: {{Step: "batch primary {key} -{other-key}", Weight: 4, Share: 0.3}},
	space.Bulk: {
		{Step: "batch primary {range}", Weight: 8, Share: 0.7},
		{Step: "batch primary {range} value-size=10..300", Weight: 8, Share: 0.5},
		{Step: "batch primary {range} value-size=2KB compressibility=0.5", Weight: 5, Needs: space.TinyBuffers},
		{Step: "batch primary {range} merge=true", Weight: 6, Needs: space.PutOperator},
		{Step: "batch primary -{range}", Weight: 4, Share: 0.3},
	},
	space.WAL:     {{Step: "batch primary {key} a:{key}", Weight: 6, Share: 0.4}},
	space.Imports: {{Step: "batch primary a:{range}", Weight: 12}, {Step: "batch primary a:{key} -a:{other-key}", Weight: 8}},
	space.Troubles: {
		{Step: "batch primary {key} a:{key}", Weight: 12, Share: 0.7},
		{Step: "batch primary {key} a:{key} wal=false", Weight: 20, Share: 0.7, Needs: space.AtomicFlush, Unless: space.RecycleLogs},
	},
})

type batch struct{ write }

func (s *batch) parse(p *parser) {
	s.Entries = entriesOf(p.Items)
	s.parseOptions(p)
	p.random()
}

func (s *batch) Wire(c *wire.Codec) { c.Fields(&s.Entries, &s.Durability, &s.Merge, &s.Txn) }

func (s *batch) Traits() node.Traits { return node.Traits{Writes: s.Txn == 0} }

func (s *batch) Serve(j *node.Job) error {
	if s.Txn != 0 {
		return j.DB.Stage(s.Txn, s.Entries)
	}
	return j.DB.Write(s.Entries, s.Durability, s.Merge)
}
