package cpp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// call writes an operation on a node that is open.
func (w *writer) call() error {
	o, db := w.step.Order, w.db.name
	families := o.Families
	if len(families) == 0 {
		families = w.db.families
	}
	switch o.Action {
	case node.Get, node.MultiGet, node.Scan, node.Walk:
		w.read()
	case node.Write:
		w.write()
	case node.Ingest:
		w.ingest()
	case node.Swap, node.Begin, node.Stage, node.SavePoint, node.RollbackToSavePoint, node.Prepare, node.Commit, node.Rollback:
		w.transact()
	case node.CatchUp:
		w.status("%s->TryCatchUpWithPrimary()", db)
	case node.FlushWAL:
		w.status("%s->FlushWAL(false)", db)
	case node.Flush:
		w.flush(families)
	case node.Compact:
		w.compact(families)
	case node.CreateFamily, node.DropFamily:
		w.changeFamily(families[0])
	case node.SetOptions:
		w.setOptions(families)
	case node.Snapshot:
		w.dropSnapshot(o.Name)
		w.add("snapshots[%s] = %s->GetSnapshot();", quote(o.Name), db)
		w.snapshots = append(w.snapshots, o.Name)
	case node.DropSnapshot:
		w.dropSnapshot(o.Name)
	case node.MakeCopy:
		w.makeCopy()
	case node.Stats:
	default:
		return fmt.Errorf("it has the step %s, for which there is no C++", w.step.Kind)
	}
	return nil
}

func (w *writer) writeOptions() string {
	if d := w.step.Order.Durability; d != (capi.Durability{}) {
		return fmt.Sprintf("Writing(/*wal*/ %t, /*sync*/ %t)", !d.NoWAL, d.Sync)
	}
	return "WriteOptions()"
}

// change returns the call that writes an entry. first comes before its arguments.
func (w *writer) change(e capi.Entry, first string) string {
	switch key := first + quote(e.Key); {
	case e.End != "":
		return fmt.Sprintf("DeleteRange(%s, %s)", key, quote(e.End))
	case e.Single:
		return fmt.Sprintf("SingleDelete(%s)", key)
	case e.Delete:
		return fmt.Sprintf("Delete(%s)", key)
	case w.step.Order.Merge:
		return fmt.Sprintf("Merge(%s, %s)", key, w.value(e.Value))
	default:
		return fmt.Sprintf("Put(%s, %s)", key, w.value(e.Value))
	}
}

func (w *writer) write() {
	db, entries := w.db.name, w.step.Order.Entries
	if w.db.config.Mode == capi.AsTransactionalPrimary {
		db += "->GetBaseDB()"
	}
	if e := entries[0]; len(entries) == 1 && e.End == "" {
		w.status("%s->%s", db, w.change(e, w.writeOptions()+", "+w.db.in(e.Family)))
		return
	}
	w.block(func() {
		w.add("WriteBatch batch;")
		for _, e := range entries {
			w.add("batch.%s;", w.change(e, w.db.in(e.Family)))
		}
		w.status("%s->Write(%s, &batch)", db, w.writeOptions())
	})
}

func (w *writer) ingest() {
	entries := slices.SortedFunc(slices.Values(w.step.Order.Entries), func(a, b capi.Entry) int { return strings.Compare(a.Key, b.Key) })
	w.block(func() {
		w.add("SstFileWriter sst{EnvOptions(), %s};", w.familyOptions(entries[0].Family))
		w.add(`Check(sst.Open("ingested.sst"));`)
		for _, e := range entries {
			w.add("Check(sst.%s);", w.change(e, ""))
		}
		w.add("Check(sst.Finish());")
		w.status(`%s->IngestExternalFile(%s{"ingested.sst"}, IngestExternalFileOptions())`, w.db.name, w.db.in(entries[0].Family))
		w.add(`fs::remove("ingested.sst");`)
	})
}

func (w *writer) flush(families []string) {
	if w.db.hasHandles() {
		w.status("%s->Flush(FlushOptions(), std::vector%s)", w.db.name, list(families, w.db.handle))
	} else {
		w.status("%s->Flush(FlushOptions())", w.db.name)
	}
	w.add("Settle(*%s);", w.db.name)
}

func (w *writer) compact(families []string) {
	o := w.step.Order
	bound := func(key string) string {
		if key == "" {
			return "nullptr"
		}
		return "Bound(" + quote(key) + ")"
	}
	level := map[capi.Bottommost]string{capi.IfHaveFilter: "kIfHaveCompactionFilter", capi.Force: "kForce", capi.ForceOptimized: "kForceOptimized"}
	w.block(func() {
		w.add("CompactRangeOptions compaction;")
		w.add("compaction.bottommost_level_compaction = BottommostLevelCompaction::%s;", level[o.Bottommost])
		for _, family := range families { // the C API hides the status, so the history does not have it
			w.add("Print(Outcome(%s->CompactRange(compaction, %s%s, %s)));", w.db.name, w.db.in(family), bound(o.Range.Lower), bound(o.Range.Upper))
		}
		w.add("Settle(*%s);", w.db.name)
	})
}

func (w *writer) changeFamily(family string) {
	d, done := w.db, w.step.Line.Outcome == history.OK
	if w.step.Order.Action == node.CreateFamily {
		w.status("%s->CreateColumnFamily(%s, %s, &%[1]s_cf.emplace_back())", d.name, w.familyOptions(family), quote(family))
		if done {
			w.onDisk = append(w.onDisk, family)
		}
	} else if w.status("%s->DropColumnFamily(%s)", d.name, d.handle(family)); done {
		w.add("%s_cf.Destroy(%s);", d.name, quote(family))
		w.onDisk = slices.DeleteFunc(w.onDisk, func(name string) bool { return name == family })
	}
	d.families = slices.Sorted(slices.Values(w.onDisk))
}

func (w *writer) setOptions(families []string) {
	o := w.step.Order
	pairs := list(o.Options, func(text string) string {
		name, value := capi.SplitOption(text)
		return fmt.Sprintf("{%s, %s}", quote(name), quote(value))
	})
	if w.db.config = *o.Config; o.WholeDB {
		w.status("%s->SetDBOptions(%s)", w.db.name, pairs)
		return
	}
	for _, family := range families {
		w.status("%s->SetOptions(%s%s)", w.db.name, w.db.in(family), pairs)
	}
}

func (w *writer) dropSnapshot(name string) {
	if at := slices.Index(w.snapshots, name); at >= 0 {
		w.add("%s->ReleaseSnapshot(snapshots[%s]);", w.db.name, quote(name))
		w.snapshots = slices.Delete(w.snapshots, at, at+1)
	}
}

func (w *writer) makeCopy() {
	o, folder := w.step.Order, copyFolder(w.step.Order.Name)
	if _, taken := w.backups[o.Name]; taken {
		w.add("fs::remove_all(%s);", folder)
	}
	if w.backups[o.Name] = o.Copy.Backup; o.Copy.Backup {
		w.status("Backups(%s)->CreateNewBackup(&*%s, /*flush_before_backup*/ %t)", folder, w.db.name, o.Flush)
		return
	}
	logSize := "UINT64_MAX"
	if o.Flush {
		logSize = "0"
	}
	w.block(func() {
		w.add("Checkpoint* checkpoint;")
		w.add("Check(Checkpoint::Create(&*%s, &checkpoint));", w.db.name)
		w.status("checkpoint->CreateCheckpoint(%s, /*log_size_for_flush*/ %s)", folder, logSize)
	})
}
