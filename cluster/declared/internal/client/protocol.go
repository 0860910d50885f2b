package client

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// driverRequest is one line to a driver. docs/reference/system-files.md describes the protocol.
type driverRequest struct {
	ID      int64        `json:"id"`
	Node    string       `json:"node"`
	Address string       `json:"address"`
	Op      history.Kind `json:"op"`
	Key     string       `json:"key,omitempty"`
	Value   *string      `json:"value,omitempty"`
	// From is left out unless this is a cas, where null is an absent key.
	From      **string           `json:"from,omitempty"`
	Prefix    *string            `json:"prefix,omitempty"`
	Items     map[string]*string `json:"items,omitempty"`
	Steps     []history.Step     `json:"steps,omitempty"`
	Args      []string           `json:"args,omitempty"`
	TimeoutMS int64              `json:"timeout_ms,omitempty"`
}

// newDriverRequest gives the driver less time than the operation has left, so
// that the driver can report a node's silence before its own is held against it.
func newDriverRequest(id int64, address string, op history.Op, left time.Duration) driverRequest {
	r := driverRequest{ID: id, Node: op.Node, Address: address, Op: op.Kind, Key: op.Key, Value: op.Value, Steps: op.Steps, Args: op.Args}
	r.TimeoutMS = max(1, left.Milliseconds()*4/5)
	switch op.Kind {
	case history.CAS:
		r.From = &op.From
	case history.Scan:
		r.Prefix = &op.Prefix
	case history.Batch:
		r.Items = map[string]*string{}
		for _, item := range op.Items {
			r.Items[item.Key] = item.Value
		}
	}
	return r
}

// driverReply is one line from a driver.
type driverReply struct {
	ID      *int64          `json:"id"`
	Outcome history.Outcome `json:"outcome"`
	Error   string          `json:"error"`
	Key     *string         `json:"key"`
	// Value is raw, to tell null from a field that was left out.
	Value     json.RawMessage   `json:"value"`
	Members   []scalar          `json:"members"`
	Items     map[string]scalar `json:"items"`
	Steps     []driverStep      `json:"steps"`
	Violation string            `json:"violation"`
}

// driverStep is one step of an answer to a txn. Its fields are raw, since null is an empty list.
type driverStep struct {
	Key     *scalar         `json:"key"`
	Members json.RawMessage `json:"members"`
	Value   json.RawMessage `json:"value"`
}

// scalar is a string, or a number taken as its text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	var number json.Number
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	} else if json.Unmarshal(data, &number) != nil || number == "" {
		return errors.New("a value is neither a string nor a number")
	}
	*s = scalar(number)
	return nil
}

func parseDriverReply(line []byte) (r driverReply, err error) {
	if err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &r); err != nil {
		return r, fmt.Errorf("is not a reply (%w; print anything else on standard error)", err)
	}
	r.Outcome = history.Outcome(strings.ToLower(string(r.Outcome)))
	if r.ID == nil {
		return r, errors.New(`has no "id"`)
	}
	if !slices.Contains([]history.Outcome{history.OK, history.Fail, history.Refused, history.Unknown}, r.Outcome) {
		return r, errors.New(`needs an "outcome" of ok, fail, refused or unknown`)
	}
	return r, nil
}

// answer fails unless the line can be an answer to the operation.
func (r driverReply) answer(to history.Op) (reply cluster.Reply, err error) {
	reply.Outcome, reply.Violation = r.Outcome, strings.TrimSpace(r.Violation)
	switch {
	case r.Key != nil && *r.Key != to.Key:
		return reply, fmt.Errorf("is for another key than %q", to.Key)
	case r.Outcome != history.OK:
		reply.Error = cmp.Or(strings.TrimSpace(r.Error), "the driver gave no error")
	case to.Steps != nil:
		reply.Steps, err = r.answerSteps(to.Steps)
	case to.Kind == history.Scan && r.Items == nil:
		return reply, errors.New(`answers a scan, but has no "items"; write {} for none`)
	case to.Kind == history.Scan:
		for _, key := range slices.Sorted(maps.Keys(r.Items)) {
			reply.Items = append(reply.Items, history.Item{Key: key, Value: new(string(r.Items[key]))})
		}
	case to.Kind != history.Get || r.Members == nil && string(r.Value) == "null":
	case r.Members != nil:
		reply.Members = make([]string, len(r.Members))
		for i, member := range r.Members {
			reply.Members[i] = string(member)
		}
	case r.Value == nil:
		return reply, errors.New(`answers a get, but has no "value"; write null for an absent key`)
	default:
		reply.Value = new("")
		if err := json.Unmarshal(r.Value, (*scalar)(reply.Value)); err != nil {
			return reply, fmt.Errorf(`has a wrong "value": %w`, err)
		}
	}
	return reply, err
}

// answerSteps returns the steps that were asked for, with what each get found.
func (r driverReply) answerSteps(asked []history.Step) ([]history.Step, error) {
	if len(r.Steps) != len(asked) {
		return nil, fmt.Errorf(`answers a txn of %d steps, but has %d "steps"`, len(asked), len(r.Steps))
	}
	steps := slices.Clone(asked)
	for i, s := range r.Steps {
		var members []scalar
		switch {
		case s.Key != nil && string(*s.Key) != steps[i].Key:
			return nil, fmt.Errorf("has another key than %q in step %d", steps[i].Key, i+1)
		case steps[i].Kind != history.Get, s.Members == nil && string(s.Value) == "null":
		case json.Unmarshal(s.Members, &members) != nil:
			return nil, fmt.Errorf(`has no list of "members" in step %d, which is a get; write [] for none`, i+1)
		}
		for _, member := range members {
			steps[i].Members = append(steps[i].Members, string(member))
		}
	}
	return steps, nil
}
