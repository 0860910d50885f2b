// Package tape lets a sweep try a power cut without running again the steps that lead to it.
//
// A traced run fills a Tape with the answers that its nodes gave, and with an Image of each
// state that a cut could have left. A later run of the same steps is given a Playback of
// the tape's beginning. Its nodes are asked nothing until the power goes: the answers come
// from the tape, and the cut puts the image in the data folder. The rest of the run is real.
package tape

import (
	"cmp"
	"slices"
	"sync"
)

// Call is a request to a node, and its answer. Only the system knows their types.
type Call struct {
	// At is when the request was sent, by the history's clock.
	At              int64
	Request, Answer any
}

// Tape is the record of one run. The zero value is empty, and it is safe for concurrent use.
type Tape struct {
	mu     sync.Mutex
	calls  map[string][]Call
	states map[string][]State
	// last has the number of the state in which each disk ended.
	last map[string]int64
}

// LastState stands for the number of the state in which a disk ended.
const LastState = -1

// State is an image, with the number that the node's disk gave that state.
type State struct {
	Durable int64
	Image   Image
}

// Record adds a call that a node has answered.
func (t *Tape) Record(node string, call Call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.calls == nil {
		t.calls = map[string][]Call{}
	}
	t.calls[node] = append(t.calls[node], call)
}

// RecordStates sets the states of a node's disk, in the order of their numbers, and the number of its last.
func (t *Tape) RecordStates(node string, states []State, last int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.states == nil {
		t.states, t.last = map[string][]State{}, map[string]int64{}
	}
	t.states[node], t.last[node] = states, last
}

// Until returns a playback of the calls that were sent before a time, which ends in a state of a
// node's disk. It returns nil if that state has no image, or if the system has recorded nothing.
func (t *Tape) Until(at int64, node string, durable int64) *Playback {
	t.mu.Lock()
	defer t.mu.Unlock()
	if durable == LastState {
		durable = t.last[node]
	}
	i, saved := slices.BinarySearchFunc(t.states[node], durable, func(s State, durable int64) int { return cmp.Compare(s.Durable, durable) })
	if !saved || t.calls == nil {
		return nil
	}
	p := &Playback{Image: t.states[node][i].Image, left: map[string][]Call{}, ranOut: make(chan struct{})}
	for name, calls := range t.calls {
		end, _ := slices.BinarySearchFunc(calls, at, func(c Call, at int64) int { return cmp.Compare(c.At, at) })
		p.left[name] = calls[:end]
	}
	return p
}

// Playback answers for the nodes of one run, until it is stopped. It is safe for concurrent use.
type Playback struct {
	// Image is what the power cut leaves.
	Image Image

	mu      sync.Mutex
	left    map[string][]Call
	stopped bool
	ranOut  chan struct{}
	once    sync.Once
}

// Playing reports whether the playback answers in place of the nodes. A nil one does not.
func (p *Playback) Playing() bool {
	if p == nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.stopped
}

// Next returns a node's next call. If there is none, the power cut is due, and the request must get no answer.
func (p *Playback) Next(node string) (call Call, answered bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.left[node]) == 0 {
		p.once.Do(func() { close(p.ranOut) })
		return call, false
	}
	call, p.left[node] = p.left[node][0], p.left[node][1:]
	return call, true
}

// RanOut is closed once a node has been asked for more than the playback has.
func (p *Playback) RanOut() <-chan struct{} { return p.ranOut }

// Stop lets the nodes answer from now on. It reports whether every call was played, as it is
// if the run has taken the same course as the recorded one.
func (p *Playback) Stop() (complete bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	for _, calls := range p.left {
		if len(calls) > 0 {
			return false
		}
	}
	return true
}
