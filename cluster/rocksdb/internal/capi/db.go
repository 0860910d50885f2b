package capi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
)

// ErrNotSent marks an error from before the library was asked to do anything.
var ErrNotSent = errors.New("not attempted")

// NotSent marks an error as one that came before anything was changed.
func NotSent(err error) error {
	if errors.Is(err, ErrNotSent) || errors.Is(err, ErrConflict) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrNotSent, err)
}

// Mode is a way to open a database.
type Mode int

// The modes.
const (
	AsPrimary Mode = iota
	// AsTransactionalPrimary is for two-phase commit alone. Plain writes go to the database
	// inside the TransactionDB, so they never wait for a prepared transaction's locks.
	AsTransactionalPrimary
	AsPessimisticPrimary
	AsOptimisticPrimary
	AsSecondary
	AsFollower
	AsReader
	// AsPlainReader names no column families, as most programs with only the default one do.
	// RocksDB then reads a fully compacted database through code of its own.
	AsPlainReader
)

// Primary reports whether the mode is one that writes.
func (m Mode) Primary() bool { return m < AsSecondary }

// Reader reports whether the mode is a read-only one.
func (m Mode) Reader() bool { return m >= AsReader }

// noHandle stands for the default family of a plain reader, which is read by the calls that take none.
const noHandle = ^ptr(0)

// Family is a column family to open or create.
type Family struct {
	Name    string
	Options Options
}

// Opening says what to open. Own is the folder of a secondary or follower.
type Opening struct {
	Mode      Mode
	Data, Own string
	Options   Options
	Families  []Family
	// Transactions are the fields of TransactionDBOptions, and Timestamps says that every key has a user timestamp.
	Transactions Fields
	Timestamps   bool
	// Objects are fields of the struct of that name.
	Objects Fields
	// Statistics has the library keep its tickers.
	Statistics bool
	// Hurried leaves out the info log, where the library allows that, and parses options less often.
	Hurried bool
	// Impatient cuts short the library's waits after an error, from now on and for the whole process.
	Impatient bool
	// Empty says that the database has no table yet.
	Empty bool
}

// DB is an open database. CreateFamily, DropFamily, Close and the calls of a
// two-phase commit must not run beside any other; the rest may.
type DB struct {
	*Library
	// Impatient says that the library's waits after an error have been cut short.
	Impatient bool
	mode      Mode
	// outer is the TransactionDB or OptimisticTransactionDB around db, if any.
	db, outer                          ptr
	families, prepared                 map[string]ptr
	snapshots, transactions, iterators held
	// iteratorOptions must outlast their iterators, which point to the timestamp in them.
	iteratorOptions held
	// clock is nil unless keys have timestamps.
	clock *clock
	// namesTransactions says that a transaction may write before it is prepared, for which it needs a name.
	namesTransactions bool
}

// ListFamilies names the column families of the database in a folder.
func (l *Library) ListFamilies(data string) (names []string, err error) {
	err = l.withKeptOptions([]Options{nil}, 1, func(o []ptr) error {
		return l.try(func(e cerr) {
			var count uintptr
			list := l.c.ListFamilies(o[0], data, &count, e)
			defer l.c.DestroyList(list, count)
			for _, name := range unsafe.Slice(list, count) {
				names = append(names, unix.BytePtrToString(name))
			}
		})
	})
	return names, err
}

