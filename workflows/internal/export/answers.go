package export

import (
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// maxAnswers bounds the answers that the checks are asked about for one read.
const maxAnswers = 64

// answers returns what a read would have shown after each of the steps' writes, the latest first.
// It only proposes: the checks decide which are allowed.
func answers(steps []cluster.TakenStep, read history.Op) (all []history.Op) {
	for _, unknownApplies := range []bool{false, true} {
		state := state{}
		found := []history.Op{state.show(read)}
		for _, s := range steps {
			effects := lines(s)
			if s.Line.Kind == history.LoadKeys {
				effects[0].Kind, effects[0].Items = history.Batch, s.Items
			}
			for _, op := range effects {
				if applies := op.Outcome == history.OK || op.Outcome == history.Unknown && unknownApplies; applies && state.apply(op) {
					if answer := state.show(read); !sameAnswer(answer, found[len(found)-1]) {
						found = append(found[max(0, len(found)-maxAnswers):], answer)
					}
				}
			}
		}
		for _, answer := range slices.Backward(found) {
			if !slices.ContainsFunc(all, func(old history.Op) bool { return sameAnswer(old, answer) }) {
				all = append(all, answer)
			}
		}
	}
	return all
}

// state has the members of each key that is present. A key that was put has one.
type state map[string][]string

// apply reports whether an operation is a write.
func (s state) apply(op history.Op) bool {
	switch op.Kind {
	case history.Put, history.Create, history.CAS, history.Delete:
		s.write(history.Item{Key: op.Key, Value: op.Value})
	case history.Batch:
		s.write(op.Items...)
	case history.Append:
		s[op.Key] = slices.Concat(s[op.Key], []string{*op.Value})
	case history.Txn:
		for _, item := range op.Appended() {
			s[item.Key] = slices.Concat(s[item.Key], []string{*item.Value})
		}
	case history.DeleteRange:
		maps.DeleteFunc(s, func(key string, _ []string) bool { return bounds(op).Has(key) })
	default:
		return false
	}
	return true
}

func (s state) write(items ...history.Item) {
	for _, item := range items {
		delete(s, item.Key)
		if item.Value != nil {
			s[item.Key] = []string{*item.Value}
		}
	}
}

func bounds(op history.Op) history.Coverage {
	return history.Coverage{Prefix: op.Prefix, Lower: op.Lower, Upper: op.Upper, Except: op.Except}
}

// show returns the read with this state as its answer.
func (s state) show(read history.Op) history.Op {
	if read.Own != nil {
		s = maps.Clone(s)
		s.write(read.Own...)
	}
	if read.Kind == history.Get {
		members := s[read.Key]
		read.Value = nil
		if len(members) > 1 || read.Members != nil {
			read.Members = append([]string{}, members...)
		} else if len(members) == 1 {
			read.Value = &members[0]
		}
		return read
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(key string) bool { return !bounds(read).Has(key) })
	if read.Order == history.Descending {
		slices.Reverse(keys)
	}
	read.Items = nil
	if read.Limit > 0 {
		keys = keys[:min(len(keys), read.Limit)]
	}
	for _, key := range keys {
		read.Items = append(read.Items, history.Item{Key: key, Value: new(strings.Join(s[key], ","))})
	}
	return read
}

func sameAnswer(a, b history.Op) bool {
	sameItem := func(x, y history.Item) bool { return x.Key == y.Key && sameValue(x.Value, y.Value) }
	return a.Outcome == b.Outcome && sameValue(a.Value, b.Value) && slices.Equal(a.Members, b.Members) && slices.EqualFunc(a.Items, b.Items, sameItem)
}

func sameValue(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }
