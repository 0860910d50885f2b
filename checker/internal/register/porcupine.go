package register

import (
	"cmp"
	"maps"
	"slices"

	"github.com/anishathalye/porcupine"
)

type action uint8

const (
	reads action = iota
	writes
	swaps
	// offers makes an unknown delete available. Such a delete matters only
	// just before something finds the key absent, so the state counts them,
	// and they do not overlap all that follows.
	offers
	// ends follows all that returned. What is left may never have happened.
	ends
)

// event is an operation as porcupine gets it, its read already widened.
type event struct {
	call, ret   int64
	action      action
	value, from Value
	// turn numbers a segment's reads of an absent key, from 1. If they can be
	// placed at all, they can be in that order, which spares trying the others.
	turn int32
}

type state struct {
	value Value
	spare int32 // unknown deletes not yet used
	turn  int32 // of the last read that had one
	ended bool
}

func (s state) hash() uint64 { return uint64(s.value)<<32 | uint64(s.spare) }

func (s state) step(e *event) (state, bool) {
	if s.ended || e.action == ends {
		return state{ended: true}, true
	}
	if e.turn != 0 {
		s.turn++
		if s.turn != e.turn {
			return s, false
		}
	}
	switch {
	case e.action == offers:
		s.spare++
	case e.action == writes:
		s.value = e.value
	case s.value == e.from:
		s.value = e.value
	case e.from == Absent && s.spare > 0:
		s.value = e.value
		s.spare--
	default:
		return s, false
	}
	return s, true
}

// askPorcupine splits a timeline where nothing is in flight, and carries over
// every state that the key can be in.
func (s *Solver) askPorcupine(t timeline) Answer {
	events, states := t.events, []state{{value: t.initial}}
	for len(events) > 0 {
		n, settled := s.cut(events)
		segment := events[:n]
		events = events[n:]
		if !s.affords(n) {
			return Unknown
		}
		spare := slices.ContainsFunc(states, func(s state) bool { return s.spare > 0 })
		var answer Answer
		if len(events) == 0 || settled && !spare {
			answer = s.searchSegment(segment, states, nil)
			states = []state{{value: segment[n-1].value}}
		} else {
			states, answer = s.endStates(segment, states)
		}
		if answer != Legal {
			return answer
		}
	}
	return Legal
}

// cut returns the length of the first segment, and whether its last event
// settles the key's state. Other cuts need a search of every order, so they
// are put off for longer.
func (s *Solver) cut(events []event) (n int, settled bool) {
	least, patience := cmp.Or(s.segment, 64), cmp.Or(s.segment, 1024)
	busy, written, offered := BeforeAll, BeforeAll, false
	for i := range events[:len(events)-1] {
		e := &events[i]
		offered = offered || e.action == offers
		settled = !offered && e.call > written
		busy = max(busy, e.ret)
		if e.action != reads {
			written = max(written, e.ret)
		}
		if events[i+1].call > busy && (settled && i+1 >= least || i+1 >= patience) {
			return i + 1, settled
		}
	}
	return len(events), false
}

// endStates returns every state in which a segment can leave the key, but for
// those that differ from another only in having fewer deletes to spare.
func (s *Solver) endStates(segment []event, from []state) ([]state, Answer) {
	spare := map[Value]int32{}
	if s.searchSegment(segment, from, func(end state) { spare[end.value] = max(spare[end.value], end.spare) }) == Unknown {
		return nil, Unknown
	}
	if len(spare) == 0 {
		return nil, Illegal
	}
	var states []state
	for _, value := range slices.Sorted(maps.Keys(spare)) {
		states = append(states, state{value: value, spare: spare[value]})
	}
	return states, Legal
}

// searchSegment searches a segment from each state in turn. Given reached, it refuses
// the end, so that porcupine goes on to try every order.
func (s *Solver) searchSegment(segment []event, from []state, reached func(state)) Answer {
	ops := make([]porcupine.Operation, len(segment), len(segment)+1)
	turn := int32(0)
	for i := range segment {
		if e := &segment[i]; e.action == reads && e.value == Absent {
			turn++
			e.turn = turn
		}
		ops[i] = porcupine.Operation{Input: &segment[i], Call: segment[i].call, Return: segment[i].ret}
	}
	ops = append(ops, porcupine.Operation{Input: &event{action: ends}, Call: Never - 1, Return: Never - 1})
	step := func(now state, e *event) (state, bool) {
		if e.action == ends && reached != nil {
			reached(now)
			return now, false
		}
		return now.step(e)
	}
	for _, init := range from {
		if answer := meteredCheck(s, ops, init, state.hash, step); answer != Illegal {
			return answer
		}
	}
	return Illegal
}
