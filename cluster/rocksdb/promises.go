package rocksdb

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

const (
	// refreshSlack is for a follower's own retries: ten, 100 ms apart.
	refreshSlack = time.Second
)

// promises works out which writes a read on each node must return, given the node's
// catch-ups and the faults so far. docs/reference/rocksdb.md has the rules.
type promises struct {
	now func() int64

	mu    sync.Mutex
	nodes map[string]*nodeProgress
	// flushes are those of the default family, by return.
	flushes []interval
	// damagedOpens counts the times that the primary opened damaged files. What it
	// lost then is unknown, so no later read is required to return any write.
	damagedOpens int
	// strictWAL says that the options refuse a WAL whose last record is cut short,
	// and tornWAL that a fault may have left one.
	strictWAL, tornWAL bool
}

type interval struct{ call, ret int64 }

// nodeProgress is how far one node has caught up, and which faults have reached it.
type nodeProgress struct {
	role string
	// last is the view in the node's latest answer. frozen is how far it had to have
	// caught up when the damage began.
	last, frozen node.View
	// damage has the file faults that reach the node, by harm.
	damage [losesData + 1]damage
	// missed is for the tables among the damaged files.
	missed missedTables
	// callErrors follows the faults that fail the node's own file calls.
	callErrors damage
	// A follower has seen a flush once it has run undisturbed for grace.
	grace, undisturbedSince, horizonAtFault int64
}

func newPromises(now func() int64, p *plan) *promises {
	ps := &promises{now: now, nodes: map[string]*nodeProgress{}, strictWAL: p.recoveryMode() == "kAbsoluteConsistency"}
	for _, m := range p.members {
		// Prepare has made sure that the library reads the same number.
		period, _ := options.Number(m.options.DB().Value(options.RefreshPeriod))
		period = min(period, math.MaxInt32)
		ps.nodes[m.Name] = &nodeProgress{role: m.Role, grace: int64(2*time.Duration(period)*time.Millisecond + refreshSlack)}
	}
	return ps
}

func (ps *promises) saw(name string, v node.View) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if n := ps.nodes[name]; v.Opened > n.last.Opened || v.Opened == n.last.Opened && v.CaughtUp > n.last.CaughtUp {
		n.last = v
	}
}

func (ps *promises) flushed(call int64, families []string) {
	if len(families) > 0 && !slices.Contains(families, family.Default) {
		return
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.flushes = append(ps.flushes, interval{call, ps.now()})
}

func (ps *promises) disturb(d cluster.Disturbance) (over func()) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	now, target := ps.now(), ps.nodes[d.Node]
	if !d.Damage {
		target.horizonAtFault, target.undisturbedSince = target.horizon(now), never
		if d.FailsCalls {
			target.callErrors.inForce++
			ps.tornWAL = ps.tornWAL || target.role == primary
		}
		return ps.locked(func() {
			if target.undisturbedSince = ps.now(); d.FailsCalls {
				target.callErrors = damage{inForce: target.callErrors.inForce - 1, repaired: ps.now()}
			}
		})
	}
	// A follower's folder holds its own hard links, which no other node uses.
	reached := []*nodeProgress{target}
	if target.role != follower || d.InPlace {
		reached = slices.Collect(maps.Values(ps.nodes))
	}
	h := harmOf(d.File)
	for _, n := range reached {
		if !ps.mayBeBehind(n, n.last) {
			n.frozen = node.View{Opened: n.last.Opened, CaughtUp: ps.undamaged(n, n.last, now)}
		}
		if h == losesData {
			n.missed.add(d.File, ps.dataDamaged(n, n.last))
		}
		n.damage[h].inForce++
	}
	return ps.locked(func() {
		for _, n := range reached {
			n.damage[h] = damage{inForce: n.damage[h].inForce - 1, repaired: ps.now()}
		}
	})
}

// primaryOpens returns what to call if the open fails, and so changes nothing.
func (ps *promises) primaryOpens() (failed func()) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.nodes[primary].damage[losesData].inForce == 0 {
		return func() {}
	}
	ps.damagedOpens++
	return ps.locked(func() { ps.damagedOpens-- })
}

func (ps *promises) locked(do func()) func() {
	return func() {
		ps.mu.Lock()
		defer ps.mu.Unlock()
		do()
	}
}

// mayBeBehind reports whether a file fault can explain why a node's view is behind.
func (ps *promises) mayBeBehind(n *nodeProgress, v node.View) bool {
	return ps.dataDamaged(n, v) || n.damage[blocksCatchUps].since(v.CaughtUp)
}

// dataDamaged reports whether data was damaged at any time since a node opened.
func (ps *promises) dataDamaged(n *nodeProgress, v node.View) bool {
	return ps.damagedOpens > 0 || n.damage[losesData].since(v.Opened) && !n.missed.outlivedBy(v)
}

// loseTrack says that what the primary has is unknown from now on.
func (ps *promises) loseTrack() { ps.locked(func() { ps.damagedOpens++ })() }

func (ps *promises) tearWAL() { ps.locked(func() { ps.tornWAL = true })() }

// afterError reports whether an injected error can explain why a request failed. A node may
// go on failing until it opens again. That never excuses an answer that it does give.
func (ps *promises) afterError(name string, o node.Request) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	n := ps.nodes[name]
	if o.Action == node.Open {
		return n.callErrors.since(o.At)
	}
	return n.callErrors.since(min(o.At, n.last.Opened))
}

// mayFail reports whether a file fault can explain why a request failed.
func (ps *promises) mayFail(name string, o node.Request) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	n := ps.nodes[name]
	blocked := func(since int64) bool {
		return n.damage[blocksOpens].since(since) || n.damage[blocksCatchUps].since(since)
	}
	switch {
	case ps.dataDamaged(n, n.last), ps.strictWAL && ps.tornWAL && (o.Action == node.Open || n.last.Closed || n.role != primary):
		return true
	case o.Action == node.Open:
		return blocked(o.At)
	case n.last.Closed:
		return blocked(n.last.Opened)
	}
	return o.Action == node.CatchUp && n.damage[blocksCatchUps].since(o.At)
}

// since returns the "since" of a read that was called at call and answered from
// v, and whether a file fault made it earlier.
func (ps *promises) since(name string, v node.View, call int64) (since int64, weakened bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	n := ps.nodes[name]
	full := ps.undamaged(n, v, call)
	switch {
	case ps.damagedOpens > 0:
		since = 0
	case n.role == primary, !ps.mayBeBehind(n, v):
		since = full
	case v.Opened == n.frozen.Opened:
		since = min(n.frozen.CaughtUp, full)
	}
	return since, since < full
}

func (ps *promises) undamaged(n *nodeProgress, v node.View, call int64) int64 {
	switch n.role {
	case primary:
		return min(call, cmp.Or(v.Writing, call))
	case secondary, reader:
		return min(call, v.CaughtUp)
	}
	horizon := min(call, max(v.CaughtUp, n.horizon(call)))
	seen := sort.Search(len(ps.flushes), func(i int) bool { return ps.flushes[i].ret >= horizon })
	if seen == 0 {
		return 0
	}
	return ps.flushes[seen-1].call
}

// horizon is the time up to which a follower has had the chance to refresh.
func (n *nodeProgress) horizon(now int64) int64 {
	if now-n.grace > n.undisturbedSince {
		return now - n.grace
	}
	// A read that the node issued may be judged after a fault that it preceded.
	return min(n.horizonAtFault, now-n.grace)
}
