// Package isolation finds the anomalies in a history of transactions that get lists and append to
// them, by the method of Elle (Kingsbury and Alvaro, 2020). It does no I/O, and words nothing.
//
// A list shows the order of its appends, so the reads of a key say which transaction must come
// before which. lists.go judges each key's reads, and draws those edges. cycles.go searches the
// graph for the cycles that Adya's levels forbid. Analyze does both, in time and memory that grow
// with the history, and returns a Report with the plainest example of each Anomaly.
package isolation

import (
	"cmp"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
)

// Outcome is what is known of a transaction's end.
type Outcome uint8

// The outcomes. Only the gets of a Committed transaction count.
const (
	Unknown Outcome = iota
	Committed
	Aborted
)

// Txn is one transaction. A list is empty at first, and no member is appended to it twice.
type Txn struct {
	Steps []history.Access
	// It must follow the transactions that were Committed before Begin. End is when it was.
	Begin, End int64
	Outcome    Outcome
	// Revocable says that a crash was allowed to undo it, even after others had read its
	// appends. Nothing is inferred from the order of the lists that it appended to.
	Revocable bool
	// Final says that it is the last look at its lists. What it owes and no Final get shows is lost.
	Final bool
	// Owes, unless nil, says that its gets must show every append that was known to be committed before that time, at any level.
	Owes *int64
}

// Level is a level of isolation. Each forbids all that the ones before it do.
type Level uint8

// The levels.
const (
	None Level = iota
	ReadCommitted
	Snapshot
	Serializable
	StrictSerializable
)

func (l Level) String() string {
	if l == None {
		return "none"
	}
	return history.IsolationLevels[l-ReadCommitted]
}

// Name says what is wrong.
type Name string

// The anomalies that are no matter of isolation. At is a get, and Member what it shows or lacks.
const (
	Unwritten Name = "unwritten"
	// Premature is a member whose append, With, came only after the get.
	Premature Name = "premature"
	Duplicate Name = "duplicate"
	// OwnMissing is a get that does not end with the earlier appends of its own transaction, such as With.
	OwnMissing Name = "own-missing"
	// Lost and Stale are a get that owes the append With, and lacks it.
	Lost  Name = "lost"
	Stale Name = "stale"
)

// The anomalies that one get shows. At is that get.
const (
	// G1a shows the append With, which was aborted.
	G1a Name = "G1a"
	// G1b ends with Member, and lacks With, which the same transaction appended next.
	G1b Name = "G1b"
	// IncompatibleOrder contradicts With: another get, or an append that came before Member in its own transaction.
	IncompatibleOrder Name = "incompatible-order"
)

// The anomalies that are a Cycle. One with an edge of RealTime has RealTimeSuffix added to its name.
const (
	G0           Name = "G0"
	G1c          Name = "G1c"
	LostUpdate   Name = "lost-update"
	GSingle      Name = "G-single"
	GNonadjacent Name = "G-nonadjacent"
	G2Item       Name = "G2-item"

	RealTimeSuffix = "-realtime"
)

// Ref is a step, by the index of its transaction and its own index there.
type Ref struct{ Txn, Step int32 }

// Dependency is why one transaction must come before another.
type Dependency uint8

// The dependencies. Each is a bit, so that they make sets.
const (
	// WriteWrite joins an append to a later one in the same list.
	WriteWrite Dependency = 1 << iota
	// WriteRead joins an append to a get that shows it.
	WriteRead
	// ReadWrite joins a get to an append that it lacks.
	ReadWrite
	// Update is ReadWrite from a transaction that appends to the list too, where no get shows which append
	// came first. Snapshot isolation requires that its own did, so there the edge counts as WriteWrite.
	Update
	// RealTime joins a transaction to one that began after its end. Its steps mean nothing.
	RealTime
	// onward leaves a junction, and continues the edge that entered it.
	onward
)

// Edge says that the transaction of one step must come before that of another.
type Edge struct {
	From, To Ref
	Kind     Dependency
}

// Anomaly is the first example of one thing that is wrong, or the shortest if that is a cycle.
type Anomaly struct {
	Name Name
	// Breaks is the weakest level that forbids it.
	Breaks   Level
	At, With Ref
	Member   history.Symbol
	// Cycle ends at the transaction where it begins.
	Cycle []Edge
	// Offenders has At for each example that was seen. The search for cycles does not look for them all.
	Offenders []Ref
}

// Report is what Analyze found.
type Report struct {
	// Anomalies has the gravest first. Cycles that need real time are looked for only if there are no others.
	Anomalies []*Anomaly
	// Keeps is the strongest level that none of them breaks.
	Keeps Level
	// Judged says of each transaction that what it read or appended was set against another's appends.
	Judged []bool
	// Owing has the transactions whose gets owed some append.
	Owing []int32
	// Ambiguous has the keys that were passed over, since a member was appended to them twice.
	Ambiguous []history.Symbol
}

// analysis is one call of Analyze.
type analysis struct {
	Report
	txns []Txn
	graph
}

// Analyze judges transactions whose keys and members are all below symbols.
// Each must come after those that had ended when it began, as in the order of their calls.
func Analyze(txns []Txn, symbols int) Report {
	a := &analysis{txns: txns, Report: Report{Keeps: StrictSerializable, Judged: make([]bool, len(txns))}}
	a.judgeLists(symbols)
	a.findCycles()
	slices.SortStableFunc(a.Anomalies, func(x, y *Anomaly) int { return cmp.Compare(x.Breaks, y.Breaks) })
	return a.Report
}

func (a *analysis) step(at Ref) *history.Access { return &a.txns[at.Txn].Steps[at.Step] }

func (a *analysis) anomaly(name Name) *Anomaly {
	for _, known := range a.Anomalies {
		if known.Name == name {
			return known
		}
	}
	return nil
}

// note counts an example, and keeps a copy of it if it is the best so far.
func (a *analysis) note(example Anomaly) {
	best := a.anomaly(example.Name)
	if best == nil {
		best = new(Anomaly)
		a.Anomalies, a.Keeps = append(a.Anomalies, best), min(a.Keeps, example.Breaks-1)
	}
	offenders := best.Offenders
	if len(offenders) == 0 || offenders[len(offenders)-1] != example.At {
		offenders = append(offenders, example.At)
	}
	if best.Name == "" || len(example.Cycle) < len(best.Cycle) {
		*best = example
		best.Cycle = slices.Clone(example.Cycle)
	}
	best.Offenders = offenders
}
