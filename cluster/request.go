package cluster

import "github.com/stalemate-dev/stalemate/history"

// Request is one operation for a node.
type Request struct {
	// Op is the operation as the history has it so far, except that values
	// are padded to their full size. Kind is the verb.
	history.Op
	Params Params
	// Role is the node's, for Plan.Admit, where a selector or alias leaves Node empty.
	Role string
}

// Reply is what came of a request. Its fields mean what history.Op's do, but values have their padding.
type Reply struct {
	Outcome   history.Outcome
	Error     string
	Violation string

	Value   *string
	Members []string
	// Steps are those of the request, with the members that each get found.
	Steps []history.Step
	// Items are what a scan found, or what the call's second effect wrote.
	Items  []history.Item
	Except []string
	Since  *int64
	// Prefix, if not empty, replaces that of a scan.
	Prefix string
	AsOf   int64
	Own    []history.Item
	// Parts are what the call amounted to, such as a get for each key of a multi-get.
	// Each is logged with the call's node and times, whatever the call's outcome.
	Parts []history.Op

	Inside   int64
	Revokes  []int64
	Counters []history.Counter

	// Excused says that the system promises no particular outcome here, as
	// when a race to create a name is lost. It overrides the default
	// expectation, never one that the step states.
	Excused bool
	// AfterError says that an error which was injected into the node's file calls
	// excuses this failure. It holds for a workload's operations too.
	AfterError bool
	// NotLeader says that the node refused a verb that has a Leader.
	NotLeader bool
	// Owed says that the system promises to succeed here, although a fault was in force during the step.
	Owed bool
	// Rejected says that the node turned down the client's credentials. Only an attached cluster reads it.
	Rejected bool
	// Weakened says that a read succeeded, but that a fault in stored data made
	// Since earlier than it would otherwise be, so the read proves less.
	Weakened bool
}

// Excuse names the system's own reason to allow a failure, or is empty if it has none.
func (r Reply) Excuse() history.Excuse {
	switch {
	case r.Outcome == history.OK:
	case r.AfterError:
		return history.ByInjectedError
	case r.NotLeader:
		return history.ByFollower
	case r.Excused && !history.IsTimeout(r.Outcome, r.Error): // to be allowed to fail is not to be allowed to hang
		return history.BySystem
	}
	return ""
}
