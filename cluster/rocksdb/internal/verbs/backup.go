package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
)

var backupVerb = define[backup](cluster.Verb{
	Name: "backup", Roles: canCopy, Args: []string{"NAME"}, Help: "makes a backup, for reopen from=NAME",
}, space.Moves{
	space.Copies:   {{Step: "backup primary c flush={bool}", Weight: 6, Share: 0.4, Gives: space.HaveCopy, Alone: true}},
	space.Troubles: {{Step: "backup primary c flush={bool}", Weight: 4, Share: 0.15}},
	space.Reader:   {{Step: "backup reader-0 c flush={bool}", Weight: 14, Share: 0.8, Gives: space.HaveCopy, Alone: true}},
}).optional("backups")

type backup struct{ copying }

func (s *backup) parse(p *parser) { s.parseCopy(p, false) }

func (s *backup) run(op *session.Op) cluster.Reply { return s.makeCopy(op, s, true) }

func (s *backup) Serve(j *node.Job) error { return s.serve(j, j.DB.Backup) }

func (s *backup) export(w *cpp.Writer) {
	w.Status("Backups(%s)->CreateNewBackup(&*%s, /*flush_before_backup*/ %t)", s.exportFolder(w, true), w.DB.Name, s.Flush)
}
