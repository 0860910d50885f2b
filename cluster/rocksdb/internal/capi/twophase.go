package capi

import (
	"fmt"
	"unsafe"
)

type twoPhaseCalls struct {
	Prepare  func(ptr, cerr)                                `c:"transaction_prepare"`
	Begin    func(ptr, ptr, ptr, ptr) ptr                   `c:"transaction_begin"`
	SetName  func(ptr, string, int, cerr)                   `c:"transaction_set_name"`
	Name     func(ptr, *int) *byte                          `c:"transaction_get_name"`
	Put      func(ptr, ptr, string, int, string, int, cerr) `c:"transaction_put_cf"`
	Delete   func(ptr, ptr, string, int, cerr)              `c:"transaction_delete_cf"`
	Commit   func(ptr, cerr)                                `c:"transaction_commit"`
	Rollback func(ptr, cerr)                                `c:"transaction_rollback"`
	Destroy  func(ptr)                                      `c:"transaction_destroy"`

	NewOptions       func() ptr `c:"transaction_options_create"`
	DestroyOptions   func(ptr)  `c:"transaction_options_destroy"`
	NewDBOptions     func() ptr `c:"transactiondb_options_create"`
	DestroyDBOptions func(ptr)  `c:"transactiondb_options_destroy"`

	Open         func(ptr, ptr, string, int32, []*byte, []ptr, []ptr, cerr) ptr `c:"transactiondb_open_column_families"`
	CreateFamily func(ptr, ptr, string, cerr) ptr                               `c:"transactiondb_create_column_family"`
	Prepared     func(ptr, *int) *ptr                                           `c:"transactiondb_get_prepared_transactions"`
	Base         func(ptr) ptr                                                  `c:"transactiondb_get_base_db"`
	CloseBase    func(ptr)                                                      `c:"transactiondb_close_base_db"`
	Close        func(ptr)                                                      `c:"transactiondb_close"`
}

// twoPhase is the TransactionDB around a primary. Plain writes go to the
// database inside it, so they never wait for a prepared transaction's locks.
type twoPhase struct {
	db       ptr
	prepared map[string]ptr
}

func (db *DB) openTwoPhase(open func(options ptr) ptr) {
	options := db.txn.NewDBOptions()
	defer db.txn.DestroyDBOptions(options)
	outer := open(options)
	if outer == 0 {
		return
	}
	db.db, db.twoPhase = db.txn.Base(outer), &twoPhase{db: outer, prepared: map[string]ptr{}}
	var count, size int
	recovered := db.txn.Prepared(outer, &count)
	defer db.c.Free(unsafe.Pointer(recovered))
	for _, txn := range unsafe.Slice(recovered, count) {
		name := db.txn.Name(txn, &size)
		db.twoPhase.prepared[copied(name, size)] = txn
		db.c.Free(unsafe.Pointer(name))
	}
}

// closeTwoPhase leaves prepared transactions in the WAL, for the next open.
func (db *DB) closeTwoPhase() {
	for _, txn := range db.twoPhase.prepared {
		db.txn.Destroy(txn)
	}
	db.txn.CloseBase(db.db)
	db.txn.Close(db.twoPhase.db)
}

// Prepare runs the first phase of a transaction that writes the entries.
func (db *DB) Prepare(name string, entries []Entry) error {
	options := db.txn.NewOptions()
	defer db.txn.DestroyOptions(options)
	txn := db.txn.Begin(db.twoPhase.db, db.write[Durability{}], options, 0)
	err := db.try(func(e cerr) { db.txn.SetName(txn, name, len(name), e) })
	for _, entry := range entries {
		if err == nil {
			err = db.stage(txn, entry)
		}
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrNotSent, err)
	} else {
		err = db.try(func(e cerr) { db.txn.Prepare(txn, e) })
	}
	if err != nil {
		db.txn.Destroy(txn)
		return err
	}
	db.twoPhase.prepared[name] = txn
	return nil
}

func (db *DB) stage(txn ptr, entry Entry) error {
	family, err := db.handles(entry.Family)
	if err != nil {
		return err
	}
	return db.try(func(e cerr) {
		if entry.Delete {
			db.txn.Delete(txn, family[0], entry.Key, len(entry.Key), e)
		} else {
			db.txn.Put(txn, family[0], entry.Key, len(entry.Key), entry.Value, len(entry.Value), e)
		}
	})
}

// Commit commits a prepared transaction.
func (db *DB) Commit(name string) error { return db.finish(name, db.txn.Commit) }

// Rollback abandons a prepared transaction.
func (db *DB) Rollback(name string) error { return db.finish(name, db.txn.Rollback) }

func (db *DB) finish(name string, how func(ptr, cerr)) error {
	txn := db.twoPhase.prepared[name]
	if txn == 0 {
		return fmt.Errorf("%w: transaction %s is not prepared", ErrNotSent, name)
	}
	delete(db.twoPhase.prepared, name)
	defer db.txn.Destroy(txn)
	return db.try(func(e cerr) { how(txn, e) })
}
