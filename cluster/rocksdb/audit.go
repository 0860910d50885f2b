package rocksdb

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/history"
)

// Access implements cluster.AuditGuide.
func (r *running) Access(name, key string, written int64) (access cluster.KeyAccess) {
	isFollower := r.Instance(name).Role == role.Follower
	f, err := r.Families().Find(family.Of(key))
	if err != nil || isFollower && f.Name != family.Default {
		return access
	}
	// Only a scan says which families a node has, where steps make or drop them. But a scan
	// would also carry the keys of cluster.data, however many they are.
	access.Get = !f.Later && !f.Dropped
	access.Scan = r.plan.Data == "" || !access.Get
	if isFollower {
		access.Lag = r.Promises.FollowerLag(name, written)
	}
	return access
}

// AuditKey implements cluster.AuditGuide.
// An append would need a merge operator, and all writes share one path.
func (*running) AuditKey(_, verb, name string) string {
	if verb != string(history.Put) {
		return ""
	}
	return name
}
