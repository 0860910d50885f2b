package history

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/stalemate-dev/stalemate/history/internal/jsonline"
)

// line is an Op as it is written. A nil field is left out. From and Value are
// pointers to pointers, because a null there differs from a missing field.
type line struct {
	ID       int64    `json:"id"`
	Client   *int     `json:"client,omitempty"`
	Node     text     `json:"node,omitempty"`
	Kind     text     `json:"op,omitempty"`
	Key      *text    `json:"key,omitempty"`
	From     **text   `json:"from,omitempty"`
	Members  texts    `json:"members,omitzero"`
	Value    **text   `json:"value,omitempty"`
	Prefix   *text    `json:"prefix,omitempty"`
	Except   texts    `json:"except,omitempty"`
	Items    *items   `json:"items,omitempty"`
	Args     texts    `json:"args,omitempty"`
	Size     int      `json:"size,omitempty"`
	Fault    bool     `json:"fault,omitempty"`
	Peer     text     `json:"peer,omitempty"`
	Undoes   int64    `json:"undoes,omitempty"`
	Proof    text     `json:"proof,omitempty"`
	Since    *int64   `json:"since,omitempty"`
	Fresh    bool     `json:"fresh,omitempty"`
	Excused  bool     `json:"excused,omitempty"`
	Due      *int64   `json:"due,omitempty"`
	Call     int64    `json:"call"`
	Return   *int64   `json:"return,omitempty"`
	Inside   int64    `json:"inside,omitempty"`
	Outcome  Outcome  `json:"outcome,omitempty"`
	Error    text     `json:"error,omitempty"`
	Expect   Outcome  `json:"expect,omitempty"`
	Warmup   bool     `json:"warmup,omitempty"`
	Opens    bool     `json:"opens,omitempty"`
	PartOf   int64    `json:"part_of,omitempty"`
	Revokes  []int64  `json:"revokes,omitempty"`
	Counters counters `json:"counters,omitempty"`
}

// MarshalJSON returns the operation's line in a history.
func (op Op) MarshalJSON() ([]byte, error) { return bytes.TrimSuffix(op.encode(), []byte("\n")), nil }

// encode returns the operation's line, with its line break.
func (op *Op) encode() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(op.line()) // every field has a valid encoding
	return out.Bytes()
}

func (op *Op) line() *line {
	answered := op.Outcome == OK
	return &line{
		ID: op.ID, Node: text(op.Node), Kind: text(op.Kind),
		Client: when(!op.Fault, op.Client),
		Key:    when(op.Key != "" || op.Kind.keyed() && !op.Fault, text(op.Key)),
		From:   when(op.Kind == CAS, (*text)(op.From)),
		Value:  when(op.Members == nil && (op.Value != nil || op.Kind == CAS || op.Kind == Get && answered), (*text)(op.Value)),
		Prefix: when(op.Kind == Scan, text(op.Prefix)),
		Items:  when(len(op.Items) > 0 || op.Kind == Batch || op.Kind == Scan && answered, items(op.Items)),

		Members: op.Members, Except: op.Except, Args: op.Args, Size: op.Size,
		Fault: op.Fault, Peer: text(op.Peer), Undoes: op.Undoes, Proof: text(op.Proof),
		Since: op.Since, Fresh: op.Fresh, Excused: op.Excused,
		Due: op.Due, Call: op.Call, Return: op.Return, Inside: op.Inside,
		Outcome: op.Outcome, Error: text(op.Error), Expect: op.Expect,
		Warmup: op.Warmup, Opens: op.Opens, PartOf: op.PartOf, Revokes: op.Revokes, Counters: op.Counters,
	}
}

func when[T any](present bool, value T) *T {
	if !present {
		return nil
	}
	return new(value)
}

// These types keep strings that are not Unicode distinct, and an object's fields in order.
type (
	text     string
	texts    []string
	items    []Item
	counters []Counter
)

func (t text) MarshalJSON() ([]byte, error) { return jsonline.AppendString(nil, string(t)), nil }

func (list texts) MarshalJSON() ([]byte, error) { return join("[]", list, jsonline.AppendString), nil }

func (list items) MarshalJSON() ([]byte, error) {
	return join("{}", list, func(out []byte, item Item) []byte {
		if out = append(jsonline.AppendString(out, item.Key), ':'); item.Value == nil {
			return append(out, "null"...)
		}
		return jsonline.AppendString(out, *item.Value)
	}), nil
}

func (list counters) MarshalJSON() ([]byte, error) {
	return join("{}", list, func(out []byte, c Counter) []byte {
		return strconv.AppendInt(append(jsonline.AppendString(out, c.Name), ':'), c.Value, 10)
	}), nil
}

func join[T any](brackets string, list []T, appendOne func([]byte, T) []byte) []byte {
	out := []byte{brackets[0]}
	for i, element := range list {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendOne(out, element)
	}
	return append(out, brackets[1])
}
