package cluster

// Abilities is what a runtime can do, known before any node starts.
type Abilities struct {
	// Partitions says that each node has a network stack of its own, and is an
	// Isolator and a PacketFilter.
	Partitions bool
	// Images says that nodes run in Want.Image, if there is one, and find its programs.
	Images bool
	// SharedFiles says that the harness and all nodes see the same workspace.
	SharedFiles bool
	// LocalProcesses says that a Process.PID is of this machine, so a debugger here can reach it.
	LocalProcesses bool
}

// AbilityDeclarer is a Runtime that says what it can do.
type AbilityDeclarer interface {
	Abilities() Abilities
}

// On returns the Want for a runtime: with its name, and with what it declares.
func (w Want) On(runtime Runtime) Want {
	w.Runtime, w.abilities, w.declared = runtime.Name(), Abilities{}, false
	w.prober, _ = runtime.(CallProber)
	if declarer, ok := runtime.(AbilityDeclarer); ok {
		w.abilities, w.declared = declarer.Abilities(), true
	}
	return w
}

// Abilities returns what the runtime can do. A runtime that has declared nothing
// is taken to run containers on this machine, unless its name is "process".
func (w Want) Abilities() Abilities {
	if w.declared {
		return w.abilities
	}
	containers := w.Runtime != "process"
	return Abilities{Partitions: containers, Images: containers, SharedFiles: true}
}
