package capi

import "math"

type copyCalls struct {
	NewCheckpoint     func(ptr, cerr) ptr             `c:"checkpoint_object_create"`
	Checkpoint        func(ptr, string, uint64, cerr) `c:"checkpoint_create"`
	DestroyCheckpoint func(ptr)                       `c:"checkpoint_object_destroy"`

	OpenEngine            func(ptr, string, cerr) ptr          `c:"backup_engine_open"`
	Backup                func(ptr, ptr, bool, cerr)           `c:"backup_engine_create_new_backup_flush"`
	Restore               func(ptr, string, string, ptr, cerr) `c:"backup_engine_restore_db_from_latest_backup"`
	CloseEngine           func(ptr)                            `c:"backup_engine_close"`
	NewRestoreOptions     func() ptr                           `c:"restore_options_create"`
	DestroyRestoreOptions func(ptr)                            `c:"restore_options_destroy"`
}

// Checkpoint makes a checkpoint in a folder that does not exist yet.
func (db *DB) Checkpoint(folder string, flush bool) error {
	var maker ptr
	if err := db.try(func(e cerr) { maker = db.copies.NewCheckpoint(db.db, e) }); err != nil {
		return err
	}
	defer db.copies.DestroyCheckpoint(maker)
	logSizeForFlush := uint64(math.MaxUint64)
	if flush {
		logSizeForFlush = 0
	}
	return db.try(func(e cerr) { db.copies.Checkpoint(maker, folder, logSizeForFlush, e) })
}

// Backup adds a backup to a folder.
func (db *DB) Backup(folder string, flush bool) error {
	return db.withEngine(folder, func(engine ptr, e cerr) { db.copies.Backup(engine, db.db, flush, e) })
}

// Restore replaces the files in data with the latest backup in a folder.
func (l *Library) Restore(folder, data string) error {
	options := l.copies.NewRestoreOptions()
	defer l.copies.DestroyRestoreOptions(options)
	return l.withEngine(folder, func(engine ptr, e cerr) { l.copies.Restore(engine, data, data, options, e) })
}

func (l *Library) withEngine(folder string, call func(engine ptr, e cerr)) error {
	return l.withOptions([]Options{nil}, func(made []ptr) error {
		var engine ptr
		if err := l.try(func(e cerr) { engine = l.copies.OpenEngine(made[0], folder, e) }); err != nil {
			return err
		}
		defer l.copies.CloseEngine(engine)
		return l.try(func(e cerr) { call(engine, e) })
	})
}
