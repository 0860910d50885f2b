package rocksdb

import (
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/history"
)

var (
	_ cluster.AuditGuide    = (*running)(nil)
	_ cluster.CounterKeeper = (*running)(nil)
)

// Access implements cluster.AuditGuide.
func (r *running) Access(name, key string, written int64) (access cluster.KeyAccess) {
	role := r.instance(name).Role
	f, err := r.plan.options.Families.Find(family.Of(key))
	if err != nil || role == follower && f.Name != family.Default {
		return access
	}
	// Only a scan says which families a node has, where steps make or drop them. But a scan
	// would also carry the keys of cluster.data, however many they are.
	access.Get = !f.Later && !f.Dropped
	access.Scan = r.existing == nil || !access.Get
	if role == follower {
		access.Lag = r.promises.followerLag(name, written)
	}
	return access
}

// followerLag is how long a follower may take to show a write, or 0 if no flush has made that visible.
func (ps *promises) followerLag(name string, written int64) time.Duration {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if len(ps.flushes) == 0 || ps.flushes[len(ps.flushes)-1].call < written {
		return 0
	}
	return time.Duration(ps.flushes[len(ps.flushes)-1].ret - written + ps.nodes[name].grace)
}

// AuditKey implements cluster.AuditGuide.
// An append would need a merge operator, and all writes share one path.
func (*running) AuditKey(_, verb, name string) string {
	if verb != string(history.Put) {
		return ""
	}
	return name
}
