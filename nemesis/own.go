package nemesis

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
)

// kindsOf lists a system's own faults, and then the built-in ones that it has not replaced.
func kindsOf(layout cluster.Layout) (all []*kind) {
	replaced := map[string]bool{}
	for _, own := range layout.Faults {
		replaced[own.Name] = true
		all = append(all, &kind{
			Verb:     cluster.Verb{Name: own.Name, Roles: own.Roles, Help: "a fault of the system's own"},
			undoneBy: cluster.Verb{Name: own.Undo, Help: "ends " + own.Name},
			inject: func(ctx context.Context, t target) (e effect, err error) {
				e.proof, e.undo, err = t.cluster.(cluster.FaultOwner).Inject(ctx, own.Name, t.Node)
				return e, err
			},
		})
	}
	for _, k := range kinds {
		if !replaced[k.Name] {
			all = append(all, k)
		}
	}
	return all
}
