package promise

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// refreshSlack is for a follower's own retries: ten, 100 ms apart.
const refreshSlack = time.Second

// Moment is when a state was fixed, as by a snapshot, a read-only open or a copy.
type Moment struct {
	// ID is the operation that fixed the state, which has the writes acknowledged before At.
	ID, At int64
}

// Read is a read that a node has answered.
type Read struct {
	Node string
	// Call is the read's call or, on the primary, what Visible made of that.
	Call int64
	View View
	// Moment is the earlier state that the read shows, unless its ID is 0.
	Moment Moment
}

// Promise is what a read must return.
type Promise struct {
	// Since says that the read must reflect every write that was acknowledged before that time.
	Since int64
	// Excuse, unless empty, is the fault in stored data that made Since earlier.
	Excuse Excuse
}

// Answered notes the view in a node's answer. That is how the machine learns of catch-ups and opens.
func (m *Machine) Answered(node string, v View) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := m.nodes[node]; v.Opened > n.last.Opened || v.Opened == n.last.Opened && v.CaughtUp > n.last.CaughtUp {
		n.last = v
	}
}

// Visible moves the call of a read that is about to be sent to the primary back past the writes in flight
// to its keys. A write reaches the WAL before the memtable, so another node may show it while the primary does not.
func (m *Machine) Visible(keys Keys, call int64) int64 {
	if len(m.nodes) == 1 {
		return call
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, w := range m.inFlight {
		if w.call < call && slices.ContainsFunc(w.targets, keys.overlap) {
			call = w.call
		}
	}
	return call
}

// Promise returns what a read must return for some of its keys.
func (m *Machine) Promise(r Read, keys Keys) Promise {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.nodes[r.Node]
	p := m.progress(n, r)
	if r.Moment.ID != 0 {
		p.Since = min(p.Since, r.Moment.At)
	}
	// A follower's since is that of a flush. While the primary opens, it may already have lost what is in no file.
	hasMemtables := n.role == Follower || n.role == Primary && m.opening == 0
	p.Since = cmp.Or(m.copies[r.Moment.ID], &m.volatile).before(keys, p.Since, hasMemtables)
	return p
}

// MayHaveLost reports whether the primary may have gone back to an older value of a key.
func (m *Machine) MayHaveLost(now int64, key string) bool {
	return m.Promise(Read{Node: m.config.Nodes[0].Name, Call: now}, Key(key)).Since < now
}

// progress is a read's promise as far as its node decides that, whatever the keys.
func (m *Machine) progress(n *nodeState, r Read) (p Promise) {
	full := m.sinceIfUndamaged(n, r.View, r.Call)
	switch {
	case m.unknownLosses > 0:
		p.Excuse = UnknownLoss
	case n.role == Primary, !m.mayBeBehind(n, r.View):
		p.Since = full
	case r.View.Opened == n.frozen.Opened:
		p = Promise{n.frozen.CaughtUp, DamagedFile}
	default:
		p.Excuse = DamagedFile
	}
	if p.Since >= full {
		return Promise{Since: full}
	}
	return p
}

func (m *Machine) sinceIfUndamaged(n *nodeState, v View, call int64) int64 {
	switch n.role {
	case Primary:
		return min(call, cmp.Or(v.Writing, call))
	case Secondary, Reader:
		return min(call, v.CaughtUp)
	case Follower:
	}
	horizon := min(call, max(v.CaughtUp, n.horizon(call)))
	seen := sort.Search(len(m.flushes), func(i int) bool { return m.flushes[i].returned >= horizon })
	if seen == 0 {
		return 0
	}
	return m.flushes[seen-1].call
}

// horizon is the time up to which a follower has had the chance to refresh.
func (n *nodeState) horizon(now int64) int64 {
	if now-n.grace > n.undisturbedSince {
		return now - n.grace
	}
	// A read that the node issued may be judged after a fault that it preceded.
	return min(n.horizonAtFault, now-n.grace)
}

// FollowerLag returns how long a follower may take to show a write with this call, or 0 if no flush has made that visible.
func (m *Machine) FollowerLag(node string, written int64) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.flushes) == 0 || m.flushes[len(m.flushes)-1].call < written {
		return 0
	}
	return time.Duration(m.flushes[len(m.flushes)-1].returned - written + m.nodes[node].grace)
}

// Follows reports whether a read says anything about a column family. A state says nothing about one that was made or dropped
// after it was opened or fixed. open says that the node had the family open.
func (m *Machine) Follows(r Read, family string, open bool) bool {
	opened := r.View.Opened
	switch onPrimary := m.nodes[r.Node].role == Primary; {
	case onPrimary && r.Moment.ID == 0:
		return true
	case onPrimary:
		opened = r.Moment.At
	case r.Moment.ID != 0:
		opened = min(cmp.Or(opened, never), r.Moment.At)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return open && m.dropped[family] <= opened
}

// Copy is a checkpoint or a backup that a node has made.
type Copy struct {
	// ID is the operation that made it, and Source is that operation, as a read of all keys.
	ID     int64
	Source Read
	// Flushed says that the primary flushed its memtables first.
	Flushed bool
	// FilesChanged says that the primary's files changed between a reader's open and the end of its copy.
	FilesChanged bool
}

// Copied returns the state that a copy must have, which has just been finished. What the primary loses later is still in the copy.
func (m *Machine) Copied(c Copy) Moment {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.nodes[c.Source.Node]
	at := m.progress(n, c.Source).Since
	if n.role != Primary {
		at = min(at, c.Source.Moment.At)
	}
	if n.role != Primary && c.FilesChanged {
		at = 0
	}
	m.copies[c.ID] = m.volatile.frozen(at, n.role == Primary && c.Flushed && m.opening == 0)
	return Moment{ID: c.ID, At: at}
}
