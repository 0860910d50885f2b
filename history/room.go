package history

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/stalemate-dev/stalemate/internal/memory"
)

// ErrOutOfMemory says that a history is too large to read and judge here. The history may be sound.
var ErrOutOfMemory = errors.New("out of memory")

const (
	// roomInterval is how many operations and items are read between two looks at the memory.
	roomInterval = 1 << 15
	// Judging takes about bytesToJudge for each of those, on top of the history and the next few of Go's arenas.
	bytesToJudge = 200
	spareBytes   = 96 << 20
	rowBytes     = int64(unsafe.Sizeof(Row{}))
	// mostInMemory is the length from which a history lies on disk, however much memory there is.
	mostInMemory = 4 << 20
	// A plain read or write then takes only bytesOnTop of memory. The table of strings takes
	// bytesToGrow for each, at the moment when it doubles.
	bytesOnTop  = 12
	bytesToGrow = 24
	// Each value takes bytesOfValue, and each operation of the key that is being judged bytesOfKeysOperation.
	bytesOfValue         = 36
	bytesOfKeysOperation = 130
)

// Size is the least that a history will have, as far as that is known before its run.
type Size struct {
	// Writes counts those of the Operations that each write a value of their own. Busiest counts those on the busiest key.
	Operations, Writes, Busiest int64
}

// Plus returns the size of two histories together, which may have other keys.
func (s Size) Plus(other Size) Size {
	return Size{s.Operations + other.Operations, s.Writes + other.Writes, max(s.Busiest, other.Busiest)}
}

// CheckRoom fails if this machine certainly could not judge a history of that size.
func (s Size) CheckRoom() (err error) {
	operations := s.Operations
	if operations < roomInterval {
		return nil
	}
	room, need := memory.Left(), operations*bytesOnTop+s.Writes*bytesOfValue+s.Busiest*bytesOfKeysOperation+spareBytes
	switch {
	case operations > maxOps:
		err = fmt.Errorf("the limit is %d", maxOps)
	case room.Bytes < need:
		err = fmt.Errorf("that takes %d MiB, and %s leaves %d", need>>20, room.Limit, room.Bytes>>20)
	case room.Bytes < operations*(rowBytes+bytesToJudge)+spareBytes:
		err = memory.CheckScratch(operations * rowBytes)
	}
	if err != nil {
		return fmt.Errorf("its %d operations could not be judged: %w. Lower the rate, or split it into shorter runs with --repeat", operations, err)
	}
	return nil
}

// Share returns how many rows a reader may copy into memory at a time, if the history is so long that
// they lie on disk. It is then quick to visit only in order. Share returns 0 for any other history.
func (h *History) Share() int { return h.share }

// Close frees the disk that a long history takes, after which neither it nor any of its Rows may be used.
// A nil history may be closed too.
func (h *History) Close() {
	if h != nil {
		h.rows.scratch.Close()
	}
}

// moveToDisk leaves the history in memory if it fails.
func (h *History) moveToDisk(share int) error {
	scratch, err := memory.NewScratch()
	if err != nil {
		return err
	}
	h.share, h.rows.scratch = share, scratch
	for i, chunk := range h.rows.all {
		h.rows.all[i] = append(h.rows.newChunk(), chunk...)
	}
	return nil
}

// makeRoom counts what a line adds, and moves a long history to disk. It fails before the history
// outgrows the memory that judging it would need even so.
func (h *History) makeRoom(r *Row, d *detail) error {
	before := h.weight
	h.weight += 1 + len(d.entries) + len(d.steps)/2
	// A key is new if its symbol is, since symbols count up.
	if r.detail == 0 && r.Key <= h.newestKey && h.kinds[r.kind] != Append {
		h.plain++
	}
	h.newestKey = max(h.newestKey, r.Key)
	if before/roomInterval == h.weight/roomInterval {
		return nil
	}
	var noDisk error
	if h.share == 0 && !h.staysInMemory && (h.Len() >= mostInMemory || memory.Left().Bytes < h.bytesNeeded()) {
		noDisk = h.moveToDisk(max(1, h.Len()/2))
	}
	if room := memory.Left(); room.Bytes < h.bytesNeeded() {
		return errors.Join(fmt.Errorf("%w: %s leaves %d MiB after %d operations, which is too little to judge them; raise that limit, or judge the history on a larger machine",
			ErrOutOfMemory, room.Limit, room.Bytes>>20, h.Len()), noDisk)
	}
	return nil
}

func (h *History) bytesNeeded() int64 {
	if h.share == 0 {
		return int64(h.weight)*bytesToJudge + spareBytes
	}
	judging := int64(h.weight-h.plain)*bytesToJudge + int64(h.plain)*bytesOnTop + int64(h.share)*rowBytes
	return max(judging, int64(h.Symbols())*bytesToGrow) + spareBytes
}
