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
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/values"
)

var errTimedOut = errors.New(history.TimedOut)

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
	sessions        sessions
	// used has the nodes that were sent an operation.
	used sync.Map
	// failing has the kinds of operation whose last did not succeed.
	failing sync.Map
	// following has a *followed for each selector that load is sent to.
	following sync.Map

	mu sync.Mutex
	// latest is each key's last acknowledged write.
	latest map[string]lastWrite
	// loads are those that were acknowledged. They stand in for latest where it has no entry.
	loads []loaded
	// doubted has the keys of writes whose outcome is unknown, and says which were appends.
	doubted      map[string]bool
	doubtedLoads []loaded
	// doubtedWrites has the puts and deletes among those.
	doubtedWrites map[write]bool
	lastWriter    string
	// lists has the keys that transactions append to.
	lists map[string]bool
}

// NewID returns an unused client id, for one sequence of operations. The script's own id is 0.
func (c *Client) NewID() int { return int(c.clients.Add(1)) }

// Step issues a scripted operation, which has an expected outcome.
func (c *Client) Step(ctx context.Context, id int, call Call) history.Op {
	disturbed := c.Watch()
	_, lostBefore := c.Recorder.Running()
	op, reply := c.issue(ctx, id, call, nil)
	// A cas or a transaction that fails has lost a race, which is a proper answer.
	excused := reply.Excused || reply.NotLeader || (op.Kind == history.CAS || op.Steps != nil) && op.Outcome == history.Fail
	expect(&op, call, ctx.Err() != nil || c.abandonedBySuspension(op, call, lostBefore), excused || disturbed() && !reply.Owed)
	c.Recorder.Write(&op)
	return op
}

// expect gives a step the outcome that it must have. That is any if the step was abandoned, or
// if it states none and may fail. The checker then looks for the cause of a failure.
func expect(op *history.Op, call Call, abandoned, mayFail bool) {
	stated := history.Outcome(call.Params.Text(expectParam.Name, ""))
	op.Expect = cmp.Or(stated, history.OK)
	if abandoned || stated == "" && mayFail {
		op.Expect = history.Any
	}
	if op.Excuse == history.ByFollower && (abandoned || stated == history.Any) {
		op.Excuse = "" // the step may fail whoever leads
	}
	switch {
	case op.Outcome == history.OK || op.Expect != history.Any:
		op.Excuse = ""
	case abandoned:
		op.Excuse = cmp.Or(op.Excuse, history.ByHarness)
	case stated == history.Any:
		op.Excuse = cmp.Or(op.Excuse, history.ByScenario)
	}
}

// Try issues an operation as the script's own client. finish may change its line before that is recorded.
func (c *Client) Try(ctx context.Context, call Call, finish func(*history.Op)) history.Op {
	op, _ := c.issue(ctx, 0, call, nil)
	finish(&op)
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
	return call.Params.Duration(timeoutParam.Name, cmp.Or(call.Timeout, max(c.Timeout, call.Verb.Timeout)))
}

// do issues an operation that may end in any way.
func (c *Client) do(ctx context.Context, id int, call Call, due *int64) history.Op {
	name := call.Node
	call.Node = c.locate(name)
	if call.readFirst != nil {
		get := *call.readFirst
		get.Node, get.Args, get.warmup = call.Node, call.Args, call.warmup
		// The read is what was due, and the write follows as soon as it can.
		read, reply := c.issue(ctx, id, get, due)
		c.Recorder.Write(&read)
		call.tally.add(&read)
		due = nil
		if read.Outcome == history.OK {
			call.from = &storedValue{read.Value, formOf(reply.Value)}
		}
	}
	op, _ := c.issue(ctx, id, call, due)
	c.Recorder.Write(&op)
	call.tally.add(&op)
	lostRace := op.Outcome == history.Fail && (op.Kind == history.CAS || op.Kind == history.Create || op.Kind == history.Txn)
	if op.Outcome != history.OK && !lostRace {
		c.lookAgain(name)
	}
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
	waiting, cancel := c.Recorder.WithTimeout(ctx, c.timeout(call), errTimedOut)
	defer cancel()

	c.Recorder.Begin(&op)
	if !op.Audit {
		c.use(op.Node)
	}
	req.ID, req.Call = op.ID, op.Call
	reply := c.Cluster.Do(waiting, req)
	op.Return = new(c.Recorder.Now())
	c.inside.logPuts()

	op.Outcome, op.Error, op.Violation, op.Since = reply.Outcome, reply.Error, reply.Violation, reply.Since
	op.Inside, op.Revokes, op.Counters = reply.Inside, reply.Revokes, reply.Counters
	if op.Outcome == history.OK {
		op.Excused = reply.Weakened
		c.storeAnswer(&op, reply, form)
	} else if op.Excuse = reply.Excuse(); op.Excuse == "" && ctx.Err() != nil {
		op.Excuse = history.ByHarness
	}
	c.noteOutcome(&op)
	if op.Steps != nil {
		c.noteLists(&op)
	}
	if op.Outcome == history.Unknown {
		c.rememberDoubted(&op)
	}
	for _, part := range reply.Parts {
		part.Client, part.Node, part.PartOf, part.Warmup = op.Client, op.Node, op.ID, op.Warmup
		unpad(&part)
		c.Recorder.Span(part, op.Call, *op.Return)
	}
	return op, reply
}

// storeSteps takes from an answer only what its gets found. The rest stays as it was sent.
func (c *Client) storeSteps(op *history.Op, answered []history.Step) {
	op.Steps = slices.Clone(op.Steps) // the request, and so perhaps the system, still has the others
	for i := range min(len(op.Steps), len(answered)) {
		op.Steps[i].Members = answered[i].Members
	}
	if appended := op.Appended(); appended != nil {
		c.remember(op, values.Form{}, appended...)
	}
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
		c.rememberDeleted(op)
	case history.Put, history.Create, history.Append, history.Delete, history.CAS:
		c.remember(op, form, history.Item{Key: op.Key, Value: op.Value})
	case history.Batch:
		c.remember(op, form, op.Items...)
	case history.Txn:
		c.storeSteps(op, reply.Steps)
	default:
		op.Value = cmp.Or(op.Value, reply.Value)
		for _, item := range reply.Items {
			c.remember(op, formOf(item.Value), history.Item{Key: item.Key, Value: unpadded(item.Value)})
		}
	}
}
