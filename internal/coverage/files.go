package coverage

import (
	"errors"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ringSize is more blocks than one case reaches.
const ringSize = 1 << 19

// ring is a lane's file. A trap takes the next entry, and stores its block's place plus 1 there.
type ring struct {
	next    atomic.Uint32
	entries [ringSize]atomic.Uint32
}

func mapRing(name string) (*ring, []byte, error) {
	memory, err := mapFile(name, int(unsafe.Sizeof(ring{})), 0)
	return (*ring)(unsafe.Pointer(unsafe.SliceData(memory))), memory, err
}

// mapFile maps a file for reading and writing, shared with every other process that does.
func mapFile(name string, size, protection int) ([]byte, error) {
	f, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE|protection, unix.MAP_SHARED)
}

var errUnsupported = errors.New("code is measured only on x86-64")
