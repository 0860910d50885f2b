package rocksdb

import (
	"slices"
	"sort"
	"strconv"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
)

const (
	refreshPeriod = "follower_refresh_catchup_period_ms"
	// refreshSlack is for a follower's own retries: ten, 100 ms apart.
	refreshSlack = time.Second
)

// promises works out up to when each node owes writes, given its catch-ups and
// the faults so far. docs/rocksdb.md has the rules.
type promises struct {
	now func() int64

	mu    sync.Mutex
	nodes map[string]*standing
	// flushes are those of the default family, by return.
	flushes []interval
	// damage counts the file faults in force; repaired is when the last ended.
	damage   int
	repaired int64
	// amnesia counts the times that the primary opened damaged files. What it
	// lost then is unknown, so nobody owes anything afterwards.
	amnesia int
}

type interval struct{ call, ret int64 }

// standing is one node's position.
type standing struct {
	role string
	// last is its latest answer's view, and frozen what it owed when damage began.
	last, frozen node.View
	// A follower has seen a flush once it has run undisturbed for grace.
	grace, calmSince, horizonThen int64
}

func newPromises(now func() int64, p *plan) *promises {
	ps := &promises{now: now, nodes: map[string]*standing{}}
	for _, m := range p.members {
		period, _ := strconv.ParseInt(m.dbOptions(p).value(refreshPeriod), 10, 32)
		ps.nodes[m.Name] = &standing{role: m.Role, grace: int64(2*time.Duration(period)*time.Millisecond + refreshSlack)}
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
	if len(families) > 0 && !slices.Contains(families, capi.DefaultFamily) {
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
		target.horizonThen, target.calmSince = target.horizon(now), never
		return ps.locked(func() { target.calmSince = ps.now() })
	}
	for _, n := range ps.nodes {
		if !ps.tainted(n.last) {
			n.frozen = node.View{Opened: n.last.Opened, CaughtUp: ps.undamaged(n, n.last, now)}
		}
	}
	ps.damage++
	return ps.locked(func() { ps.damage, ps.repaired = ps.damage-1, ps.now() })
}

// primaryOpens returns what to call if the open fails, and so changes nothing.
func (ps *promises) primaryOpens() (failed func()) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.damage == 0 {
		return func() {}
	}
	ps.amnesia++
	return ps.locked(func() { ps.amnesia-- })
}

func (ps *promises) locked(do func()) func() {
	return func() {
		ps.mu.Lock()
		defer ps.mu.Unlock()
		do()
	}
}

// tainted reports whether files were damaged at any time since a node opened.
func (ps *promises) tainted(v node.View) bool {
	return ps.damage > 0 || ps.amnesia > 0 || v.Opened < ps.repaired
}

// damaged reports whether a node may fail because of a file fault.
func (ps *promises) damaged(name string) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.tainted(ps.nodes[name].last)
}

// owed returns the "since" of a read that was called at call and answered from v.
func (ps *promises) owed(name string, v node.View, call int64) int64 {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	switch n := ps.nodes[name]; {
	case ps.amnesia > 0:
		return 0
	case n.role == primary, !ps.tainted(v):
		return ps.undamaged(n, v, call)
	case v.Opened == n.frozen.Opened:
		return min(n.frozen.CaughtUp, ps.undamaged(n, v, call))
	default:
		return 0
	}
}

func (ps *promises) undamaged(n *standing, v node.View, call int64) int64 {
	switch n.role {
	case primary:
		return call
	case secondary:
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
func (n *standing) horizon(now int64) int64 {
	if now-n.grace > n.calmSince {
		return now - n.grace
	}
	return n.horizonThen
}