// Open opens a database. A follower or a plain reader opens its first family alone.
func (l *Library) Open(o Opening) (*DB, error) {
	db := &DB{Library: l, mode: o.Mode, families: map[string]ptr{}, prepared: map[string]ptr{}}
	if o.Timestamps {
		db.clock = &clock{held: map[int64]*timestamp{}}
	}
	if o.Impatient {
		err := l.shortenWaits()
		if db.Impatient = err == nil; err != nil && !errors.Is(err, errKeepsWaits) {
			return nil, fmt.Errorf("shortening the library's waits: %w", err)
		}
	}
	if o.Mode == AsFollower {
		return db, l.withOptions([]Options{slices.Concat(o.Families[0].Options, o.Options)}, func(made []ptr) error {
			return db.openFollower(made[0], o)
		})
	}
	if o.Mode == AsPlainReader {
		db.families[family.Default] = noHandle
		return db, l.withOptions([]Options{slices.Concat(o.Families[0].Options, o.Options)}, func(made []ptr) error {
			return l.try(func(e cerr) { db.db = l.c.OpenPlain(made[0], o.Data, false, e) })
		})
	}
	sets := []Options{o.Options}
	var names []*byte
	for _, f := range o.Families {
		sets, names = append(sets, f.Options), append(names, unsafe.StringData(f.Name+"\x00"))
	}
	handles, count := make([]ptr, len(names)), int32(len(names))
	kept := 0
	if o.Hurried && o.Empty {
		kept = len(sets)
	} else if o.Hurried {
		kept = 1
	}
	err := l.withKeptOptions(sets, kept, func(made []ptr) error {
		if o.Statistics {
			l.statistics.enable(made[0])
		}
		l.setObjects(made[0], o.Objects)
		if o.Hurried && l.silent != 0 {
			l.logger.Set(made[0], l.silent)
		}
		return l.try(func(e cerr) {
			switch o.Mode {
			case AsSecondary:
				db.db = l.c.OpenSecondary(made[0], o.Data, o.Own, count, names, made[1:], handles, e)
			case AsReader:
				db.db = l.c.OpenReadOnly(made[0], o.Data, count, names, made[1:], handles, false, e)
			case AsTransactionalPrimary, AsPessimisticPrimary:
				db.openPessimistic(o, func(options ptr) ptr {
					return l.txn.Open(made[0], options, o.Data, count, names, made[1:], handles, e)
				})
			case AsOptimisticPrimary:
				db.openOptimistic(o, made, names, handles, e)
			default:
				db.db = l.c.Open(made[0], o.Data, count, names, made[1:], handles, e)
			}
		})
	})
	for i, f := range o.Families {
		db.families[f.Name] = handles[i]
	}
	if db.outer != 0 {
		db.enterOuter()
	}
	return db, err
}

func (db *DB) enterOuter() {
	switch db.mode {
	case AsOptimisticPrimary:
		db.db = db.txn.OptimisticBase(db.outer)
		return
	case AsTransactionalPrimary:
		db.db = db.twoPhase.Base(db.outer)
	default:
	}
	if db.Missing[TwoPhase] == "" {
		db.recoverPrepared()
	}
}

// Close closes a database that opened. Prepared transactions stay in the WAL, for the next open.
func (db *DB) Close() {
	for _, id := range db.iterators.ids() {
		db.DropIterator(id)
	}
	for _, id := range db.transactions.ids() {
		_ = db.End(id, false)
	}
	for _, id := range db.snapshots.ids() {
		_ = db.DropSnapshot(id)
	}
	for _, handle := range db.families {
		if handle != noHandle {
			db.c.DestroyFamily(handle)
		}
	}
	for _, txn := range db.prepared {
		db.txn.Destroy(txn)
	}
	switch db.mode {
	case AsOptimisticPrimary:
		db.txn.CloseOptimisticBase(db.db)
		db.txn.CloseOptimistic(db.outer)
	case AsTransactionalPrimary:
		db.twoPhase.CloseBase(db.db)
		db.txn.Close(db.outer)
	case AsPessimisticPrimary:
		db.txn.Close(db.outer)
	default:
		db.c.Close(db.db)
	}
}

// Families names the open column families that hold the user's keys, in order.
func (db *DB) Families() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(db.families)), func(name string) bool { return name == family.Stats })
}

// Has reports whether a column family is open.
func (db *DB) Has(family string) bool { return db.families[family] != 0 }

func (db *DB) handles(families ...string) ([]ptr, error) {
	handles := make([]ptr, len(families))
	for i, name := range families {
		if handles[i] = db.families[name]; handles[i] == 0 {
			return nil, fmt.Errorf("%w: column family %s is not open", ErrNotSent, name)
		}
	}
	return handles, nil
}

