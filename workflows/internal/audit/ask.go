package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"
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

// question is one read, or the write. Its attempts are tried in turn, over and over.
type question struct {
	attempts []attempt
	// keys are those that a read is for, and places are theirs in the plan.
	keys   []workloads.WrittenKey
	places []int
	// written is the last acknowledgement among the keys, and lag the longest that the node may take to show one.
	written int64
	lag     time.Duration
}

func (q *question) add(key workloads.WrittenKey, access cluster.KeyAccess) {
	q.keys, q.written, q.lag = append(q.keys, key), max(q.written, key.At), max(q.lag, access.Lag)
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
	for round, pause := 0, firstPause; ; round++ {
		try := q.attempts[round%len(q.attempts)]
		// A failure is blamed on the first node, and only once the others have had their turn.
		mayBeLast := round%len(q.attempts) == 0 && (round > 0 || len(q.attempts) == 1)
		var then next
		try.call.Timeout = a.Timeout
		try.node.reviving.RLock()
		op := a.Client.Try(ctx, try.call, func(op *history.Op) {
			if op.Outcome == history.OK {
				then = a.weighAnswer(q, op)
			} else {
				then = a.weighFailure(q, try.node, op, mayBeLast)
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

// weighAnswer dates a read by the lag that its node is allowed. A read that lacks a write, on a
// node that still has time to show it, is held to nothing and repeated.
func (a *Audit) weighAnswer(q question, read *history.Op) next {
	lag := int64(max(q.lag, a.Lag))
	if lag == 0 || q.keys == nil {
		return stop
	}
	promised := *cmp.Or(read.Since, &read.Call)
	read.Since = new(max(0, min(promised, read.Call-lag)))
	// The scenario's bound does not make a node catch up that only does so when it is told to.
	mayShow := q.lag > 0 || promised > q.written
	if mayShow && read.Call <= a.lagEnds(q) && !a.showsAll(q, read) {
		read.Since = new(int64)
		return askAgain
	}
	return stop
}

// lagEnds returns when a node must show a question's keys. The time counts from the end of the
// last fault too, since a node that the audit has just healed has had no chance.
func (a *Audit) lagEnds(q question) int64 {
	return max(q.written, a.Nemesis.Calm()) + int64(max(q.lag, a.Lag))
}

func (a *Audit) showsAll(q question, read *history.Op) bool {
	if read.Kind == history.Get {
		return a.Client.ShowsLastWrite(*read)
	}
	listed := make(map[string]*string, len(read.Items))
	for _, item := range read.Items {
		listed[item.Key] = item.Value
	}
	return !slices.ContainsFunc(q.keys, func(key workloads.WrittenKey) bool {
		return !key.Appended && !a.Client.ShowsLastWrite(history.Op{Outcome: history.OK, Key: key.Key, Value: listed[key.Key]})
	})
}

// weighFailure makes a failure the last, which the checker then holds against the node, once the
// node has had all the time that the system asks for.
func (a *Audit) weighFailure(q question, n *node, op *history.Op, mayBeLast bool) next {
	if op.Outcome == history.Refused {
		op.Excuse = "" // a node may decline at any time, but not for ever
	}
	// A system may promise to get over an error only when the node opens again.
	needsRestart := op.Excuse == history.ByInjectedError || op.Excuse == history.BySystem || !a.Client.Cluster.Node(n.Name).Process().Running()
	if needsRestart && !n.revived {
		return reviveFirst
	}
	patience, recovery := a.lagEnds(q), cmp.Or(a.Layout.Recovery, a.Layout.Timeout)
	if strings.Contains(op.Error, history.TimedOut) { // the node may be working through what was sent to it during a fault
		recovery = max(recovery, a.Timeout)
	}
	if calm := a.Nemesis.Calm(); calm > 0 {
		patience = max(patience, calm+int64(recovery))
	}
	if !mayBeLast || op.Call <= patience && op.Excuse == "" {
		if len(q.attempts) > 1 {
			op.Excuse = cmp.Or(op.Excuse, history.ByHarness)
		}
		return askAgain
	}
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
	if !n.revived {
		n.revived = true
		_ = a.Nemesis.Revive(ctx, n.Name) // a restart that does not land says so in the history
	}
}
