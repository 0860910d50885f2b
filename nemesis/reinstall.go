package nemesis

import (
	"context"
	"errors"

	"github.com/stalemate-dev/stalemate/cluster"
)

// reinstall lets faults reach a node's first start, which is otherwise over before the first step.
// It excuses no loss, so it belongs before the first write.
var reinstall = &kind{
	Verb:     cluster.Verb{Name: "reinstall", Help: "ends the node and empties its folder, so that its next restart is a first start again"},
	undoneBy: restart, ends: []*kind{pause}, reinstalls: true,
	inject: func(ctx context.Context, t target) (effect, error) {
		installer, ok := t.cluster.(cluster.Reinstaller)
		if !ok {
			return effect{}, errors.New("this cluster's nodes cannot be reinstalled")
		}
		if t.nemesis.anyInForce(func(f *fault) bool { return f.order.Node == t.Node && f.kind.undoneBy.Opens }) {
			return effect{}, errors.New("another fault has ended the node; restart it first")
		}
		if !t.nemesis.unloadAll(ctx, []string{t.Node}, nil) {
			if err := endProcesses(ctx, t.node); err != nil {
				return effect{}, err
			}
		}
		disk, filtered := t.node.(cluster.Interceptor)
		err := installer.Reinstall(ctx, t.Node)
		if err == nil && filtered {
			err = disk.ResetDisk(ctx)
		}
		return effect{proof: "its data is as it was before its first start", recover: t.comeBack}, err
	},
}
