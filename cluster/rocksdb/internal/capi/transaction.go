package capi

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unsafe"
)

// These, in milliseconds, are short, since a script's next step is what would free the lock.
const lockTimeout, hurriedLockTimeout = 5, 1

// writeUnprepared is a rocksdb::TxnDBWritePolicy.
const writeUnprepared = 2

// ErrConflict marks a call that lost to another transaction or write, and so had no effect.
var ErrConflict = errors.New("conflict")

type transactionCalls struct {
	Put          func(ptr, ptr, string, int, string, int, cerr)           `c:"transaction_put_cf"`
	Delete       func(ptr, ptr, string, int, cerr)                        `c:"transaction_delete_cf"`
	Get          func(ptr, ptr, ptr, string, int, *int, cerr) *byte       `c:"transaction_get_cf"`
	GetForUpdate func(ptr, ptr, ptr, string, int, *int, bool, cerr) *byte `c:"transaction_get_for_update_cf"`
	NewIter      func(ptr, ptr, ptr) ptr                                  `c:"transaction_create_iterator_cf"`
	Snapshot     func(ptr) unsafe.Pointer                                 `c:"transaction_get_snapshot"`
	SavePoint    func(ptr)                                                `c:"transaction_set_savepoint"`
	RollbackTo   func(ptr, cerr)                                          `c:"transaction_rollback_to_savepoint"`
	Commit       func(ptr, cerr)                                          `c:"transaction_commit"`
	Rollback     func(ptr, cerr)                                          `c:"transaction_rollback"`
	Destroy      func(ptr)                                                `c:"transaction_destroy"`

	NewDBOptions          func() ptr                                                     `c:"transactiondb_options_create"`
	SetLockTimeout        func(ptr, int64)                                               `c:"transactiondb_options_set_transaction_lock_timeout"`
	SetDefaultLockTimeout func(ptr, int64)                                               `c:"transactiondb_options_set_default_lock_timeout"`
	DestroyDBOptions      func(ptr)                                                      `c:"transactiondb_options_destroy"`
	Open                  func(ptr, ptr, string, int32, []*byte, []ptr, []ptr, cerr) ptr `c:"transactiondb_open_column_families"`
	CreateFamily          func(ptr, ptr, string, cerr) ptr                               `c:"transactiondb_create_column_family"`
	Close                 func(ptr)                                                      `c:"transactiondb_close"`
	NewOptions            func() ptr                                                     `c:"transaction_options_create"`
	SetSnapshot           func(ptr, bool)                                                `c:"transaction_options_set_set_snapshot"`
	DestroyOptions        func(ptr)                                                      `c:"transaction_options_destroy"`
	Begin                 func(ptr, ptr, ptr, ptr) ptr                                   `c:"transaction_begin"`

	OpenOptimistic           func(ptr, string, int32, []*byte, []ptr, []ptr, cerr) ptr `c:"optimistictransactiondb_open_column_families"`
	OptimisticBase           func(ptr) ptr                                             `c:"optimistictransactiondb_get_base_db"`
	CloseOptimisticBase      func(ptr)                                                 `c:"optimistictransactiondb_close_base_db"`
	CloseOptimistic          func(ptr)                                                 `c:"optimistictransactiondb_close"`
	NewOptimisticOptions     func() ptr                                                `c:"optimistictransaction_options_create"`
	SetOptimisticSnapshot    func(ptr, bool)                                           `c:"optimistictransaction_options_set_set_snapshot"`
	DestroyOptimisticOptions func(ptr)                                                 `c:"optimistictransaction_options_destroy"`
	BeginOptimistic          func(ptr, ptr, ptr, ptr) ptr                              `c:"optimistictransaction_begin"`
}

// lockBucketCalls open an OptimisticTransactionDB with a chosen number of locks. Older releases lack them.
type lockBucketCalls struct {
	New     func() ptr                                                     `c:"optimistictransactiondb_options_create"`
	Set     func(ptr, uint32)                                              `c:"optimistictransactiondb_options_set_occ_lock_buckets"`
	Destroy func(ptr)                                                      `c:"optimistictransactiondb_options_destroy"`
	Open    func(ptr, ptr, string, int32, []*byte, []ptr, []ptr, cerr) ptr `c:"optimistictransactiondb_open_column_families_with_otxn_db_options"`
}

// hurriedLockBuckets stands for the default of a million, which take longer to make than the rest of an open.
const hurriedLockBuckets = 4096

// openOptimistic opens an OptimisticTransactionDB. made has the database's options, and then those of each family.
func (db *DB) openOptimistic(o Opening, made []ptr, names []*byte, handles []ptr, e cerr) {
	if !o.Hurried || db.buckets.Open == nil {
		db.outer = db.txn.OpenOptimistic(made[0], o.Data, int32(len(names)), names, made[1:], handles, e)
		return
	}
	options := db.buckets.New()
	defer db.buckets.Destroy(options)
	db.buckets.Set(options, hurriedLockBuckets)
	db.outer = db.buckets.Open(made[0], options, o.Data, int32(len(names)), names, made[1:], handles, e)
}

