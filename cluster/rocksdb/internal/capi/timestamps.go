package capi

import (
	"cmp"
	"encoding/binary"
	"math"
	"sync"
	"time"
)

// With user timestamps, each write gets a later one than the last, and a read asks for the latest or for one that was held.

type timestampCalls struct {
	SetTimestamp func(ptr, *timestamp, int)            `c:"readoptions_set_timestamp"`
	RaiseLow     func(ptr, ptr, *timestamp, int, cerr) `c:"increase_full_history_ts_low"`
	FamilyID     func(ptr) uint32                      `c:"column_family_handle_get_id"`
	BatchFrom    func([]byte, int) ptr                 `c:"writebatch_create_from"`
}

// timestamp is in the library's own form. It keeps a pointer to the one that a read is given.
type timestamp [8]byte

func timestampOf(n uint64) *timestamp { return (*timestamp)(binary.LittleEndian.AppendUint64(nil, n)) }

var latest = timestampOf(math.MaxUint64)

// clock is locked for the whole of a write, since RocksDB requires timestamps in the order of sequence numbers.
type clock struct {
	mu   sync.Mutex
	last uint64
	// held has the timestamps that stand for snapshots, by id.
	held map[int64]*timestamp
}

// tick follows the machine's time, so that it goes on rising after a restart. It needs mu.
func (c *clock) tick() uint64 {
	c.last = max(c.last+1, uint64(time.Now().UnixNano()))
	return c.last
}

func (c *clock) drop(id int64) (found bool) {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_, found = c.held[id]
	delete(c.held, id)
	return found
}

// HoldTimestamp is Snapshot, but by the present timestamp, of which the library knows nothing.
func (db *DB) HoldTimestamp(id int64) {
	db.clock.mu.Lock()
	defer db.clock.mu.Unlock()
	db.clock.held[id] = timestampOf(db.clock.tick())
}

// setTimestamp gives a read its timestamp, if it needs one. It returns that if it stands for the read's snapshot.
func (db *DB) setTimestamp(options ptr, snapshot int64) (past *timestamp) {
	if db.clock == nil {
		return nil
	}
	if snapshot != 0 {
		db.clock.mu.Lock()
		defer db.clock.mu.Unlock()
		past = db.clock.held[snapshot]
	}
	db.timestamps.SetTimestamp(options, cmp.Or(past, latest), len(latest))
	return past
}

// TrimHistory lets compactions drop the versions that no held timestamp can see.
func (db *DB) TrimHistory(families []string) error {
	handles, err := db.handles(families...)
	db.clock.mu.Lock()
	defer db.clock.mu.Unlock()
	low := db.clock.tick()
	for _, held := range db.clock.held {
		low = min(low, binary.LittleEndian.Uint64(held[:]))
	}
	for i := 0; err == nil && i < len(handles); i++ {
		err = db.try(func(e cerr) { db.timestamps.RaiseLow(db.db, handles[i], timestampOf(low), len(latest), e) })
	}
	return err
}

// The tags of a WriteBatch's records, which are also those in every WAL.
const (
	deleteTag       = 0x4
	putTag          = 0x5
	mergeTag        = 0x6
	singleDeleteTag = 0x8
	deleteRangeTag  = 0xe
)

// writeTimed encodes the batch itself, since the C API cannot give a merge or a range delete a timestamp.
func (db *DB) writeTimed(entries []Entry, d Durability, merge bool) error {
	db.clock.mu.Lock()
	defer db.clock.mu.Unlock()
	now := string(timestampOf(db.clock.tick())[:])
	data := binary.LittleEndian.AppendUint32(make([]byte, 8), uint32(len(entries))) // the library fills in the sequence number
	for _, e := range entries {
		family, err := db.handles(e.Family)
		if err != nil {
			return err
		}
		tag, parts := byte(putTag), []string{e.Key + now, e.Value}
		switch {
		case e.End != "":
			tag, parts[1] = deleteRangeTag, e.End+now
		case e.Single:
			tag, parts = singleDeleteTag, parts[:1]
		case e.Delete:
			tag, parts = deleteTag, parts[:1]
		case merge:
			tag = mergeTag
		}
		data = binary.AppendUvarint(append(data, tag), uint64(db.timestamps.FamilyID(family[0])))
		for _, part := range parts {
			data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
		}
	}
	batch := db.timestamps.BatchFrom(data, len(data))
	defer db.c.DestroyBatch(batch)
	return db.try(func(e cerr) { db.c.Write(db.db, db.write[d], batch, e) })
}
