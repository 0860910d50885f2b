package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
)

var checkpointVerb = define[checkpoint](cluster.Verb{
	Name: "checkpoint", Roles: canCopy, Args: []string{"NAME"}, Help: "makes a checkpoint, for reopen from=NAME",
}, space.Moves{
	space.Replays:      {{Step: "checkpoint primary c flush={bool}", Weight: 3, Share: 0.3}},
	space.Copies:       {{Step: "checkpoint primary c flush={bool}", Weight: 6, Share: 0.5, Gives: space.HaveCopy, Alone: true}},
	space.Troubles:     {{Step: "checkpoint primary c flush={bool}", Weight: 8, Share: 0.5}},
	space.WritesTables: {{Step: "put primary {key}", Then: []string{"checkpoint primary c flush=true"}, Weight: 1}},
	space.Reader:       {{Step: "checkpoint reader-0 c flush={bool}", Weight: 4, Share: 0.15, Gives: space.HaveCopy, Alone: true}},
}).optional("checkpoints")

type checkpoint struct{ copying }

func (s *checkpoint) parse(p *parser) { s.parseCopy(p, true) }

func (s *checkpoint) run(op *session.Op) cluster.Reply { return s.makeCopy(op, s, false) }

func (s *checkpoint) Serve(j *node.Job) error { return s.serve(j, j.DB.Checkpoint) }

func (s *checkpoint) export(w *cpp.Writer) {
	folder, logSize := s.exportFolder(w, false), "UINT64_MAX"
	if s.Flush {
		logSize = "0"
	}
	w.Block(func() {
		w.Include("rocksdb/utilities/checkpoint.h")
		w.Add("Checkpoint* checkpoint;")
		w.Add("Check(Checkpoint::Create(&*%s, &checkpoint));", w.DB.Name)
		w.Status("checkpoint->CreateCheckpoint(%s, /*log_size_for_flush*/ %s)", folder, logSize)
	})
}
