package history

import (
	"errors"
	"fmt"
)

// Txn is a transaction: its Steps take effect together, or not at all. A line of this kind
// with no steps is a system's own verb.
const Txn Kind = "txn"

// IsolationLevels are those that transactions can be held to, from the weakest.
var IsolationLevels = []string{"read-committed", "snapshot", "serializable", "strict-serializable"}

// Step is one part of a transaction: a Get of a list, or an Append to one.
type Step struct {
	Kind Kind   `json:"op"`
	Key  string `json:"key"`
	// Value is what an append adds.
	Value *string `json:"value,omitempty"`
	// Members are what a get found, in order, if its transaction is OK.
	Members []string `json:"members,omitzero"`
}

// Operand writes the step as a scenario does: KEY for a get, and +KEY for an append.
func (s Step) Operand() string {
	if s.Kind == Append {
		return "+" + s.Key
	}
	return s.Key
}

// Access is a Step in compact form. It is a get if its Value is Null.
type Access struct {
	Key, Value Symbol
	Members    []Symbol
}

// Steps returns the Steps of operation i.
func (h *History) Steps(i int) []Access { return h.detail(i).steps }

// Violation returns the Violation of operation i.
func (h *History) Violation(i int) string { return h.detail(i).more().violation }

// Appended lists the keys to which the operation's steps append, each with its member.
func (op *Op) Appended() (items []Item) {
	for _, s := range op.Steps {
		if s.Kind == Append {
			items = append(items, Item{s.Key, s.Value})
		}
	}
	return items
}

func (h *History) steps(i int) (steps []Step) {
	for _, a := range h.Steps(i) {
		s := Step{Kind: Append, Key: h.Text(a.Key), Value: h.value(a.Value)}
		if a.Value == Null {
			s.Kind = Get
		}
		for _, member := range a.Members {
			s.Members = append(s.Members, h.Text(member))
		}
		steps = append(steps, s)
	}
	return steps
}

func (l *line) steps(op *Op) {
	l.group("steps", "[]", len(op.Steps), func(i int) {
		s := &op.Steps[i]
		*l = append(*l, `{"op":`...)
		l.quote(string(s.Kind))
		l.name("key")
		l.quote(s.Key)
		if s.Kind == Append {
			l.name("value")
			l.value(s.Value)
		} else if op.Outcome == OK {
			l.texts("members", s.Members)
		}
		*l = append(*l, '}')
	})
}

// slab hands out short slices from large blocks, which saves an allocation for each.
type slab[T any] []T

func (s *slab[T]) keep(items []T) []T {
	const largestBlock = 1 << 13
	if len(items) > cap(*s)-len(*s) {
		*s = make([]T, 0, max(len(items), min(2*cap(*s), largestBlock)))
	}
	from := len(*s)
	*s = append(*s, items...)
	return (*s)[from:len(*s):len(*s)]
}

// stepDecoder is the part of a decoder that reads steps.
type stepDecoder struct {
	steps       []Access
	members     []Symbol
	keptSteps   slab[Access]
	keptMembers slab[Symbol]
	// unanswered says that a get among the line's steps has no members.
	unanswered bool
	// putOff says that the line's steps came before its op, and were passed over.
	putOff bool
}

// readSteps reads the steps of a transaction. Any other line may use that name for a field of its own.
func (d *decoder) readSteps() {
	if kind := d.h.kinds[d.row.kind]; kind != Txn {
		d.txn.putOff = kind == ""
		d.Skip()
		return
	}
	d.txn.steps = d.txn.steps[:0]
	for more := d.Array(); more; more = d.More(']') {
		d.txn.steps = append(d.txn.steps, d.step())
	}
	d.detail.steps = d.txn.keptSteps.keep(d.txn.steps)
}

// readPutOffSteps goes over a line again, now that its op is known.
func (d *decoder) readPutOffSteps(text []byte) error {
	d.Reset(text)
	for more := d.Object(); more; more = d.More('}') {
		if string(lower(d.Name())) == "steps" {
			d.readSteps()
			break
		}
		d.Skip()
	}
	if d.Err != nil {
		return fieldError([]byte("steps"), d.Err)
	}
	return nil
}

func (d *decoder) step() (a Access) {
	var kind []byte
	var given uint8
	const hasOp, hasKey, hasValue, hasMembers = 1, 2, 4, 8
	for more := d.Object(); more; more = d.More('}') {
		var field uint8
		switch string(lower(d.Name())) {
		case "op":
			field, kind = hasOp, lower(d.Text())
		case "key":
			field, a.Key = hasKey, d.value()
		case "value":
			field, a.Value = hasValue, d.value()
		case "members":
			field, a.Members = hasMembers, d.stepMembers()
		default:
			d.Skip()
		}
		if given&field != 0 {
			d.Fail(errGivenTwice)
		}
		given |= field
	}
	switch isGet := string(kind) == string(Get); {
	case !isGet && string(kind) != string(Append):
		d.Fail(fmt.Errorf(`a step's "op" is get or append, not %.40q`, kind))
	case a.Key == Null:
		d.Fail(errors.New(`a step has no "key"`))
	case isGet && a.Value != Null:
		d.Fail(errors.New(`a get in a transaction has "members", not a "value"`))
	case isGet:
		d.txn.unanswered = d.txn.unanswered || given&(hasValue|hasMembers) == 0
	case a.Value == Null:
		d.Fail(errors.New(`an append has no "value"`))
	}
	return a
}

func (d *decoder) stepMembers() []Symbol {
	if d.Null() {
		return nil
	}
	members := d.txn.members[:0]
	for more := d.Array(); more; more = d.More(']') {
		members = append(members, d.h.symbol(d.Text()))
	}
	d.txn.members = members
	return d.txn.keptMembers.keep(members)
}
