package capi

import (
	"fmt"
	"path"
	"regexp"
)

// This file has calls that read or move whole files, and change no key.

type checksumCalls struct {
	Verify func(ptr, cerr) `c:"verify_checksum"`
}

// Reports are the properties that walk over the database's files, memtables and caches.
var Reports = []string{
	"rocksdb.stats", "rocksdb.sstables", "rocksdb.levelstats", "rocksdb.aggregated-table-properties", "rocksdb.estimate-num-keys",
	"rocksdb.estimate-live-data-size", "rocksdb.estimate-table-readers-mem", "rocksdb.block-cache-entry-stats", "rocksdb.blob-stats",
}

// Inspect asks for what a monitor would, and then verifies the checksums of all blocks if the library can.
func (db *DB) Inspect(from, to string) error {
	for _, handle := range db.families {
		for _, name := range Reports {
			db.c.Free(db.c.TextProperty(db.db, handle, name))
		}
		var size uint64
		err := db.try(func(e cerr) {
			db.c.Sizes(db.db, handle, 1, cStrings(from), []int{len(from)}, cStrings(to), []int{len(to)}, &size, e)
		})
		if err != nil {
			return err
		}
	}
	if db.Missing[Checksums] != "" {
		return nil
	}
	return db.try(func(e cerr) { db.checksums.Verify(db.db, e) })
}

type compactFileCalls struct {
	NewOptions     func() ptr                                                           `c:"compaction_options_create"`
	DestroyOptions func(ptr)                                                            `c:"compaction_options_destroy"`
	Compact        func(ptr, ptr, ptr, []*byte, int, int32, int32, ptr, ptr, ptr, cerr) `c:"compact_files_cf"`
}

// declinedCompaction matches the errors for a level that does not exist, and for a file that another compaction has, or has moved.
var declinedCompaction = regexp.MustCompile(`^Operation aborted: .*compact|^Invalid argument: .*([Oo]utput level|does not exist|to up level)`)

// CompactFile compacts a family's first file into the level that lies down levels below its own. The library adds the
// files that must go with it. It may decline, as when there is no such level, or a compaction of its own has the file.
func (db *DB) CompactFile(family string, down int) error {
	handles, err := db.handles(family)
	if err != nil {
		return err
	}
	files := db.c.LiveFiles(db.db)
	defer db.c.DestroyFiles(files)
	options := db.compactFiles.NewOptions()
	defer db.compactFiles.DestroyOptions(options)
	for i := range db.c.FileCount(files) {
		if db.c.FileFamily(files, i) != family {
			continue
		}
		name, level := path.Base(db.c.FileName(files, i)), db.c.FileLevel(files, i)+int32(down)
		err = db.try(func(e cerr) {
			db.compactFiles.Compact(db.db, handles[0], options, cStrings(name), 1, level, 0, 0, 0, 0, e)
		})
		break
	}
	if err != nil && declinedCompaction.MatchString(err.Error()) {
		return fmt.Errorf("%w: %w", ErrConflict, err)
	}
	return err
}

type importCalls struct {
	Export         func(ptr, ptr, string, cerr) ptr           `c:"checkpoint_export_column_family"`
	DestroyExport  func(ptr)                                  `c:"export_import_files_metadata_destroy"`
	NewOptions     func() ptr                                 `c:"import_column_family_options_create"`
	DestroyOptions func(ptr)                                  `c:"import_column_family_options_destroy"`
	Import         func(ptr, ptr, string, ptr, ptr, cerr) ptr `c:"create_column_family_with_import"`
}

// Reimport exports a column family to a folder that does not exist yet, drops it, and imports it under the same name.
// It must not run beside any other call.
func (db *DB) Reimport(f Family, folder string) error {
	handles, err := db.handles(f.Name)
	if err != nil {
		return err
	}
	var maker, exported ptr
	if err := db.try(func(e cerr) { maker = db.copies.NewCheckpoint(db.db, e) }); err != nil {
		return err
	}
	defer db.copies.DestroyCheckpoint(maker)
	if err := db.try(func(e cerr) { exported = db.imports.Export(maker, handles[0], folder, e) }); err != nil {
		return err
	}
	defer db.imports.DestroyExport(exported)
	if err := db.DropFamily(f.Name); err != nil {
		return err
	}
	options := db.imports.NewOptions()
	defer db.imports.DestroyOptions(options)
	return db.withOptions([]Options{f.Options}, func(made []ptr) error {
		var handle ptr
		err := db.try(func(e cerr) { handle = db.imports.Import(db.db, made[0], f.Name, options, exported, e) })
		if err == nil {
			db.families[f.Name] = handle
		}
		return err
	})
}
