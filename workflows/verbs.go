package workflows

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workloads"
)

// VerbHelp describes one thing that a step can say.
type VerbHelp struct {
	Name string `json:"name"`
	// Sort is operation, fault, undo, control or workload.
	Sort string `json:"sort"`
	// Usage is such as "put NODE KEY".
	Usage string `json:"usage"`
	Help  string `json:"help"`
	// Roles limits which nodes take it; nil is all of them.
	Roles  []string        `json:"roles,omitempty"`
	Params []cluster.Param `json:"-"`
}

// Verbs lists what the steps of a system's scenarios can say, from the table that checks them.
func Verbs(system cluster.System) (all []VerbHelp, err error) {
	plan, err := system.Configure(func(any) error { return nil })
	if err != nil {
		return nil, err
	}
	for _, v := range script.NewVerbs(system.Verbs(), plan.Layout()) {
		all = append(all, VerbHelp{Name: v.Name, Sort: string(v.Sort), Usage: v.Usage(), Help: v.Help, Roles: v.Roles, Params: v.Params})
	}
	for _, o := range workloads.Offers(system.Verbs()) {
		all = append(all, VerbHelp{Name: o.Name, Sort: "workload", Usage: "start " + o.Name, Help: o.Help, Params: o.Params})
	}
	return all, nil
}
