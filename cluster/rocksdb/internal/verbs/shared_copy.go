package verbs

import (
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

// aCopy is the sort of thing that checkpoint and backup make.
const aCopy = "checkpoint or backup"

var canCopy = []string{role.Primary, role.Reader}

// copying is a step that copies the database, for a later reopen.
type copying struct {
	Flush bool
	name  string
}

func (s *copying) parseCopy(p *parser, flushByDefault bool) {
	flush, given := p.choice("flush", "flush the memtables first")
	s.name, s.Flush = p.arg(0), flush || !given && flushByDefault
}

func (s *copying) admit(a *admission.Step) {
	a.SetExists(aCopy, s.name, true)
	a.Need(capi.Copies)
}

// makeCopy sends the call, and keeps the copy with the state that it must have.
func (s *copying) makeCopy(op *session.Op, call node.Call, isBackup bool) cluster.Reply {
	op.Copies.Remove(s.name)
	began := op.Moment()
	reply := op.Send(call)
	if reply.Outcome == history.OK {
		source := promise.Read{Node: op.Node, Call: began.At, View: op.Answer.View, Moment: op.Answer.Moment}
		op.Copies.Store(s.name, session.Copy{
			Copy:   node.Copy{Folder: op.Target.Config.ScratchName(op.ID), Backup: isBackup},
			Moment: op.Promises.Copied(promise.Copy{ID: op.ID, Source: source, Flushed: s.Flush, FilesChanged: op.Answer.Overlapped}),
		})
	}
	return reply
}

func (s *copying) Wire(c *wire.Codec) { c.Fields(&s.Flush) }

func (*copying) Traits() node.Traits { return node.Traits{} }

// serve has the library make the copy in the job's own folder.
func (s *copying) serve(j *node.Job, makeCopy func(folder string, flush bool) error) error {
	defer j.NoteFilesChangedSinceOpen()
	folder, err := j.Scratch()
	if err != nil {
		return err
	}
	return makeCopy(folder, s.Flush)
}

// exportFolder makes room for the copy, and returns its folder.
func (s *copying) exportFolder(w *cpp.Writer, isBackup bool) string {
	if _, taken := w.Backups[s.name]; taken {
		w.Add("fs::remove_all(%s);", copyFolder(s.name))
	}
	w.Backups[s.name] = isBackup
	return copyFolder(s.name)
}

func copyFolder(name string) string { return cpp.Quote("copy-" + strings.ReplaceAll(name, "/", "%")) }
