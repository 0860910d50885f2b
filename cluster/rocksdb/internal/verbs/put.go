package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
)

var putVerb = define[put](cluster.Verb{
	Name: "put", Roles: onPrimary, Operands: cluster.KeyValue, Help: "writes a fresh value to a key",
}, space.Moves{
	space.PowerCuts: {{Step: "put primary {key} sync=true", Weight: 12, Share: 0.6}},
	space.Replicated: {
		{Step: "put primary {key}", Weight: 30},
		{Step: "put primary {key} wal=false", Weight: 8, Share: 0.1, Unless: space.RecycleLogs},
		{Step: "put primary {key} sync=true", Weight: 6, Share: 0.1},
		{Step: "put primary {key} merge=true", Weight: 15, Needs: space.PutOperator},
		{Step: "put primary {key} value-size=70KB", Weight: 10, Needs: space.TinyBuffers},
	},
	space.Alone: {
		{Step: "put primary {key}", Weight: 16},
		{Step: "put primary {key} merge=true", Weight: 16, Needs: space.PutOperator},
	},
	space.Bulk:   {{Step: "put primary {range}", Weight: 2, Share: 0.2}},
	space.Bypass: {{Step: "put primary " + space.SingleKey, Weight: 8, Share: 0.2, Unless: space.SinglePut, Gives: space.SinglePut, Alone: true}},
	space.Merges: {{Step: "put primary {list} value-size=100", Weight: 4, Share: 0.4}},
	space.WAL: {
		{Step: "put primary a:{key}", Weight: 8, Share: 0.5},
		{Step: "put primary {key} sync=true", Weight: 6, Share: 0.4},
		{Step: "put primary {key} wal=false", Weight: 5, Share: 0.15, Unless: space.RecycleLogs},
	},
	space.Replays: {
		{Step: "put primary {key} value-size=10..2KB random={bool}", Burst: 10, Weight: 8, Share: 0.5},
		{Step: "put primary {key} value-size=20KB..100KB random=true", Burst: 6, Weight: 12, Share: 0.5},
	},
	space.InTransaction: {{Step: "put primary {key}", Weight: 14}},
	space.Troubles: {
		{Step: "put primary a:{key}", Weight: 10, Share: 0.7},
		{Step: "put primary {key} sync=true", Weight: 8, Share: 0.5},
		{Step: "put primary {key} wal=false", Weight: 6, Share: 0.3, Unless: space.RecycleLogs},
	},
	space.WritesWAL: {{Step: "put primary {key} sync=true", Weight: 2}},
})

type put struct{ write }

func (s *put) parse(p *parser) {
	s.Entries = entries{entry(p.Key, p.Value)}
	s.parseOptions(p)
	p.random()
}
