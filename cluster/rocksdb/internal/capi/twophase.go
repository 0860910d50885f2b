package capi

import (
	"fmt"
	"unsafe"
)

type twoPhaseCalls struct {
	Prepare   func(ptr, cerr)              `c:"transaction_prepare"`
	SetName   func(ptr, string, int, cerr) `c:"transaction_set_name"`
	Name      func(ptr, *int) *byte        `c:"transaction_get_name"`
	Prepared  func(ptr, *int) *ptr         `c:"transactiondb_get_prepared_transactions"`
	Base      func(ptr) ptr                `c:"transactiondb_get_base_db"`
	CloseBase func(ptr)                    `c:"transactiondb_close_base_db"`
}

// recoverPrepared finds the transactions that an earlier open left prepared.
func (db *DB) recoverPrepared() {
	var count, size int
	recovered := db.twoPhase.Prepared(db.outer, &count)
	defer db.c.Free(unsafe.Pointer(recovered))
	for _, txn := range unsafe.Slice(recovered, count) {
		name := db.twoPhase.Name(txn, &size)
		db.prepared[copied(name, size)] = txn
		db.c.Free(unsafe.Pointer(name))
	}
}

// Prepare runs the first phase of a transaction that writes the entries.
func (db *DB) Prepare(name string, entries []Entry, fields Fields) error {
	txn := db.beginPessimistic(Durability{}, false, fields)
	err := db.try(func(e cerr) { db.twoPhase.SetName(txn, name, len(name), e) })
	for _, entry := range entries {
		if err == nil {
			err = db.stage(txn, entry)
		}
	}
	if err != nil {
		err = NotSent(err)
	} else {
		err = db.try(func(e cerr) { db.twoPhase.Prepare(txn, e) })
	}
	if err != nil {
		db.txn.Destroy(txn)
		return err
	}
	db.prepared[name] = txn
	return nil
}

// PrepareBegun runs the first phase of a transaction that Begin started. End runs the second.
func (db *DB) PrepareBegun(id int64, name string) error {
	return db.transactions.use(id, func(txn ptr) error {
		if err := db.try(func(e cerr) { db.twoPhase.SetName(txn, name, len(name), e) }); err != nil && !db.namesTransactions { // or it has a name already
			return err
		}
		return db.try(func(e cerr) { db.twoPhase.Prepare(txn, e) })
	})
}

// Commit commits a prepared transaction.
func (db *DB) Commit(name string) error { return db.finish(name, db.txn.Commit) }

// Rollback abandons a prepared transaction.
func (db *DB) Rollback(name string) error { return db.finish(name, db.txn.Rollback) }

func (db *DB) finish(name string, how func(ptr, cerr)) error {
	txn := db.prepared[name]
	if txn == 0 {
		return fmt.Errorf("%w: transaction %s is not prepared", ErrNotSent, name)
	}
	delete(db.prepared, name)
	defer db.txn.Destroy(txn)
	return db.try(func(e cerr) { how(txn, e) })
}
