// Package audit looks at what a run has left. It undoes what can be undone, restarts what is down,
// reads back every key on each node that clients used, and makes one write. It only records:
// the checker judges its operations, which the history marks as the audit's.
//
// An Audit is one such look. plan.go turns the written keys into questions for each node, and
// ask.go repeats a question for as long as the system's promise gives the node.
package audit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workloads"
)

// Settings are what an audit must know of a scenario and its system.
type Settings struct {
	Verbs  []cluster.Verb
	Layout cluster.Layout
	// Timeout is how long one operation may take.
	Timeout time.Duration
	// Lag is how stale the scenario's own checks allow any node to be.
	Lag  time.Duration
	Seed int64
}

// Audit is one look at a cluster on which no workload is running.
type Audit struct {
	Settings
	Client  *workloads.Client
	Nemesis *nemesis.Nemesis
	// Issued, if set, is told of each operation and its call.
	Issued func(id int64, call workloads.Call)

	nodes []*node
}

// Run fails only if ctx ends, or a fault could not be undone. What the nodes answer is in the history.
func (a *Audit) Run(ctx context.Context) error {
	recorder := a.Client.Recorder
	defer recorder.StartAudit()()
	began := recorder.Now()
	var names []string
	for _, n := range a.Layout.Nodes {
		a.nodes, names = append(a.nodes, &node{Node: n}), append(names, n.Name)
	}
	if err := a.Nemesis.Restore(ctx, names); err != nil {
		return err
	}

	keys := a.Client.Written()
	p := a.plan(keys)
	for _, n := range a.nodes {
		a.readBack(ctx, n, p)
	}
	a.writeOnce(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	line := history.Op{Kind: history.ReadBack, Outcome: history.OK, Counters: []history.Counter{
		{Name: history.KeysWritten, Value: int64(len(keys))}, {Name: history.KeysRead, Value: p.countRead()},
	}}
	if p.sampled {
		line.Args = []string{history.Sampled}
	}
	recorder.Span(line, began, recorder.Now())
	return nil
}

// verb returns the first of the named verbs that a node takes.
func (a *Audit) verb(n *node, names ...history.Kind) (v cluster.Verb, found bool) {
	for _, name := range names {
		if at := slices.IndexFunc(a.Verbs, func(v cluster.Verb) bool { return v.Name == string(name) && v.Takes(n.Role) }); at >= 0 {
			return a.Verbs[at], true
		}
	}
	return v, false
}

// writeOnce has one node take a write of a new key, and reads that back. It begins with the node
// that took the last write, and goes on to the others, since only a leader may take one.
func (a *Audit) writeOnce(ctx context.Context) {
	name := fmt.Sprintf("audit-%d", a.Client.Recorder.Count())
	var writes []attempt
	for _, n := range a.nodes {
		key := name
		if guide, ok := a.Client.Cluster.(cluster.AuditGuide); ok {
			key = guide.AuditKey(n.Name, name)
		}
		v, takes := a.verb(n, history.Put, history.Batch, history.Append, history.Create)
		if !takes || key == "" {
			continue
		}
		write := attempt{n, workloads.Call{Verb: v, Node: n.Name, Args: []string{key}}}
		if n.Name == a.Client.LastWriter() {
			writes = slices.Insert(writes, 0, write)
		} else {
			writes = append(writes, write)
		}
	}
	if writes == nil {
		return
	}
	write, taker := a.persist(ctx, question{attempts: writes})
	if write.Outcome != history.OK {
		return
	}
	key := workloads.WrittenKey{Key: taker.call.Args[0], At: *write.Return}
	if access := a.access(taker.node, key); access.Get {
		a.persist(ctx, a.get(taker.node, key, access))
	}
}
