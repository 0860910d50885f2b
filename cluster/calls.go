package cluster

import (
	"context"
	"strings"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/internal/tape"
)

// CallSet is a set of sorts of file call. Each sort covers every system call
// that does that to a file; docs/reference/faults.md lists them.
type CallSet uint8

// The sorts of file call.
const (
	OpenCalls CallSet = 1 << iota
	ReadCalls
	WriteCalls
	SyncCalls
	RenameCalls
	UnlinkCalls
	ListCalls
	StatCalls

	AnyCalls CallSet = 1<<iota - 1
)

var callNames = []string{"open", "read", "write", "sync", "rename", "unlink", "list", "stat"}

// String is the word that a step uses for the set, or several joined by commas.
func (s CallSet) String() string {
	if s == AnyCalls {
		return "any"
	}
	var names []string
	for i, name := range callNames {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// Interception says which of a node's calls pass through its agent. It is
// fixed when the node is added. With the zero value the node runs unfiltered.
type Interception struct {
	// Calls are the sorts that a CallRule may name.
	Calls CallSet
	// PowerCuts has the agent track what is durable in the node's data folder.
	PowerCuts bool
	// Clock lets the node be a Skewer. Each of its readings of any clock then costs a system call.
	Clock bool
}

// Union is what serves both i and other.
func (i Interception) Union(other Interception) Interception {
	return Interception{Calls: i.Calls | other.Calls, PowerCuts: i.PowerCuts || other.PowerCuts, Clock: i.Clock || other.Clock}
}

// CallAction is what a CallRule does to a call.
type CallAction int

// The actions.
const (
	// TraceCall only reports the call.
	TraceCall CallAction = iota
	// FailCall returns an error in place of the call.
	FailCall
	// HoldCall keeps the calling thread waiting until the rule is disarmed.
	HoldCall
	// SlowCall delays the call.
	SlowCall
	// FreezeDisk stops the call, and every later one, until the node is restarted.
	FreezeDisk
)

// CallRule picks calls on the files of a node's data folder, and acts on them.
type CallRule struct {
	Action CallAction
	Calls  CallSet
	// Pattern is matched as by path.Match against names relative to the data
	// folder, which is itself ".". A leading "**/" stands for any folders.
	Pattern string
	// Skip is how many matches go by before the rule first fires.
	Skip int
	// Times is how often it fires; 0 is until it is disarmed.
	Times int
	// Error is for FailCall, and for a HoldCall that fails once it is let go. Delay is for SlowCall.
	Error syscall.Errno
	Delay time.Duration
	// SavesStates, for TraceCall, saves an image of each state that a power cut could leave.
	SavesStates bool
}

// FileCall is one intercepted call.
type FileCall struct {
	Sort CallSet
	// Syscall is the system call's name, such as "pread64".
	Syscall string
	// File is relative to the data folder. Target is the new name in a rename or link.
	File, Target string
	// Creates says that an open may make its file.
	Creates bool
	// At is the moment, by the wall clock of the node's machine.
	At time.Time
	// Durable numbers the state that a power cut just before the call would leave.
	// Calls with the same number leave the same state. It is 0 without Interception.PowerCuts.
	Durable int64
}

// CallReport is what a rule has done so far.
type CallReport struct {
	// Matched counts the calls that matched, and Fired those that were acted on.
	Matched, Fired int
	// Calls has the first call that was acted on or, for TraceCall, the first MaxTraced.
	Calls []FileCall
	// States are those that CallRule.SavesStates saved. One that was too large is missing.
	States []tape.State
	// Durable is FileCall.Durable for the moment at which the rule was disarmed.
	Durable int64
	// Now is when the report was made, by the same clock as FileCall.At.
	Now time.Time
}

// MaxTraced is the most calls that one rule reports.
const MaxTraced = 200_000

// Keep says what a power cut leaves of that which was not synced.
type Keep int

// The sorts of power cut.
const (
	// KeepSynced leaves none of it.
	KeepSynced Keep = iota
	// KeepRandom leaves a random part, by whole pages.
	KeepRandom
	// KeepTorn leaves a random part by sectors, and may leave zeros in place of an append.
	KeepTorn
)

// PowerCut says how a disk loses what was not synced.
type PowerCut struct {
	Keep Keep
	// Seed picks the random part.
	Seed uint64
	// Ext4Folders keeps every change of names that came before a sync of anything, as ext4's journal does.
	Ext4Folders bool
}

// PowerLoss is what a power cut took.
type PowerLoss struct {
	// Bytes counts the bytes that were cut off or put back, and Names the
	// creations, renames and removals that were undone.
	Bytes int64
	Names int
	// KeptByExt4 has a name for each of those that PowerCut.Ext4Folders would have kept.
	KeptByExt4 []string
	// Partial says that a random part of what was not durable was kept.
	Partial bool
	// Unsynced are the remaining files that had changes which were not durable.
	Unsynced []string
	// LastWrite is when the node last changed its data folder, or zero if it never has.
	// Now is when the cut ended. Both are by the same clock as FileCall.At.
	LastWrite, Now time.Time
	// Unseen, unless empty, says why the agent could not tell what some of the node's calls did.
	Unseen string
}

// SideEffect is something that the filter did to a node, and that no real disk would have done.
type SideEffect struct {
	What string
	// From and Until bound the time in which it may have made the node fail, by the same clock as FileCall.At.
	From, Until time.Time
}

// Interceptor is a Node whose file calls can be intercepted, as far as its
// NodeSpec.Intercept asked. Rules and what is durable outlast the node's process.
type Interceptor interface {
	// Arm puts a rule in force, and returns its id.
	Arm(ctx context.Context, rule CallRule) (id int, err error)
	// AwaitFired waits until a rule has fired that many times, or is disarmed.
	AwaitFired(ctx context.Context, id, times int) (CallReport, error)
	// Disarm ends a rule, and lets the calls that it holds or delays go on.
	Disarm(ctx context.Context, id int) (CallReport, error)
	// DropUnsynced leaves the data folder as a power cut would. The node must not
	// be running, unless Detach was called.
	DropUnsynced(ctx context.Context, how PowerCut) (PowerLoss, error)
	// Detach fixes what the next DropUnsynced leaves, which must keep only what was synced. The node's calls
	// go on, the frozen ones too, and it need not end before that: it must only have closed its files.
	Detach(ctx context.Context) error
	// TakeSideEffects returns those that it has not returned before.
	TakeSideEffects(ctx context.Context) ([]SideEffect, error)
	// ResetDisk takes all that is in the data folder as durable.
	ResetDisk(ctx context.Context) error
	// ResetCalls is ResetDisk, and also disarms every rule.
	ResetCalls(ctx context.Context) error
}

// PowerObserver is a Cluster whose promises depend on power cuts.
type PowerObserver interface {
	// PowerCut is called once every process on the node's disk has ended and the
	// disk has lost what it will, before any of them restarts.
	PowerCut(node string, loss PowerLoss)
}

// Unloader is a Cluster whose nodes can let go of all that they hold, and open again in the same
// process. A sweep uses that in place of ending a process, which would take most of its time.
type Unloader interface {
	// CanUnload reports whether the nodes of this run can.
	CanUnload() bool
	// Disconnect ends a node's operations as its death would. No later one reaches it until Recover.
	Disconnect(node string)
	// Unload waits until a disconnected node has finished what it was doing, and has closed its files.
	Unload(ctx context.Context, node string) error
}

// Reinstaller is a Cluster whose layout has Reinstalls.
type Reinstaller interface {
	// Reinstall leaves the data of a node that has ended as it was before the node's first start.
	// Until the node has served again, each restart is a first start.
	Reinstall(ctx context.Context, node string) error
}

// DiskSharer is a Cluster whose layout has DiskWriters.
type DiskSharer interface {
	// SameDisk lists the nodes on a node's disk, beginning with the one that writes to it.
	SameDisk(node string) []string
}

// CallProber is a Runtime whose nodes are Interceptors.
type CallProber interface {
	// ProbeCalls returns nil if the nodes' kernel lets calls be intercepted, or else says why not.
	ProbeCalls(ctx context.Context) error
}

// CanIntercept returns nil if the runtime can intercept file calls, or else an *UnsupportedError.
func (w Want) CanIntercept(ctx context.Context) error {
	if w.prober == nil {
		return Unsupported("the %s runtime cannot intercept file calls", w.Runtime)
	}
	if err := w.prober.ProbeCalls(ctx); err != nil {
		return Unsupported("file calls cannot be intercepted here: %v", err)
	}
	return nil
}
