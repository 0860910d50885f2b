package workloads

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/keys"
	"github.com/stalemate-dev/stalemate/internal/values"
)

// A load has this many calls in flight. A batch has at most this many keys, and this many bytes.
const (
	loadWorkers    = 4
	loadBatchKeys  = 1000
	loadBatchBytes = 1 << 20
	// maxLoadBytes keeps a slip of the unit from filling a disk.
	maxLoadBytes = 100e9
)

// Load fills the keys that register uses. However many they are, it is one line of the history.
type Load struct {
	call  Call
	keys  keys.Space
	shape values.Shape
}

// LoadVerb returns the load step of a system with these verbs, and the verb by which it writes:
// batch if there is one, and otherwise put. With neither, offered is false.
func LoadVerb(verbs []cluster.Verb) (load, write cluster.Verb, offered bool) {
	found := verbsNamed(verbs, history.Batch, history.Put)
	if found == nil {
		return load, write, false
	}
	write = found[0]
	return cluster.Verb{
		Name: "load", Help: "fill the keys that register uses", Roles: write.Roles, Leader: write.Leader,
		Params: append([]cluster.Param{keysParam, prefixParam}, StepParams(write)...),
	}, write, true
}

// PlanLoad checks a load step, given as a call of the verb that writes.
func PlanLoad(step Call) (Load, error) {
	l := Load{call: step, keys: newKeyspace(step.Params, register.letter, register.keys).Space, shape: shapeOf(step.Params)}
	l.call.Params = selectParams(step.Params, StepParams(step.Verb))
	if size := float64(l.keys.Size) * float64(l.shape.MinSize+l.shape.MaxSize) / 2; size > maxLoadBytes {
		return l, fmt.Errorf("that is %.0f GB of values; the limit is %.0f GB", size/1e9, maxLoadBytes/1e9)
	}
	return l, nil
}

// Samples returns a request for each of the load's prefixes, for a plan to admit.
func (l Load) Samples() (requests []cluster.Request, err error) {
	for n := range min(len(l.keys.Stems), l.keys.Size) {
		l.call.Args = []string{l.keys.Name(n)}
		req, err := l.call.Check()
		if err != nil {
			return nil, err
		}
		req.Due = new(int64)
		requests = append(requests, req)
	}
	return requests, nil
}

// loaded is a load that has begun. Key n gets the value first+n.
type loaded struct {
	Load
	first int64
	// at is when it was acknowledged.
	at int64
	// deleted are the ranges that have been deleted since.
	deleted []deletedRange
}

func (l loaded) value(n int) storedValue {
	number := l.first + int64(n)
	return storedValue{new(strconv.FormatInt(number, 10)), l.shape.Form(number)}
}

// Load writes the keys, and tells progress how many are done. It stops at the first write
// that is not ok, and the outcome is then unknown unless nothing can have been written.
func (c *Client) Load(ctx context.Context, id int, load Load, progress func(done, of int)) history.Op {
	disturbed, size := c.Watch(), load.keys.Size
	l := loaded{Load: load, first: c.values.Add(int64(size)) - int64(size) + 1}
	op := history.Op{
		Client: id, Node: l.call.Node, Kind: history.LoadKeys, Size: l.shape.MaxSize,
		Args: slices.Concat([]string{strconv.Itoa(size), strconv.FormatInt(l.first, 10)}, l.keys.Stems),
	}
	c.Recorder.Begin(&op)
	c.use(op.Node)
	written, failure := c.writeAll(ctx, l, op, progress)
	if op.Outcome, op.Error = failure.Outcome, failure.Error; op.Outcome == "" {
		op.Outcome = history.OK
	} else if written {
		op.Outcome = history.Unknown
	}
	c.rememberLoad(l, op.Outcome)
	op.Excuse = failure.Excuse()
	expect(&op, l.call, ctx.Err() != nil, failure.Excused || failure.NotLeader || disturbed() && !failure.Owed)
	c.Recorder.End(&op)
	return op
}

// writeAll returns whether any write may have had an effect, and the first reply that was not ok.
func (c *Client) writeAll(ctx context.Context, l loaded, op history.Op, progress func(done, of int)) (written bool, failure cluster.Reply) {
	perCall := 1
	if l.call.Verb.Operands == cluster.Items {
		perCall = max(1, min(loadBatchKeys, loadBatchBytes/max(1, l.shape.MaxSize)))
	}
	var (
		next    atomic.Int64
		workers sync.WaitGroup
		mu      sync.Mutex
		done    int
	)
	// note reports whether to go on.
	note := func(reply cluster.Reply, count int) bool {
		mu.Lock()
		defer mu.Unlock()
		written = written || reply.Outcome == history.OK || reply.Outcome == history.Unknown
		if reply.Outcome == history.OK {
			done += count
			progress(done, l.keys.Size)
		} else if failure.Outcome == "" {
			failure = reply
		}
		return failure.Outcome == ""
	}
	for range loadWorkers {
		workers.Go(func() {
			for more := true; more; {
				from := int(next.Add(int64(perCall))) - perCall
				to := min(from+perCall, l.keys.Size)
				more = from < to && note(c.writeRange(ctx, l, op, from, to), to-from)
			}
		})
	}
	workers.Wait()
	return written, failure
}

// writeRange sends one call. It has the id of the whole load, so a system that revokes it revokes that.
func (c *Client) writeRange(ctx context.Context, l loaded, load history.Op, from, to int) cluster.Reply {
	if ctx.Err() != nil {
		return cluster.Reply{Outcome: history.Fail, Error: context.Cause(ctx).Error()}
	}
	op := history.Op{ID: load.ID, Client: load.Client, Node: load.Node, Kind: history.Kind(l.call.Verb.Name), Size: load.Size}
	for n := from; n < to; n++ {
		op.Items = append(op.Items, history.Item{Key: l.keys.Name(n), Value: l.value(n).padded()})
	}
	if l.call.Verb.Operands != cluster.Items {
		op.Key, op.Value, op.Items = op.Items[0].Key, op.Items[0].Value, nil
	}
	ctx, cancel := c.Recorder.WithTimeout(ctx, c.timeout(l.call), errTimedOut)
	defer cancel()
	op.Call = c.Recorder.Now()
	return c.Cluster.Do(ctx, cluster.Request{Op: op, Params: l.call.Params})
}
