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
)

// CheckRoomFor fails if this machine certainly could not judge a history of that many operations.
func CheckRoomFor(operations int64) error {
	need := operations*(int64(unsafe.Sizeof(Row{}))+bytesToJudge) + spareBytes
	if operations < roomInterval {
		return nil
	}
	if room := memory.Left(); room.Bytes < need {
		return fmt.Errorf("judging its %d operations would take %d MiB, and %s leaves %d; lower the rate, or split it into shorter runs with --repeat",
			operations, need>>20, room.Limit, room.Bytes>>20)
	}
	return nil
}

// checkRoom counts what a line adds, and fails before the history outgrows the memory that judging it would need.
func (h *History) checkRoom(items int) error {
	before := h.weight
	h.weight += 1 + items
	if before/roomInterval == h.weight/roomInterval {
		return nil
	}
	if room := memory.Left(); room.Bytes < int64(h.weight)*bytesToJudge+spareBytes {
		return fmt.Errorf("%w: %s leaves %d MiB after %d operations, which is too little to judge them; raise that limit, or judge the history on a larger machine",
			ErrOutOfMemory, room.Limit, room.Bytes>>20, h.Len())
	}
	return nil
}
