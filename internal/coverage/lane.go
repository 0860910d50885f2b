package coverage

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/internal/machinecode"
)

// Lane is the Probe of a Map.
type Lane struct {
	of     *Map
	file   string
	memory []byte
	ring   *ring
	// taken is the ring's first entry that has not been read.
	taken   uint32
	spoiled atomic.Bool
}

// NewLane returns a lane for a cluster that is about to start.
func (m *Map) NewLane() (*Lane, error) {
	f, err := os.CreateTemp(m.dir, "lane-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.Truncate(int64(unsafe.Sizeof(ring{}))), f.Close()); err != nil {
		return nil, err
	}
	l := &Lane{of: m, file: f.Name()}
	if l.ring, l.memory, err = mapRing(l.file); err != nil {
		return nil, err
	}
	return l, nil
}

// Variables has the one that makes Arm use the lane.
func (l *Lane) Variables() []string {
	s := l.of.setup
	s.Lane = l.file
	text, _ := json.Marshal(s) // it has only strings and numbers
	return []string{variable + "=" + string(text)}
}

// Folder implements Probe.
func (l *Lane) Folder() string { return l.of.dir }

// Spoil implements Probe.
func (l *Lane) Spoil() { l.spoiled.Store(true) }

// Reach is what one case reached.
type Reach struct {
	// New counts the blocks that no case had reached before.
	New int
	// Aimed lists the functions that are aimed at in which it reached a block that few cases have.
	Aimed []int
}

// Take implements Probe.
func (l *Lane) Take() (r Reach) {
	m, end := l.of, l.ring.next.Load()
	spoiled := l.spoiled.Swap(false)
	m.mu.Lock()
	defer m.mu.Unlock()
	for ; l.taken != end; l.taken++ {
		block := int32(l.ring.entries[l.taken%ringSize].Swap(0)) - 1
		if block < 0 { // its process was killed inside the trap, or is still there
			continue
		}
		if !m.seen[block] {
			m.seen[block] = true
			r.New++
		}
		w := m.watched[block]
		if w == nil {
			continue
		}
		if spoiled {
			w.spoiled = true
		} else {
			w.sound++
		}
		if w.aimed && !spoiled {
			r.Aimed, w.told = append(r.Aimed, w.function), w.told+1
		}
		if w.sound == 0 || w.aimed && w.told < aimedCases {
			m.code[block] = machinecode.Breakpoint
		}
	}
	slices.Sort(r.Aimed)
	r.Aimed = slices.Compact(r.Aimed)
	return r
}

// Close implements Probe.
func (l *Lane) Close() error {
	l.Spoil()
	l.Take()
	return errors.Join(unix.Munmap(l.memory), os.Remove(l.file))
}
