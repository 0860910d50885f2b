package cluster

// Abilities is what a runtime can do, known before any node starts.
type Abilities struct {
	// Partitions says that each node has a network stack of its own, and is a PacketFilter.
	Partitions bool
	// NoPartitions, if not empty, says why a runtime that could have Partitions has none here.
	NoPartitions string
	// Images says that nodes run in Want.Image, if there is one, and find its programs.
	Images bool
	// SharedFiles says that the harness and all nodes see the same workspace.
	SharedFiles bool
	// CopiesFiles says that each node gets a copy of its Mounts and, at each start, of what the
	// harness has written in the workspace. Nodes with NodeSpec.SharesFiles see the workspace itself.
	// The image need not hold the software, even if Images is true.
	CopiesFiles bool
	// LocalProcesses says that a Process.PID is of this machine, so a debugger here can reach it.
	LocalProcesses bool
}

// AbilityDeclarer is a Runtime that says what it can do.
type AbilityDeclarer interface {
	Abilities() Abilities
}

// On returns the Want for a runtime: with its name, and with what it declares.
func (w Want) On(runtime Runtime) Want {
	w.Runtime = runtime.Name()
	w.declarer, _ = runtime.(AbilityDeclarer)
	w.prober, _ = runtime.(CallProber)
	w.attached, _ = runtime.(Attached)
	return w
}

// Abilities returns what the runtime can do. With no runtime, or one that declares nothing, nodes only have SharedFiles.
func (w Want) Abilities() Abilities {
	if w.declarer == nil {
		return Abilities{SharedFiles: true}
	}
	return w.declarer.Abilities()
}

// Adapt returns the plan as it is, unless the runtime is Attached.
func (w Want) Adapt(system System, plan Plan) (Plan, error) {
	if w.attached == nil {
		return plan, nil
	}
	return w.attached.Adapt(system, plan)
}