// openPessimistic opens a TransactionDB. Plain writes go through it too, and take its locks.
func (db *DB) openPessimistic(o Opening, open func(options ptr) ptr) {
	fields, timeout := o.Transactions, int64(lockTimeout)
	if o.Hurried {
		timeout = hurriedLockTimeout
	}
	options := db.txn.NewDBOptions()
	defer db.txn.DestroyDBOptions(options)
	db.txn.SetLockTimeout(options, timeout)
	db.txn.SetDefaultLockTimeout(options, timeout)
	db.set(TransactionDBOptions, options, fields)
	db.namesTransactions = fields.Value("write_policy") == writeUnprepared
	// A rocksdb_transactiondb_t and a rocksdb_t are both one pointer, and a TransactionDB is a DB.
	db.outer = open(options)
	db.db = db.outer
}

// tryLocking is try for a call that may meet another transaction.
func (db *DB) tryLocking(call func(cerr)) error {
	err := db.try(call)
	if err == nil || db.outer == 0 {
		return err
	}
	conflicts := []string{"Resource busy", "Operation timed out", "Operation failed. Try again"}
	if slices.ContainsFunc(conflicts, func(status string) bool { return strings.HasPrefix(err.Error(), status) }) {
		return fmt.Errorf("%w: %w", ErrConflict, err)
	}
	return err
}

func (db *DB) begin(d Durability, snapshot bool) ptr {
	if db.mode == AsOptimisticPrimary {
		options := db.txn.NewOptimisticOptions()
		defer db.txn.DestroyOptimisticOptions(options)
		db.txn.SetOptimisticSnapshot(options, snapshot)
		return db.txn.BeginOptimistic(db.outer, db.write[d], options, 0)
	}
	txn := db.beginPessimistic(d, snapshot, "")
	if db.namesTransactions {
		name := fmt.Sprint("unprepared-", rand.Uint64())
		_ = db.try(func(e cerr) { db.twoPhase.SetName(txn, name, len(name), e) }) // a write would then say that it has none
	}
	return txn
}

func (db *DB) beginPessimistic(d Durability, snapshot bool, fields Fields) ptr {
	options := db.txn.NewOptions()
	defer db.txn.DestroyOptions(options)
	db.txn.SetSnapshot(options, snapshot)
	db.set(TransactionOptions, options, fields)
	return db.txn.Begin(db.outer, db.write[d], options, 0)
}

// Begin starts a transaction, which lasts until it ends or the database closes.
func (db *DB) Begin(id int64, d Durability, snapshot bool) {
	db.transactions.add(id, db.begin(d, snapshot))
}

// Stage writes in a transaction. If only some of the entries can be written, the transaction ends.
func (db *DB) Stage(id int64, entries []Entry) error {
	partly := false
	err := db.transactions.use(id, func(txn ptr) error {
		for i, e := range entries {
			if err := db.stage(txn, e); err != nil {
				partly = i > 0
				return err
			}
		}
		return nil
	})
	if partly {
		_ = db.End(id, false)
	}
	return err
}

func (db *DB) stage(txn ptr, entry Entry) error {
	family, err := db.handles(entry.Family)
	if err != nil {
		return err
	}
	return db.tryLocking(func(e cerr) {
		if entry.Delete {
			db.txn.Delete(txn, family[0], entry.Key, len(entry.Key), e)
		} else {
			db.txn.Put(txn, family[0], entry.Key, len(entry.Key), entry.Value, len(entry.Value), e)
		}
	})
}

// SavePoint sets a save point.
func (db *DB) SavePoint(id int64) error {
	return db.transactions.use(id, func(txn ptr) error {
		db.txn.SavePoint(txn)
		return nil
	})
}

// RollbackToSavePoint undoes what a transaction did since its last save point, and removes that.
func (db *DB) RollbackToSavePoint(id int64) error {
	return db.transactions.use(id, func(txn ptr) error { return db.try(func(e cerr) { db.txn.RollbackTo(txn, e) }) })
}

// End commits a transaction, or rolls it back.
func (db *DB) End(id int64, commit bool) error {
	how := db.txn.Rollback
	if commit {
		how = db.txn.Commit
	}
	return db.transactions.end(id, func(txn ptr) error {
		defer db.txn.Destroy(txn)
		return db.tryLocking(func(e cerr) { how(txn, e) })
	})
}

// Swap is a transaction that reads a key for update, and writes it if it is as from says.
func (db *DB) Swap(from, to Entry, d Durability) error {
	txn := db.begin(d, false)
	defer db.txn.Destroy(txn)
	found, err := (&Reader{db: db, Reading: Reading{ForUpdate: true}, options: db.read, txn: txn}).Get(to.Family, to.Key)
	if err == nil && (from.Delete != (found == nil) || found != nil && found[0].Value != from.Value) {
		err = fmt.Errorf("%w: the key holds another value", ErrConflict)
	}
	if err == nil {
		err = db.stage(txn, to)
	}
	if err != nil {
		return NotSent(err)
	}
	return db.tryLocking(func(e cerr) { db.txn.Commit(txn, e) })
}
