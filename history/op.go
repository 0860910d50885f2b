// Package history holds the records of a run, and writes and reads them. A history is all that
// passes from running to judging; docs/reference/histories.md is its specification.
//
// An Op is one line, and a Header the optional first line. A Recorder writes them during a
// run. Read returns a History, which stores each Op as a compact Row whose strings are
// Symbols; History.Op gives the full form back.
package history

// Format is the version of the scenario and result files that this build writes.
// Histories are at AuditedFormat.
const Format = 1

// Kind names what an operation did. Systems add kinds of their own, which
// count for latency only.
type Kind string

// The kinds that checks understand.
const (
	Put    Kind = "put"
	Create Kind = "create"
	Append Kind = "append"
	Delete Kind = "delete"
	CAS    Kind = "cas"
	Batch  Kind = "batch"
	Get    Kind = "get"
	Scan   Kind = "scan"
	// DeleteRange deletes every key from Lower up to Upper, which it must have.
	DeleteRange Kind = "delete-range"
	// CatchUp asks a node to bring itself up to date.
	CatchUp Kind = "catch-up"
)

// The kinds that no client issues, and that have no latency.
const (
	// Exit is a node's process ending unasked.
	Exit Kind = "exit"
	// Abort says that the run could not go on, and why.
	Abort Kind = "abort"
	// Void takes the place of End or Abort if the client itself misbehaved, so that no line is evidence.
	Void Kind = "void"
	// Counters carries a node's counters and nothing else.
	Counters Kind = "counters"
	// Unsent is the backlog of a workload that stopped while behind. Its Args are
	// a kind and a count of operations, which fell due evenly from Due to Call.
	Unsent Kind = "unsent"
	// Suspended is a span, from Call to Return, in which the harness itself did not
	// run, as after Ctrl-Z. That time is never the system's fault.
	Suspended Kind = "suspended"
	// FileTrace says that a node's file calls are recorded from then on.
	FileTrace Kind = "file-trace"
	// FileCall is one of those calls, and a part of that line. Its Args are a sort
	// of call and a file, and then details as NAME=VALUE.
	FileCall Kind = "file-call"
	// LeaderChange says that from Call on, Node leads the group that Args names. Without a Node, none does.
	LeaderChange Kind = "leader-change"
	// Shortage says that from Call on the machine lacked what Error names, such as disk space.
	Shortage Kind = "shortage"
	// End is the last line of a run that took all its steps.
	End Kind = "end"
)

// OthersTurn is the argument of a Suspended line whose run stood aside for the other sides of a
// comparison. Its nodes were frozen too, so that time excuses no failure.
const OthersTurn = "others-turn"

// IsMark reports whether no client issues operations of this kind.
func (k Kind) IsMark() bool {
	return k == Exit || k == Abort || k == Void || k == Counters || k == Unsent || k == Workload || k == Suspended || k == FileTrace || k == FileCall ||
		k == LeaderChange || k == ReadBack || k == Shortage || k == PowerLoss || k == SideEffect || k == End
}

// UnseenWrites comes in a power cut's proof, in the histories of releases up to ac5cd76, before the names of files that may have
// kept more than a real disk would.
const UnseenWrites = "writes through mmap are not seen, and may all have been kept: "

// Outcome is what a client can know of an operation's effect.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"
	Fail    Outcome = "fail"    // certainly had no effect
	Refused Outcome = "refused" // the node declined to serve
	Unknown Outcome = "unknown" // may take effect at any later time, or never
	// Any is no outcome: it is the expectation that every outcome meets.
	Any Outcome = "any"
)

// Item is one key of a batch or scan. A nil Value is a delete.
type Item struct {
	Key   string
	Value *string
}

// Counter is one figure that a node reports about itself.
type Counter struct {
	Name  string
	Value int64
}

// Op is one line of a history. Times are nanoseconds on the harness's
// monotonic clock, and intervals are closed.
type Op struct {
	ID     int64
	Client int
	Node   string
	Kind   Kind

	Key string
	// Value is what was written or read, without its padding (see Size). A get that found nothing has nil.
	Value *string
	// From is the value that a compare-and-set requires.
	From *string
	// Members replaces Value in a get of a key that is appended to. It is
	// not nil there, even when empty.
	Members []string
	Prefix  string
	// Except lists prefixes inside Prefix that a scan did not cover.
	Except []string
	// Lower and Upper bound the keys of a scan or a range delete. Lower is inside the range and
	// Upper is not; empty is no bound.
	Lower, Upper string
	// Limit, unless 0, is the most keys that a scan may list.
	Limit int
	Order Order
	Items []Item
	// Steps are those of a transaction.
	Steps []Step
	// Own are the uncommitted writes of a read's transaction, which the read must show
	// in place of what is stored.
	Own []Item
	// Extends says that an append adds to the end of the key's value. A value that
	// was put is then the key's only member, until others are appended.
	Extends bool
	// Args are the operands of a fault or of a system's own operation.
	Args []string
	// Size is the length to which each written value was padded.
	Size int

	// Since says that a read must reflect only the writes acknowledged before that time. Nil
	// stands for Call.
	Since *int64
	// AsOf is the operation, such as a snapshot, during which the state that a read shows was
	// fixed. Its call then stands for the read's own.
	AsOf int64
	// Fresh says that a read bypassed the node's cache, and so must reflect every write
	// acknowledged before its call, whatever the bound.
	Fresh bool
	// Excused says that Since is earlier than usual because of a damaged file.
	Excused bool
	// Due is when a paced operation should have started.
	Due  *int64
	Call int64
	// Return is nil while the operation is in flight.
	Return *int64
	// Inside is the time spent in the system itself, by the node's own
	// measure, or 0. It serves reports, never checks.
	Inside int64

	Outcome Outcome
	Error   string
	// Violation says how the client saw an invariant of its own broken.
	Violation string
	// Expect is the outcome that a scripted step requires; empty means Any.
	Expect Outcome
	Warmup bool
	// Excuse, if not empty, is why the operation was allowed not to succeed.
	Excuse Excuse
	// Audit says that the harness issued the operation by itself, to see what the run left.
	// Such a read is held to its Since, whatever the checks allow to other reads.
	Audit bool
	// Opens says that the node started afresh, and forgot what it had served.
	Opens bool
	// Revokes lists acknowledged writes that this open may legally have lost.
	// They are judged as unknown.
	Revokes []int64
	// PartOf is the operation of which this one is a second effect.
	PartOf int64

	// Fault marks a fault or its undoing. It landed if its outcome is OK.
	Fault bool
	// Damages says that the fault changes stored data, or makes file calls fail.
	Damages bool
	Proof   string
	Peer    string
	// Undoes is the fault that this one ends.
	Undoes int64

	Counters []Counter
}
