package promise

import (
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
)

// Transaction follows one that has begun, to say what its reads must show and what its commit requires.
type Transaction struct {
	// Snapshot has the ID 0 if the transaction has none.
	Snapshot Moment

	now        txnState
	savePoints []txnState
}

// txnState has values by key. Nil is a delete, or an absent key.
type txnState struct {
	writes map[string]*string
	// guarded were read for update, and so must be unchanged at the commit. fromSnapshot
	// were read from the snapshot, and must be unchanged if the transaction writes them.
	guarded, fromSnapshot map[string]*string
}

// NewTransaction returns a transaction that has done nothing yet.
func NewTransaction(snapshot Moment) *Transaction {
	return &Transaction{Snapshot: snapshot, now: txnState{map[string]*string{}, map[string]*string{}, map[string]*string{}}}
}

// Wrote notes changes that the transaction will make at its commit.
func (t *Transaction) Wrote(changes []Change) {
	for _, c := range changes {
		t.now.writes[c.Key] = &c.Value
		if c.Delete {
			t.now.writes[c.Key] = nil
		}
	}
}

// Read notes the value that the transaction found for a key.
func (t *Transaction) Read(key string, value *string, forUpdate bool) {
	_, written := t.now.writes[key]
	_, guarded := t.now.guarded[key]
	switch {
	case written, guarded:
	case forUpdate:
		t.now.guarded[key] = value
	case t.Snapshot.ID != 0:
		t.now.fromSnapshot[key] = value
	}
}

// Saved notes a save point.
func (t *Transaction) Saved() {
	t.savePoints = append(t.savePoints, txnState{maps.Clone(t.now.writes), maps.Clone(t.now.guarded), maps.Clone(t.now.fromSnapshot)})
}

// HasSavePoint reports whether RolledBack may be called.
func (t *Transaction) HasSavePoint() bool { return len(t.savePoints) > 0 }

// RolledBack undoes all that followed the last save point, and removes that.
func (t *Transaction) RolledBack() {
	last := len(t.savePoints) - 1
	t.now, t.savePoints = t.savePoints[last], t.savePoints[:last]
}

// Own returns, in order, the writes that a read of the keys must show in place of what is stored.
// For more than one key it returns them all.
func (t *Transaction) Own(keys Keys) (items []history.Item) {
	for _, key := range slices.Sorted(maps.Keys(t.now.writes)) {
		if key == keys.Prefix || !keys.Exact {
			items = append(items, history.Item{Key: key, Value: t.now.writes[key]})
		}
	}
	return items
}

// Unchanged returns the values that keys must still have for a commit to succeed.
func (t *Transaction) Unchanged() map[string]*string {
	unchanged := maps.Clone(t.now.guarded)
	for key, value := range t.now.fromSnapshot {
		if _, written := t.now.writes[key]; written {
			unchanged[key] = value
		}
	}
	return unchanged
}
