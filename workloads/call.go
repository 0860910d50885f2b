package workloads

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

const maxKeyLength = 1024

var (
	timeoutParam = timeLimitParam("timeout", "how long to wait for the reply")
	withinParam  = timeLimitParam("within", "how long a write may take to become visible")
	expectParam  = cluster.Param{
		Name: "expect", Help: "the outcome that the step must have", Choices: []string{"ok", "fail", "refused", "unknown", "any"},
	}
)

func timeLimitParam(name, help string) cluster.Param {
	return cluster.Param{Name: name, Help: help, Type: cluster.Duration, Min: float64(time.Millisecond), Max: float64(time.Hour)}
}

// Call is an operation as a step writes it.
type Call struct {
	Verb   cluster.Verb
	Node   string
	Args   []string
	Params cluster.Params
	// Timeout, unless 0, replaces the client's.
	Timeout time.Duration

	warmup bool
	// tally is set while a search tries a rate.
	tally *trialTally
	// readFirst is a get to issue first, on the same node and key.
	readFirst *Call
	// from is what a cas requires. Nil means the key's last acknowledged value.
	from *storedValue
}

// StepParams returns the parameters of a scripted operation: the verb's own, and the client's.
func StepParams(v cluster.Verb) []cluster.Param { return append(callParams(v), expectParam) }

func callParams(v cluster.Verb) []cluster.Param {
	params := append(slices.Clip(v.Params), timeoutParam)
	if v.Operands == cluster.KeyValue || v.Operands == cluster.Items {
		params = append(params, shapeParams...)
	}
	return params
}

// Check rejects operands that do not fit the verb. It returns a sample request, for
// cluster.Plan to admit.
func (c Call) Check() (cluster.Request, error) {
	if err := c.checkOperands(); err != nil {
		return cluster.Request{}, err
	}
	value := new("0")
	op := c.op(func() *string { return value })
	op.Size = shapeOf(c.Params).MaxSize
	return cluster.Request{Op: op, Params: c.Params}, nil
}

func (c Call) checkOperands() error {
	name, n := c.Verb.Name, len(c.Args)
	switch operands := c.Verb.Operands; {
	case operands == cluster.Words:
		return nil
	case operands == cluster.KeyValue && n > 1:
		return fmt.Errorf("write %s NODE KEY; the runner picks the value, so that each is written once", name)
	case (operands == cluster.Key || operands == cluster.KeyValue) && n != 1:
		return fmt.Errorf("write %s NODE KEY", name)
	case operands == cluster.Prefix && n > 1:
		return fmt.Errorf("write %s NODE [PREFIX]", name)
	case operands == cluster.Items && n == 0:
		return fmt.Errorf("write %s NODE KEY...; -KEY deletes", name)
	case operands == cluster.Steps && n == 0:
		return fmt.Errorf("write %s NODE KEY...; +KEY appends", name)
	case operands == cluster.Keys && n == 0:
		return fmt.Errorf("write %s NODE KEY..., with at least one key", name)
	}
	seen := make(map[string]bool, n)
	for _, key := range c.Args {
		switch c.Verb.Operands {
		case cluster.Items:
			key = strings.TrimPrefix(key, "-")
		case cluster.Steps:
			key = strings.TrimPrefix(key, "+")
		}
		switch {
		case key == "" && c.Verb.Operands != cluster.Prefix:
			return errors.New("a key cannot be empty")
		case len(key) > maxKeyLength:
			return fmt.Errorf("a key has %d bytes; the limit is %d", len(key), maxKeyLength)
		case seen[key] && c.Verb.Operands != cluster.Steps && c.Verb.Operands != cluster.Keys:
			return fmt.Errorf("key %q comes twice in one %s", key, name)
		}
		seen[key] = true
	}
	return nil
}

func (c Call) op(fresh func() *string) history.Op {
	op := history.Op{Node: c.Node, Kind: history.Kind(c.Verb.Name), Opens: c.Verb.Opens}
	op.Fresh, op.Warmup = c.Params.Bool("fresh", false), c.warmup
	switch c.Verb.Operands {
	case cluster.Words, cluster.Keys:
		op.Args = c.Args
	case cluster.Key:
		op.Key = c.Args[0]
	case cluster.KeyValue:
		op.Key, op.Value = c.Args[0], fresh()
	case cluster.Prefix:
		op.Prefix = strings.Join(c.Args, "")
	case cluster.Items:
		op.Items = slices.Grow(op.Items, len(c.Args))
		for _, arg := range c.Args {
			key, deletes := strings.CutPrefix(arg, "-")
			item := history.Item{Key: key}
			if !deletes {
				item.Value = fresh()
			}
			op.Items = append(op.Items, item)
		}
	case cluster.Steps:
		for _, arg := range c.Args {
			step := history.Step{Kind: history.Get, Key: arg}
			if key, appends := strings.CutPrefix(arg, "+"); appends {
				step = history.Step{Kind: history.Append, Key: key, Value: fresh()}
			}
			op.Steps = append(op.Steps, step)
		}
	}
	return op
}
