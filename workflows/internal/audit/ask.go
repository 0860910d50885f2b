package audit

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workloads"
)

// The pause before a question is repeated doubles from one of these to the other.
const (
	firstPause   = 2 * time.Millisecond
	longestPause = 500 * time.Millisecond
)

// node is one node of the layout, and how the audit has fared with it.
type node struct {
	history.Node
	// verbs are those that the node takes.
	verbs map[history.Kind]*cluster.Verb
	// leaderTakes has those of the verbs that it refuses unless it leads, and group then has the nodes of its role.
	leaderTakes map[history.Kind]bool
	group       *group
	// used says that the scenario sent it an operation, or struck it with a fault.
	used bool
	// reviving is held for reading during an operation, and for writing during a restart.
	reviving sync.RWMutex
	revived  bool
	// givenUp says that the node has failed for good, so that more questions would only take time.
	givenUp atomic.Bool
}

type attempt struct {
	node *node
	call workloads.Call
}

func (n *node) takes(kind history.Kind) bool { return n.verbs[kind] != nil }

// attempt returns a call of a verb that the node takes, on a key or a prefix.
func (n *node) attempt(kind history.Kind, operand string) attempt {
	return attempt{n, workloads.Call{Verb: *n.verbs[kind], Node: n.Name, Args: []string{operand}}}
}

// reader returns the verb that reads one key. A system may keep its transactions' lists where a get does not look.
func (n *node) reader(key workloads.WrittenKey) history.Kind {
	if key.InTxn && n.takes(history.Txn) {
		return history.Txn
	}
	return history.Get
}

func (n *node) get(key workloads.WrittenKey, access cluster.KeyAccess) question {
	return question{attempts: []attempt{n.attempt(n.reader(key), key.Key)}, keys: []askedKey{{key, access}}}
}

// question is one read, or the write. Its attempts are tried in turn, over and over.
type question struct {
	attempts []attempt
	// keys are those that a read is for, and places are theirs in the plan.
	keys   []askedKey
	places []int
	// began is when it was first asked.
	began int64
}

// askedKey is a key, and how the question's node can read it.
type askedKey struct {
	workloads.WrittenKey
	cluster.KeyAccess
}

// next is what follows an operation of the audit.
type next int

const (
	stop next = iota
	askAgain
	reviveFirst
)

// persist repeats a question until it has its last answer, and returns that with the attempt that got it.
func (a *Audit) persist(ctx context.Context, q question) (history.Op, attempt) {
	q.began = a.Client.Recorder.Now()
	for round, pause := 0, firstPause; ; round++ {
		try := q.attempts[round%len(q.attempts)]
		// A failure is blamed on the first node, and only once the others have had their turn.
		mayBeLast := round%len(q.attempts) == 0 && (round > 0 || len(q.attempts) == 1)
		var then next
		try.call.Timeout = a.Timeout
		try.node.reviving.RLock()
		op := a.Client.Try(ctx, try.call, func(op *history.Op) {
			if op.Outcome == history.OK {
				then = a.afterAnswer(q, op)
			} else {
				then = a.afterFailure(q, try.node, op, mayBeLast)
			}
		})
		try.node.reviving.RUnlock()
		if a.Issued != nil {
			a.Issued(op.ID, try.call)
		}
		switch {
		case then == stop || ctx.Err() != nil:
			return op, try
		case then == reviveFirst:
			a.revive(ctx, try.node)
		default:
			_ = a.Client.Recorder.Sleep(ctx, pause) // the next attempt sees that ctx has ended
			pause = min(2*pause, longestPause)
		}
	}
}