// CreateFamily adds a column family.
func (db *DB) CreateFamily(f Family) error {
	create, owner := db.c.CreateFamily, db.db
	if db.mode == AsTransactionalPrimary || db.mode == AsPessimisticPrimary {
		create, owner = db.txn.CreateFamily, db.outer
	}
	if db.Has(f.Name) {
		return fmt.Errorf("%w: column family %s exists", ErrNotSent, f.Name)
	}
	return db.withOptions([]Options{f.Options}, func(made []ptr) error {
		var handle ptr
		err := db.try(func(e cerr) { handle = create(owner, made[0], f.Name, e) })
		if err == nil {
			db.families[f.Name] = handle
		}
		return err
	})
}

// DropFamily removes a column family and its keys.
func (db *DB) DropFamily(name string) error {
	handles, err := db.handles(name)
	if err != nil {
		return err
	}
	if err := db.try(func(e cerr) { db.c.DropFamily(db.db, handles[0], e) }); err != nil {
		return err
	}
	db.c.DestroyFamily(handles[0])
	delete(db.families, name)
	return nil
}

// CatchUp is TryCatchUpWithPrimary.
func (db *DB) CatchUp() error { return db.try(func(e cerr) { db.c.CatchUp(db.db, e) }) }

// Flush flushes column families, as one group if the library can.
func (db *DB) Flush(families []string) error {
	handles, err := db.handles(families...)
	if err != nil {
		return err
	}
	if db.Missing[GroupFlush] == "" {
		return db.try(func(e cerr) { db.group.Flush(db.db, db.flush, handles, int32(len(handles)), e) })
	}
	for _, handle := range handles {
		if err := db.try(func(e cerr) { db.c.Flush(db.db, db.flush, handle, e) }); err != nil {
			return err
		}
	}
	return nil
}

// FlushWAL writes out what manual_wal_flush has held back.
func (db *DB) FlushWAL() error { return db.try(func(e cerr) { db.c.FlushWAL(db.db, false, e) }) }

// Bottommost is a rocksdb::BottommostLevelCompaction.
type Bottommost int

// What a compaction does with the bottommost level.
const (
	IfHaveFilter Bottommost = iota + 1
	Force
	ForceOptimized
)

// Compact compacts column families from one key to another, both included. An empty key is
// no bound. The C API does not say whether that worked, so it looks for a new background error.
func (db *DB) Compact(families []string, from, to string, bottommost Bottommost, fields Fields) error {
	handles, err := db.handles(families...)
	options := db.c.NewCompactOptions()
	defer db.c.DestroyCompactOptions(options)
	db.c.SetBottommost(options, uint8(bottommost))
	db.set(CompactOptions, options, fields)
	orNull := func(key string) *byte {
		if key == "" {
			return nil
		}
		return unsafe.StringData(key)
	}
	const backgroundErrors = "rocksdb.background-errors"
	before := db.Property(backgroundErrors)
	for _, handle := range handles {
		db.c.Compact(db.db, handle, options, orNull(from), len(from), orNull(to), len(to))
	}
	if err == nil && db.Property(backgroundErrors) > before {
		// An error that stops writes is the answer to an empty one.
		return cmp.Or(db.Write(nil, Durability{}, false), errors.New("a background error came during the compaction; RocksDB's log has its text"))
	}
	return err
}

// Property sums an integer property over the open column families.
func (db *DB) Property(name string) (sum int64) {
	for _, handle := range db.families {
		var value uint64
		if handle == noHandle && db.c.PlainProperty(db.db, name, &value) == 0 ||
			handle != noHandle && db.c.Property(db.db, handle, name, &value) == 0 {
			sum += int64(value)
		}
	}
	return sum
}

// Working reports whether a flush or a compaction is running.
func (db *DB) Working() bool {
	return db.Property("rocksdb.num-running-flushes")+db.Property("rocksdb.num-running-compactions") > 0
}

// Tables names the live SST files of a column family.
func (db *DB) Tables(family string) (names []string) {
	files := db.c.LiveFiles(db.db)
	defer db.c.DestroyFiles(files)
	for i := range db.c.FileCount(files) {
		if db.c.FileFamily(files, i) == family {
			names = append(names, path.Base(db.c.FileName(files, i)))
		}
	}
	return names
}
