package nemesis

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
)

// A change of members is in force only while it is being made, so it excuses no later failure.
var (
	join = &kind{
		Verb:        cluster.Verb{Name: "join", Params: []cluster.Param{timeoutParam}, Help: "starts the node with no data, and adds it to the cluster"},
		completedBy: "joined",
		roles:       func(layout cluster.Layout) []string { return layout.Joins },
		inject: func(ctx context.Context, t target) (effect, error) {
			proof, err := t.cluster.(cluster.Membership).Join(ctx, t.Node)
			return effect{proof: proof, undo: func(ctx context.Context) (string, error) {
				t.nemesis.awaitRecovery(ctx, t.Node, t.Params)
				return "it is a member", nil
			}}, err
		},
	}
	leave = &kind{
		Verb:        cluster.Verb{Name: "leave", Params: []cluster.Param{timeoutParam}, Help: "removes the node from the cluster, and ends it"},
		completedBy: "left", ends: []*kind{pause, kill, shutdown},
		roles: func(layout cluster.Layout) []string { return layout.Leaves },
		inject: func(ctx context.Context, t target) (effect, error) {
			proof, err := t.cluster.(cluster.Membership).Leave(ctx, t.Node)
			return effect{proof: proof, undo: func(context.Context) (string, error) { return "it is no member", nil }}, err
		},
	}
)
