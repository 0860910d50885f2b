package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/history"
)

var statsVerb = define[stats](cluster.Verb{Name: "stats", Periodic: true, Help: "records the node's memtables and resident memory"}, nil)

type stats struct{ bare }

func (s *stats) run(op *session.Op) cluster.Reply {
	reply := op.Send(s)
	if reply.Outcome != history.OK {
		return reply
	}
	if sample, err := cluster.SampleNode(op.Context, op.Target.Node); err == nil {
		reply.Counters = append(reply.Counters, history.Counter{Name: "rss_bytes", Value: sample.RSSBytes})
	}
	return reply
}

func (*stats) Serve(j *node.Job) error {
	j.Reply.Counters = []history.Counter{
		{Name: "memtables", Value: int64(len(j.DB.Families())) + j.DB.Property("rocksdb.num-immutable-mem-table")},
		{Name: "memtable_bytes", Value: j.DB.Property("rocksdb.size-all-mem-tables")},
	}
	return nil
}

// export writes nothing, since the step changes nothing and no check reads it.
func (*stats) export(*cpp.Writer) {}
