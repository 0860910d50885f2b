package declared

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
)

var _ cluster.Reinstaller = (*running)(nil)

// Reinstall implements cluster.Reinstaller. The setup runs now, since no system promises to outlive a fault in that.
func (r *running) Reinstall(ctx context.Context, node string) error {
	m := r.member(node)
	m.awaitEndNoted()
	m.reinstalled.Store(true)
	if _, err := cluster.FolderOf(m.node, m.node.Data()).Change(ctx, cluster.FileChange{Action: cluster.EmptyFolder}); err != nil {
		return err
	}
	return r.setUp(ctx, m)
}
