package diagram

import (
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
)

// start returns the state before any step. A set of members starts empty.
func (m *model) start(initial *string) state {
	s := state{}
	if m.members == nil {
		for _, key := range m.keys {
			m.write(s, key, initial)
		}
	}
	return s
}

// apply reports whether a step can happen in a state, and the state after it.
// A write whose outcome is unknown can always do nothing.
func (m *model) apply(now state, s step) (bool, state) {
	switch s.Kind {
	case history.Get:
		return m.got(now, s), now
	case history.Scan:
		return m.scanned(now, s), now
	case history.Create, history.CAS:
		if !now.holds(s.Key, s.From) {
			return s.Outcome != history.OK, now
		}
	}
	next := maps.Clone(now)
	switch {
	case s.Kind == history.Append && s.Value != nil:
		next[cell{s.Key, *s.Value}] = ""
	case s.Kind == history.Batch:
		for _, item := range s.Items {
			m.write(next, item.Key, item.Value)
		}
	default:
		m.write(next, s.Key, s.Value)
	}
	return true, next
}

func (m *model) write(s state, key string, value *string) {
	if value == nil {
		maps.DeleteFunc(s, func(c cell, _ string) bool { return c.key == key })
	} else if slices.Contains(m.keys, key) {
		s[cell{key: key}] = *value
	}
}

func (s state) holds(key string, value *string) bool {
	held, present := s[cell{key: key}]
	return present == (value != nil) && (!present || held == *value)
}

func (m *model) got(now state, s step) bool {
	if s.Members == nil && m.members == nil {
		return !slices.Contains(m.keys, s.Key) || now.holds(s.Key, s.Value)
	}
	for _, c := range m.members {
		if _, present := now[c]; c.key == s.Key && present != slices.Contains(s.Members, c.member) {
			return false
		}
	}
	return true
}

func (m *model) scanned(now state, s step) bool {
	for _, key := range m.keys {
		under := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
		if !under(s.Prefix) || slices.ContainsFunc(s.Except, under) {
			continue
		}
		var value *string
		if i := slices.IndexFunc(s.Items, func(item history.Item) bool { return item.Key == key }); i >= 0 {
			value = s.Items[i].Value
		}
		if !now.holds(key, value) {
			return false
		}
	}
	return true
}
