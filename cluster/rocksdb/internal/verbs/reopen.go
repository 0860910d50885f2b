package verbs

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/history"
)

var reopenVerb = define[reopen](cluster.Verb{
	Name: "reopen", Opens: true, Periodic: true, Help: "closes and opens the database, in the same process",
}, space.Moves{
	space.Replicated: {
		{Step: "reopen primary", Weight: 8, Share: 0.25, Unless: space.Troubled, Alone: true},
		{Step: "reopen {reader}", Weight: 5, Share: 0.25, ReadBack: true},
	},
	space.Bulk: {{Step: "reopen primary", Weight: 5, Share: 0.5, Takes: space.HaveSnapshot, Alone: true}},
	space.OptionChanges: {
		{Step: "reopen primary options={change}", Weight: 3, Share: 0.2, Takes: space.HaveSnapshot, Alone: true},
		{Step: "reopen primary options=prefix_extractor={extractor}", Weight: 6, Share: 0.5, Needs: space.HasPrefixes, Takes: space.HaveSnapshot, Alone: true, ReadBack: true},
	},
	space.WAL: {{Step: "reopen primary", Weight: 10, Alone: true}},
	space.Replays: {
		{Step: "reopen primary options=recycle_log_file_num=2", Weight: 5, Share: 0.2, Gives: space.RecycleLogs, Alone: true},
		{Step: "reopen primary options=wal_compression=kZSTD", Weight: 3, Share: 0.1, Alone: true},
	},
	space.Reader: {
		{Step: "reopen reader-0", Weight: 10, ReadBack: true, Alone: true},
		{Step: "put primary {key}", Then: []string{"reopen reader-0"}, Weight: 20, ReadBack: true, Alone: true},
		{Step: "reopen reader-0 from=c", Weight: 8, Needs: space.HaveCopy, ReadBack: true, Alone: true},
	},
	space.Troubles: {{Step: "reopen primary", Weight: 6, Share: 0.6, Alone: true}},
	space.Opens:    {{Step: "reopen primary", Weight: 4}},
	space.Restores: {{Step: "reopen primary from=c", Weight: 10, Needs: space.HaveCopy, Alone: true}},
})

// reopen sends a node.Open, as the first open of a node does.
type reopen struct {
	changing
	from optional
}

func (s *reopen) parse(p *parser) {
	s.parseChange(p)
	s.from = p.optional("from", "open this checkpoint or backup")
}

func (s *reopen) admit(a *admission.Step) {
	if s.from.given {
		if a.Role == role.Primary {
			a.Uses("reopen primary from=", admission.Restores|admission.WritesFollowed,
				admission.Clash{With: admission.CatchesUp, Why: "nothing is promised to those once the primary's files are replaced"},
				admission.Clash{With: admission.UnjudgedAfterRestore, Why: "what a restore then leaves cannot be judged; open the copy on a reader instead"})
		}
		a.RefuseIf(a.Role != role.Primary && a.Role != role.Reader, "only the primary and a reader can open a checkpoint or a backup")
		a.Require(aCopy, s.from.text)
	}
	s.admitChange(a, false)
}

func (s *reopen) run(op *session.Op) cluster.Reply {
	reply := s.open(op, &node.Open{Config: op.Config(s.change)})
	op.KeepChange(s.change, reply.Outcome)
	return reply
}

func (s *reopen) open(op *session.Op, call *node.Open) cluster.Reply {
	saved, found := op.Copies.Load(s.from.text)
	switch {
	case !s.from.given:
	case !found:
		return session.NotThere(aCopy, s.from.text)
	case op.Target.Role == role.Primary:
		call.Restore = saved.Copy
		return restorePrimary(op, call, saved.Moment)
	case saved.Backup: // A reader restores a backup to a folder of its own.
		call.Restore, call.Moment, call.Config.Data = saved.Copy, saved.Moment, call.Config.ScratchName(op.ID)
	default:
		call.Moment, call.Config.Data = saved.Moment, saved.Folder
	}
	return op.Open(call)
}

// restorePrimary takes the primary back to a copy. The history gets a scan of what the primary then
// has, which must be the copy's state, and a batch that sets each written key to that state.
func restorePrimary(op *session.Op, call *node.Open, copied promise.Moment) cluster.Reply {
	reply := op.OpenPrimary(call)
	if reply.Outcome != history.OK {
		op.Promises.RestoreFailed()
		return reply
	}
	read := session.Read{Op: op, Source: promise.Read{Node: role.Primary, Call: copied.At, View: op.Answer.View, Moment: copied}}
	found := read.ScanLine(capi.Range{}, nil, op.Answer.Entries)
	state := map[string]*string{}
	for _, item := range found.Items {
		state[item.Key] = item.Value
	}
	reset := history.Op{Kind: history.Batch, Outcome: history.OK}
	for _, key := range op.Promises.Restored(op.Now(), op.Call) {
		reset.Items = append(reset.Items, history.Item{Key: key, Value: state[key]})
	}
	reply.Parts, reply.Items = []history.Op{found, reset}, slices.Clone(reset.Items)
	return reply
}

func (s *reopen) export(w *cpp.Writer) {
	w.ChangeOptions(s.change.Options, s.change.Families)
	w.Open(func() string { return s.exportRestore(w) })
	if w.Step.Line.Outcome == history.OK && w.Step.Reads != nil { // what a restore brought back
		new(scan).exportScan(w, w.DB.Families)
	}
}

// exportRestore puts in place the copy that the open starts from, if any, and returns the folder to open.
func (s *reopen) exportRestore(w *cpp.Writer) string {
	data, folder, isPrimary := cpp.Quote("primary"), copyFolder(s.from.text), w.DB.Config.Mode.Primary()
	switch {
	case !s.from.given:
	case w.Backups[s.from.text]:
		if !isPrimary {
			data = cpp.Quote(fmt.Sprint("restored-", w.Step.ID))
		}
		w.Before("Backups(%s)->RestoreDBFromLatestBackup(%s, %[2]s)", folder, data)
	case isPrimary:
		w.Add("for (auto& file : fs::directory_iterator(%s)) fs::remove_all(file);", data)
		w.Add("fs::copy(%s, %s);", folder, data)
	default:
		return folder
	}
	return data
}
