package rocksdb

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
)

// use is something that a scenario's steps do, in the words of an error message.
type use string

const (
	usesPessimistic use = "a pessimistic transaction"
	usesOptimistic  use = "an optimistic transaction"
	usesTwoPhase    use = "prepare"
	usesRanges      use = "delete-range"
	usesSingles     use = "a single delete"
	usesIngestion   use = "ingest"
	usesAppends     use = "append"
	usesDrops       use = "drop-family"
	usesNewFamilies use = "create-family"
	usesRestore     use = "reopen primary from="
	usesLoss        use = "a power cut or a failed call"
	usesCatchUps    use = "a step on a secondary, or any follower"
)

// clashes lists what cannot be in one scenario: any of some with any of others.
var clashes = []struct {
	some, others []use
	why          string
}{
	{[]use{usesOptimistic}, []use{usesPessimistic, usesTwoPhase}, "the primary opens for one sort; give each begin and cas the same optimistic="},
	{[]use{usesOptimistic, usesPessimistic}, []use{usesRanges, usesSingles, usesIngestion, usesDrops}, "RocksDB's transactions do not see that as a conflict"},
	{[]use{usesRestore}, []use{usesCatchUps}, "nothing is promised to those once the primary's files are replaced"},
	{[]use{usesRestore}, []use{usesTwoPhase, usesSingles, usesAppends, usesDrops, usesNewFamilies, usesLoss},
		"what a restore then leaves cannot be judged; open the copy on a reader instead"},
}

// stepRecord is what a plan has learned from the steps so far.
type stepRecord struct {
	uses map[use]bool
	// These have the names that steps have given.
	snapshots, copies, begun map[string]bool
	singles                  promise.SingleDeletes
}

func newStepRecord() *stepRecord {
	return &stepRecord{
		uses: map[use]bool{}, snapshots: map[string]bool{}, copies: map[string]bool{}, begun: map[string]bool{},
	}
}

// noteUses refuses a step that clashes with an earlier one.
func (p *plan) noteUses(req cluster.Request, o node.Request) error {
	uses := p.steps.uses
	note := func(u use, used bool) { uses[u] = uses[u] || used }
	transacts, isOptimistic := o.Action == node.Begin || o.Action == node.Swap, req.Params.Bool("optimistic", false)
	note(usesLoss, p.losesWrites)
	note(usesCatchUps, p.Followers > 0 || req.Role == secondary)
	note(usesPessimistic, transacts && !isOptimistic)
	note(usesOptimistic, transacts && isOptimistic)
	note(usesTwoPhase, o.Action == node.Prepare)
	note(usesRanges, len(o.Entries) > 0 && o.Entries[0].End != "")
	note(usesSingles, len(o.Entries) > 0 && o.Entries[0].Single)
	note(usesIngestion, o.Action == node.Ingest)
	note(usesAppends, o.Appends)
	note(usesDrops, o.Action == node.DropFamily)
	note(usesNewFamilies, o.Action == node.CreateFamily)
	note(usesRestore, req.Kind == "reopen" && req.Role == primary && req.Params.Has("from"))
	used := func(u use) bool { return uses[u] }
	for _, c := range clashes {
		if i, j := slices.IndexFunc(c.some, used), slices.IndexFunc(c.others, used); i >= 0 && j >= 0 {
			return fmt.Errorf("%s cannot be in one scenario with %s: %s", c.some[i], c.others[j], c.why)
		}
	}
	return nil
}

// primaryMode is how the steps need the primary to open.
func (p *plan) primaryMode() capi.Mode {
	switch uses := p.steps.uses; {
	case uses[usesOptimistic]:
		return capi.AsOptimisticPrimary
	case uses[usesPessimistic]:
		return capi.AsPessimisticPrimary
	case uses[usesTwoPhase]:
		return capi.AsTransactionalPrimary
	}
	return capi.AsPrimary
}

// readerMode names column families only if the steps need that.
func (p *plan) readerMode(name string) capi.Mode {
	if len(p.options.Families) > 1 || slices.Contains(p.nodeNeeds[name], capi.BatchedGet) {
		return capi.AsReader
	}
	return capi.AsPlainReader
}

// admitNames requires an earlier step to have made each snapshot, copy and transaction that a step names.
func (p *plan) admitNames(req cluster.Request, o node.Request) error {
	steps, params := p.steps, req.Params
	require := func(made map[string]bool, name, what string) error {
		if !made[name] {
			return fmt.Errorf("no earlier step makes a %s named %q", what, name)
		}
		return nil
	}
	switch o.Action {
	case node.Snapshot:
		steps.snapshots[o.Name] = true
	case node.DropSnapshot:
		defer delete(steps.snapshots, o.Name)
		return require(steps.snapshots, o.Name, "snapshot")
	case node.MakeCopy:
		steps.copies[o.Name] = true
	case node.Open:
		if params.Has("from") && req.Role != primary && req.Role != reader {
			return errors.New("only the primary and a reader can open a checkpoint or a backup")
		} else if params.Has("from") {
			return require(steps.copies, params.Text("from", ""), "checkpoint or backup")
		}
	case node.Begin, node.Prepare, node.Commit, node.Rollback:
		return p.admitPhase(o, params)
	default:
		inTxn := params.Has("txn") || o.Action == node.SavePoint || o.Action == node.RollbackToSavePoint
		switch {
		case (inTxn || params.Has("at")) && req.Role != primary:
			return errors.New("only the primary has snapshots and transactions")
		case inTxn && params.Has("at"):
			return errors.New("a transaction reads from its own snapshot; drop at=, and begin it with snapshot=true")
		case params.Has("at"):
			return require(steps.snapshots, params.Text("at", ""), "snapshot")
		case inTxn && !steps.begun[o.Name]:
			return fmt.Errorf("no earlier step begins transaction %q, or it has ended", o.Name)
		}
	}
	return nil
}

func (p *plan) admitPhase(o node.Request, params cluster.Params) error {
	begun, starts := p.steps.begun, o.Action == node.Begin || o.Action == node.Prepare
	switch {
	case params.Has("txn") && params.Has("name"):
		return errors.New("txn= and name= mean the same; give one")
	case starts && p.prepared[o.Name]:
		return fmt.Errorf("transaction %q is prepared already; give this one another name=", o.Name)
	case o.Action == node.Prepare && begun[o.Name]:
		return fmt.Errorf("prepare starts a transaction of its own, and %q has begun; give this one another name=", o.Name)
	case !starts && !p.prepared[o.Name] && !begun[o.Name]:
		return fmt.Errorf("no earlier step prepares transaction %q, or begins it", o.Name)
	}
	p.prepared[o.Name], begun[o.Name] = o.Action == node.Prepare, o.Action == node.Begin
	return nil
}
