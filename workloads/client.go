// Package workloads decides which operations clients issue and when, and records each in the
// history. It knows a system only by its verbs.
//
// A Client sends a Call to the cluster and records it. A scripted step is one Call. For load,
// Offers lists what a system's verbs allow, Offer.Plan turns parameters into a Workload, and
// Workload.Start issues its calls on a fixed schedule. workload.go has the table of workloads.
package workloads

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/values"
)

var errTimedOut = errors.New("timed out")

// Client issues operations to one cluster. It is safe for concurrent use.
type Client struct {
	Cluster  cluster.Cluster
	Recorder *history.Recorder
	// Timeout applies to an operation that has no timeout= of its own.
	Timeout time.Duration
	// Watch returns a function that reports whether a fault has been in force since Watch was
	// called.
	Watch func() (disturbed func() bool)
	// OnFault, if set, has tell called with each fault that lands or is undone.
	OnFault func(tell func(history.Op)) (cancel func())

	values, clients atomic.Int64
	inside          insideWriters

	mu sync.Mutex
	// latest is the value of each key's last acknowledged write.
	latest map[string]storedValue
	// loads are those that were acknowledged. They stand in for latest where it has no entry.
	loads []loaded
}

// NewID returns an unused client id, for one sequence of operations. The script's own id is 0.
func (c *Client) NewID() int { return int(c.clients.Add(1)) }

// Step issues a scripted operation, which has an expected outcome.
func (c *Client) Step(ctx context.Context, id int, call Call) history.Op {
	disturbed := c.Watch()
	_, lostBefore := c.Recorder.Running()
	op, reply := c.issue(ctx, id, call, nil)
	op.Expect = history.Outcome(call.Params.Text(expectParam.Name, ""))
	// A cas that fails has lost its comparison, which is a proper answer.
	excused := reply.Excused || op.Kind == history.CAS && op.Outcome == history.Fail
	if ctx.Err() != nil || c.abandonedBySuspension(op, call, lostBefore) || op.Expect == "" && (excused || disturbed()) {
		op.Expect = history.Any
	}
	op.Expect = cmp.Or(op.Expect, history.OK)
	c.Recorder.Write(&op)
	return op
}

// abandonedBySuspension reports whether an operation was given up across a suspension, with
// time still left. A driver's own timers go on while the harness is suspended.
func (c *Client) abandonedBySuspension(op history.Op, call Call, lostBefore int64) bool {
	_, lost := c.Recorder.Running()
	ran := time.Duration(*op.Return - op.Call - (lost - lostBefore))
	return op.Outcome == history.Unknown && lost > lostBefore && ran < c.timeout(call)*9/10
}

func (c *Client) timeout(call Call) time.Duration {
	return call.Params.Duration(timeoutParam.Name, c.Timeout)
}

// do issues an operation that may end in any way.
func (c *Client) do(ctx context.Context, id int, call Call, due *int64) history.Op {
	if call.readFirst != nil {
		get := *call.readFirst
		get.Node, get.Args, get.warmup = call.Node, call.Args, call.warmup
		// The read is what was due, and the write follows as soon as it can.
		read, reply := c.issue(ctx, id, get, due)
		c.Recorder.Write(&read)
		call.tally.add(&read)
		if due = nil; read.Outcome == history.OK {
			call.from = &storedValue{read.Value, formOf(reply.Value)}
		}
	}
	op, reply := c.issue(ctx, id, call, due)
	if reply.AfterError {
		op.Expect = history.Any
	}
	c.Recorder.Write(&op)
	call.tally.add(&op)
	return op
}

// issue sends an operation and waits for its reply. The caller writes it to the history.
func (c *Client) issue(ctx context.Context, id int, call Call, due *int64) (history.Op, cluster.Reply) {
	var last int64
	op := call.op(func() *string {
		last = c.values.Add(1)
		return new(strconv.FormatInt(last, 10))
	})
	form := shapeOf(call.Params).Form(last)
	op.Client, op.Due, op.Size = id, due, form.Size
	req := cluster.Request{Op: padded(op, form), Params: call.Params}
	if op.Kind == history.CAS {
		from := cmp.Or(call.from, new(c.lastWritten(op.Key)))
		op.From, req.From = from.value, from.padded()
	}
	if annotator, ok := c.Cluster.(cluster.Annotator); ok {
		annotator.Annotate(&op, call.Params)
	}
	ctx, cancel := c.Recorder.WithTimeout(ctx, c.timeout(call), errTimedOut)
	defer cancel()

	c.Recorder.Begin(&op)
	req.ID, req.Call = op.ID, op.Call
	reply := c.Cluster.Do(ctx, req)
	op.Return = new(c.Recorder.Now())
	c.inside.logPuts()

	op.Outcome, op.Error, op.Since = reply.Outcome, reply.Error, reply.Since
	op.Inside, op.Revokes, op.Counters = reply.Inside, reply.Revokes, reply.Counters
	if op.Outcome == history.OK {
		op.Excused = reply.Weakened
		c.storeAnswer(&op, reply, form)
	}
	for _, part := range reply.Parts {
		part.Client, part.Node, part.PartOf, part.Warmup = op.Client, op.Node, op.ID, op.Warmup
		unpad(&part)
		c.Recorder.Span(part, op.Call, *op.Return)
	}
	return op, reply
}

func (c *Client) storeAnswer(op *history.Op, reply cluster.Reply, form values.Form) {
	switch op.Kind {
	case history.Get:
		op.Value, op.Members, op.AsOf, op.Own = reply.Value, reply.Members, reply.AsOf, reply.Own
		unpad(op)
	case history.Scan:
		op.Items, op.Except, op.AsOf, op.Own = reply.Items, reply.Except, reply.AsOf, reply.Own
		op.Prefix = cmp.Or(reply.Prefix, op.Prefix)
		unpad(op)
	case history.DeleteRange:
		c.rememberDeleted(history.Coverage{Lower: op.Lower, Upper: op.Upper, Except: op.Except})
	case history.Put, history.Create, history.Append, history.Delete, history.CAS:
		c.remember(form, history.Item{Key: op.Key, Value: op.Value})
	case history.Batch:
		c.remember(form, op.Items...)
	default:
		op.Value = cmp.Or(op.Value, reply.Value)
		for _, item := range reply.Items {
			c.remember(formOf(item.Value), history.Item{Key: item.Key, Value: unpadded(item.Value)})
		}
	}
}

// lastWritten returns the value of the key's last acknowledged write.
func (c *Client) lastWritten(key string) storedValue {
	c.mu.Lock()
	defer c.mu.Unlock()
	if v, found := c.latest[key]; found {
		return v
	}
	return c.loadedValue(key)
}

func (c *Client) remember(form values.Form, items ...history.Item) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest == nil {
		c.latest = map[string]storedValue{}
	}
	for _, item := range items {
		c.latest[item.Key] = storedValue{item.Value, form}
	}
}

func (c *Client) rememberDeleted(keys history.Coverage) {
	if keys.Upper == "" { // a system's own verb of that name
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.latest {
		if keys.Has(key) {
			c.latest[key] = storedValue{}
		}
	}
	for i := range c.loads {
		c.loads[i].deleted = append(c.loads[i].deleted, keys)
	}
}
