// Package audit looks at what a run has left. It undoes what can be undone, restarts what is down,
// reads back every key on each node that the scenario used, and makes one write. It only records:
// the checker judges its operations, which the history marks as the audit's.
//
// An Audit is one such look. plan.go turns the written keys into questions for each node, and
// ask.go repeats a question for as long as the system's promise gives the node.
package audit

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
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
	// Hurried says that the run is one of a search's many.
	Hurried bool
}

// Members names the nodes of the layout that are part of a cluster now.
func (s Settings) Members(c cluster.Cluster) (names []string) {
	for _, n := range s.Layout.Nodes {
		if cluster.IsMember(c, n.Name) {
			names = append(names, n.Name)
		}
	}
	return names
}

// Audit is one look at a cluster on which no workload is running.
type Audit struct {
	Settings
	Client  *workloads.Client
	Nemesis *nemesis.Nemesis
	// Issued, if set, is told of each operation and its call.
	Issued func(id int64, call workloads.Call)
	// Revived is nil unless other audits look at the same nodes at once, which have then been restored
	// already. It has a *sync.Once for each node, so that they restart it only once between them.
	Revived *sync.Map

	nodes []*node
	// guide is nil unless the cluster is one.
	guide cluster.AuditGuide
	// unanswered counts the reads that were given up on.
	unanswered atomic.Int64
}

// Run fails only if ctx ends, or a fault could not be undone. What the nodes answer is in the history.
func (a *Audit) Run(ctx context.Context) error {
	recorder := a.Client.Recorder
	defer recorder.StartAudit()()
	began := recorder.Now()
	a.guide, _ = a.Client.Cluster.(cluster.AuditGuide)
	for _, n := range a.Layout.Nodes {
		if cluster.IsMember(a.Client.Cluster, n.Name) {
			a.nodes = append(a.nodes, a.newNode(n))
		}
	}
	a.findLedRoles()
	if a.Revived == nil {
		a.Revived = new(sync.Map)
		if err := a.Nemesis.Restore(ctx, a.Members(a.Client.Cluster)); err != nil {
			return err
		}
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
		{Name: history.Unanswered, Value: a.unanswered.Load()},
	}}
	if p.sample > 0 {
		line.Counters = append(line.Counters, history.Counter{Name: history.KeysPlanned, Value: int64(p.sample)})
	}
	recorder.Span(line, began, recorder.Now())
	return nil
}

func (a *Audit) newNode(of history.Node) *node {
	n := &node{Node: of, used: a.Client.Used(of.Name) || a.Nemesis.Struck(of.Name), verbs: map[history.Kind]*cluster.Verb{}, leaderTakes: map[history.Kind]bool{}}
	for _, v := range slices.Backward(a.Verbs) { // the first verb of a name counts
		if v.Takes(n.Role) && (v.Name != string(history.Txn) || v.Operands == cluster.Steps) {
			n.verbs[history.Kind(v.Name)] = &v
		}
	}
	return n
}

// writeOnce has one node take a write of a new key, and reads that back as it did the others. It begins with the node
// that took the last write, and goes on to the others, since only a leader may take one.
func (a *Audit) writeOnce(ctx context.Context) {
	name := fmt.Sprintf("audit-%d", a.Client.Recorder.Now())
	kinds := []history.Kind{history.Put, history.Batch, history.Append, history.Create, history.Txn}
	// A fault excuses the failures of a verb until it works again, so one that has not must show that it does.
	if failing := slices.IndexFunc(kinds, a.Client.LastFailed); failing >= 0 {
		kinds = slices.Insert(kinds, 0, kinds[failing])
	}
	var writes []attempt
	for _, n := range a.nodes {
		write, takes := a.write(n, kinds, name)
		if !takes {
			continue
		}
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
	key := workloads.WrittenKey{Key: taker.call.Args[0], At: *write.Return, Appended: write.Kind == history.Append}
	if write.Kind == history.Txn {
		key.Key, key.Appended, key.InTxn = write.Steps[0].Key, true, true
	}
	for _, n := range a.nodes {
		if access := a.access(n, key); access.Get && (n.used || n == taker.node || n.leaderTakes[n.reader(key)]) && !n.givenUp.Load() {
			a.ask(ctx, n.get(key, access))
		}
	}
}

// write returns a write of a new key on a node, by the first of some verbs that can do that.
func (a *Audit) write(n *node, kinds []history.Kind, name string) (write attempt, found bool) {
	for _, kind := range kinds {
		key := name
		if a.guide != nil {
			key = a.guide.AuditKey(n.Name, string(kind), name)
		}
		if !n.takes(kind) || key == "" {
			continue
		}
		if kind == history.Txn {
			key = history.Step{Kind: history.Append, Key: key}.Operand()
		}
		return n.attempt(kind, key), true
	}
	return write, false
}
