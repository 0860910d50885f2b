package pd

import "github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"

const ringSize = 4096

// ring holds the latest changes, each as a frame of its own. One that belongs
// to no graph has only Rev and Keys. The caller must hold the lock.
type ring struct {
	slots [ringSize]wire.Frame
	// The changes are numbered; those from first up to next are held.
	first, next uint64
}

// add never waits for a reader: one that falls behind finds a gap.
func (r *ring) add(change wire.Frame) {
	r.slots[r.next%ringSize] = change
	r.next++
	if r.next-r.first > ringSize {
		r.first++
	}
}

// forget leaves every reader with a gap.
func (r *ring) forget() {
	r.next++
	r.first = r.next
}

// from returns the changes from a cursor on, or false if some are gone.
func (r *ring) from(cursor uint64) (changes []wire.Frame, whole bool) {
	if cursor < r.first {
		return nil, false
	}
	for ; cursor < r.next; cursor++ {
		changes = append(changes, r.slots[cursor%ringSize])
	}
	return changes, true
}

// keysBetween returns the keys of a graph that changed after revision since, up
// to its latest, or false if the ring cannot tell.
func (r *ring) keysBetween(graph string, since, latest uint64) (keys []string, whole bool) {
	for i := r.next; i > r.first && latest > since; i-- {
		if change := r.slots[(i-1)%ringSize]; change.Graph == graph {
			if change.Gap {
				return nil, false
			}
			keys, latest = append(keys, change.Keys...), change.From
		}
	}
	return keys, latest == since
}
