package workflows

import (
	"errors"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
)

// mostWaiting is for each symptom.
const mostWaiting = 8

var errWaiting = errors.New("another failure with this symptom is being shrunk")

// turns lets one failure of a symptom be shrunk at a time, since the others are
// likely to be the same bug. They wait, and their workers go on.
type turns struct {
	mu sync.Mutex
	// busy has each symptom that ever had a turn.
	busy    map[shrink.Symptom]bool
	waiting []shrink.Failure
}

// take returns errWaiting if next will return f later, and errUnplaced if too
// many wait already. first says that the symptom has had no turn before.
func (t *turns) take(f shrink.Failure) (first bool, done func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	busy, seen := t.busy[f.Symptom]
	if busy {
		alike := slices.DeleteFunc(slices.Clone(t.waiting), func(w shrink.Failure) bool { return w.Symptom != f.Symptom })
		if len(alike) == mostWaiting {
			return false, nil, errUnplaced
		}
		t.waiting = append(t.waiting, f)
		return false, nil, errWaiting
	}
	t.busy[f.Symptom] = true
	return !seen, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.busy[f.Symptom] = false
	}, nil
}

// next returns a failure that need wait no longer.
func (t *turns) next() (f shrink.Failure, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.waiting, func(w shrink.Failure) bool { return !t.busy[w.Symptom] })
	if i < 0 {
		return f, false
	}
	f = t.waiting[i]
	t.waiting = slices.Delete(t.waiting, i, i+1)
	return f, true
}
