package capi

import (
	"slices"
	"strings"
)

// Entry is one key, in a column family.
type Entry struct {
	Family, Key, Value string
	Delete             bool
	// Single makes a delete a SingleDelete, and End makes it a DeleteRange from Key.
	Single bool
	End    string
}

// Write applies the entries as one batch; with merge, as merge operands.
func (db *DB) Write(entries []Entry, d Durability, merge bool) error {
	if db.clock != nil {
		return db.writeTimed(entries, d, merge)
	}
	batch := db.c.NewBatch()
	defer db.c.DestroyBatch(batch)
	put := db.c.BatchPut
	if merge {
		put = db.c.BatchMerge
	}
	for _, e := range entries {
		family, err := db.handles(e.Family)
		switch {
		case err != nil:
			return err
		case e.End != "":
			db.c.BatchDeleteRange(batch, family[0], e.Key, len(e.Key), e.End, len(e.End))
		case e.Single:
			db.c.BatchSingleDelete(batch, family[0], e.Key, len(e.Key))
		case e.Delete:
			db.c.BatchDelete(batch, family[0], e.Key, len(e.Key))
		default:
			put(batch, family[0], e.Key, len(e.Key), e.Value, len(e.Value))
		}
	}
	return db.tryLocking(func(e cerr) { db.c.Write(db.db, db.write[d], batch, e) })
}

type ingestCalls struct {
	NewEnvOptions     func() ptr                                `c:"envoptions_create"`
	DestroyEnvOptions func(ptr)                                 `c:"envoptions_destroy"`
	NewWriter         func(ptr, ptr) ptr                        `c:"sstfilewriter_create"`
	Open              func(ptr, string, cerr)                   `c:"sstfilewriter_open"`
	Put               func(ptr, string, int, string, int, cerr) `c:"sstfilewriter_put"`
	Delete            func(ptr, string, int, cerr)              `c:"sstfilewriter_delete"`
	Finish            func(ptr, cerr)                           `c:"sstfilewriter_finish"`
	DestroyWriter     func(ptr)                                 `c:"sstfilewriter_destroy"`
	NewOptions        func() ptr                                `c:"ingestexternalfileoptions_create"`
	DestroyOptions    func(ptr)                                 `c:"ingestexternalfileoptions_destroy"`
	Ingest            func(ptr, ptr, []*byte, int, ptr, cerr)   `c:"ingest_external_file_cf"`
}

// Ingest writes the entries to an SST file with the family's options, and adds a copy of it to the family.
func (db *DB) Ingest(f Family, entries []Entry, file string, fields Fields) error {
	family, err := db.handles(f.Name)
	if err != nil {
		return err
	}
	if err := db.withOptions([]Options{f.Options}, func(made []ptr) error { return db.writeTable(made[0], entries, file) }); err != nil {
		return NotSent(err)
	}
	options := db.ingest.NewOptions()
	defer db.ingest.DestroyOptions(options)
	db.set(IngestOptions, options, fields)
	return db.try(func(e cerr) { db.ingest.Ingest(db.db, family[0], cStrings(file), 1, options, e) })
}

func (l *Library) writeTable(options ptr, entries []Entry, file string) error {
	env := l.ingest.NewEnvOptions()
	defer l.ingest.DestroyEnvOptions(env)
	writer := l.ingest.NewWriter(env, options)
	defer l.ingest.DestroyWriter(writer)
	if err := l.try(func(e cerr) { l.ingest.Open(writer, file, e) }); err != nil {
		return err
	}
	for _, entry := range slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return strings.Compare(a.Key, b.Key) }) {
		err := l.try(func(e cerr) {
			if entry.Delete {
				l.ingest.Delete(writer, entry.Key, len(entry.Key), e)
			} else {
				l.ingest.Put(writer, entry.Key, len(entry.Key), entry.Value, len(entry.Value), e)
			}
		})
		if err != nil {
			return err
		}
	}
	return l.try(func(e cerr) { l.ingest.Finish(writer, e) })
}
