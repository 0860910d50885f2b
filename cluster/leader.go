package cluster

import "context"

// LeaderReporter is a Cluster whose nodes elect leaders. While steps run, its nodes
// are asked a few times a second, and each change of leader goes in the history.
type LeaderReporter interface {
	// Leads returns the names of the groups, such as raft groups, that the node says
	// it leads now. It returns nothing, at once, for a node that is in no election.
	// It must change nothing on the node, and return soon after ctx ends.
	Leads(ctx context.Context, node string) (groups []string, err error)
}
