package cluster

import "context"

// OwnFault is a fault that one system defines. It outranks a built-in one of the same name.
type OwnFault struct {
	// Name is the step that injects it, and Undo the step that ends it.
	Name, Undo string
	// Roles limits which nodes can suffer it. Nil means every node.
	Roles []string
}

// FaultOwner is a Cluster whose layout has faults of its own.
type FaultOwner interface {
	// Inject returns what showed that the fault landed, and the way to end it.
	Inject(ctx context.Context, fault, node string) (proof string, undo func(context.Context) (proof string, err error), err error)
}
