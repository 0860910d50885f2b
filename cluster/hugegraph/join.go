package hugegraph

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
)

var _ cluster.Membership = (*running)(nil)

func (p *plan) admitJoin(req cluster.Request) error {
	switch {
	case req.Kind != "join":
		return nil
	case p.launcher != nil: // a step typed into "up"
		return errors.New("every Store of this cluster has started")
	case req.Node == "" || req.Node == "store-0" || slices.Contains(p.late, req.Node):
		return errors.New("name a Store other than store-0, and have it join only once")
	}
	p.late, p.exclusive = append(p.late, req.Node), true
	return nil
}

// IsMember implements cluster.Membership.
func (r *running) IsMember(node string) bool {
	_, joined := r.joined.Load(node)
	return joined || !slices.Contains(r.plan.late, node)
}

// Join implements cluster.Membership. The Store gets no replica until PD is asked to balance them.
func (r *running) Join(ctx context.Context, node string) (proof string, err error) {
	if !slices.Contains(r.plan.late, node) || r.IsMember(node) {
		return "", errors.New("it has been a member since the cluster started")
	}
	if err := r.plan.launcher.(*jvm.Launcher).StartLate(ctx, node); err != nil { // a stand-in has no Store
		return "", err
	}
	r.joined.Store(node, true)
	return fmt.Sprintf("new process %d", r.Node(node).Process().PID), nil
}

// Leave implements cluster.Membership. The layout lets no node leave.
func (*running) Leave(context.Context, string) (string, error) { return "", errors.ErrUnsupported }
