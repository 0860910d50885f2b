package triage

import (
	"errors"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
)

// mostWaiting is how many failures of one symptom may be queued.
const mostWaiting = 8

var errWaiting = errors.New("another failure with this symptom is being shrunk")

// shrinkQueue shrinks one failure for each symptom at a time. Other failures with
// that symptom are probably the same bug, so they are queued and the search continues.
type shrinkQueue struct {
	// all says that no failure may be dropped, as when the cases are few and each is the only one of its sort.
	all bool

	mu sync.Mutex
	// shrinking is true for a symptom while one of its failures is being shrunk, and false afterwards.
	shrinking map[cases.Symptom]bool
	waiting   []cases.Failure
}

// take returns errWaiting if next will return f later, and errNotShrunk if too
// many wait already. first says that the symptom has had no turn before, or is to be treated so.
func (q *shrinkQueue) take(f cases.Failure) (first bool, done func(), err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.shrinking == nil {
		q.shrinking = map[cases.Symptom]bool{}
	}
	busy, seen := q.shrinking[f.Symptom.Core()]
	if busy {
		alike := slices.DeleteFunc(slices.Clone(q.waiting), func(w cases.Failure) bool { return w.Symptom.Core() != f.Symptom.Core() })
		if len(alike) >= mostWaiting && !q.all && f.Symptom.Kind != cases.Crash {
			return false, nil, errNotShrunk
		}
		q.waiting = append(q.waiting, f)
		return false, nil, errWaiting
	}
	q.shrinking[f.Symptom.Core()] = true
	return !seen || q.all, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.shrinking[f.Symptom.Core()] = false
	}, nil
}

// next returns a failure that need wait no longer.
func (q *shrinkQueue) next() (f cases.Failure, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.IndexFunc(q.waiting, func(w cases.Failure) bool { return !q.shrinking[w.Symptom.Core()] })
	if i < 0 {
		return f, false
	}
	f = q.waiting[i]
	q.waiting = slices.Delete(q.waiting, i, i+1)
	return f, true
}
