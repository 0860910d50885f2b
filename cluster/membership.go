package cluster

import "context"

// Membership is a Cluster whose nodes can join and leave. Plan.Admit is shown each "join" and
// "leave", so that Start can leave out the nodes that join later.
type Membership interface {
	// IsMember is false for a node that has left, or has yet to join. Use it through the function IsMember.
	IsMember(node string) bool
	// Join starts a node with no data, and makes it a member. Recover is called next.
	Join(ctx context.Context, node string) (proof string, err error)
	// Leave removes a member, and ends its processes.
	Leave(ctx context.Context, node string) (proof string, err error)
}

// IsMember reports whether a node of the layout is part of the cluster now.
func IsMember(c Cluster, node string) bool {
	membership, changes := c.(Membership)
	return !changes || membership.IsMember(node)
}