// afterAnswer dates a read by the lag that its node is allowed. A read that lacks a write, on a
// node that still has time to show it, is held to nothing and repeated.
func (a *Audit) afterAnswer(q question, read *history.Op) next {
	var lag time.Duration
	for _, key := range q.keys {
		lag = max(lag, key.Lag)
	}
	exceptAppended(q, read)
	if q.keys == nil || lag == 0 && a.Lag == 0 {
		return stop
	}
	// A system that dates its reads has allowed for its own lag.
	promised := *cmp.Or(read.Since, new(read.Call-int64(lag)))
	read.Since = new(max(0, min(promised, read.Call-int64(a.Lag))))

	listed := make(map[string]*string, len(read.Items))
	for _, item := range read.Items {
		listed[item.Key] = item.Value
	}
	calm := a.Nemesis.Calm()
	for _, key := range q.keys {
		get := *read
		switch read.Kind {
		case history.Scan:
			get = history.Op{Outcome: history.OK, Key: key.Key, Value: listed[key.Key]}
		case history.Txn:
			get = history.Op{Outcome: history.OK, Key: key.Key, Members: read.Steps[0].Members}
		}
		// The scenario's bound does not make a node catch up that only does so when it is told to.
		mayShow := (key.Lag > 0 || promised > key.At) && (!key.Appended || read.Kind != history.Scan)
		if mayShow && read.Call <= a.due(key, calm) && !a.Client.ShowsEveryWrite(get) {
			read.Since = new(int64)
			return askAgain
		}
	}
	return stop
}

// exceptAppended leaves it to a get to judge the keys that hold members, since a scan need not list those.
func exceptAppended(q question, read *history.Op) {
	for _, key := range q.keys {
		listed := func(item history.Item) bool { return item.Key == key.Key }
		if read.Kind == history.Scan && key.Appended && key.Get && !slices.ContainsFunc(read.Items, listed) {
			read.Except = append(read.Except, key.Key)
		}
	}
}

// due returns when a node must show a key. The time counts from the end of the last fault too,
// since a node that the audit has just healed has had no chance.
func (a *Audit) due(key askedKey, calm int64) int64 {
	return max(key.At, calm) + int64(max(key.Lag, a.Lag))
}

// patience returns until when a node may fail a question.
func (a *Audit) patience(q question, failure *history.Op) (until int64) {
	calm, recovery := a.Nemesis.Calm(), cmp.Or(a.Layout.Recovery, a.Layout.Timeout)
	if history.IsTimeout(failure.Outcome, failure.Error) { // the node may be working through what it was sent during a fault
		recovery = max(recovery, a.Timeout)
	}
	if calm > 0 {
		until = calm + int64(recovery)
	}
	if first := q.attempts[0]; first.node.leaderTakes[failure.Kind] && failure.Outcome == history.Refused { // an election needs no fault
		until = max(until, q.began+int64(recovery))
	}
	for _, key := range q.keys {
		until = max(until, a.due(key, calm))
	}
	return until
}

// afterFailure makes a failure the last, which the checker then holds against the node, once the
// node has had all the time that the system asks for.
func (a *Audit) afterFailure(q question, n *node, op *history.Op, mayBeLast bool) next {
	if op.Outcome == history.Refused {
		op.Excuse = "" // a node may decline at any time, but not for ever
	}
	// A system may promise to get over an error only when the node opens again.
	needsRestart := op.Excuse == history.ByInjectedError || op.Excuse == history.BySystem || !a.Client.Cluster.Node(n.Name).Process().Running()
	if needsRestart && !n.revived {
		return reviveFirst
	}
	if !mayBeLast || op.Call <= a.patience(q, op) && op.Excuse == "" {
		if a.Nemesis.Calm() > 0 {
			op.Excuse = cmp.Or(op.Excuse, history.ByRecovery)
		} else if len(q.attempts) > 1 || n.leaderTakes[op.Kind] {
			op.Excuse = cmp.Or(op.Excuse, history.ByHarness)
		}
		return askAgain
	}
	a.unanswered.Add(int64(min(1, len(q.keys))))
	if op.Excuse == "" {
		op.Expect = history.OK
	}
	if op.Excuse == "" || op.Outcome == history.Unknown {
		n.givenUp.Store(true)
	}
	return stop
}

// revive restarts a node, at most once in an audit.
func (a *Audit) revive(ctx context.Context, n *node) {
	n.reviving.Lock()
	defer n.reviving.Unlock()
	n.revived = true
	once, _ := a.Revived.LoadOrStore(n.Name, new(sync.Once))
	once.(*sync.Once).Do(func() { _ = a.Nemesis.Revive(ctx, n.Name) }) // a restart that does not land says so in the history
}
