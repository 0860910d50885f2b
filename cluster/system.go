package cluster

import (
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/internal/tape"
)

// System is all that is known about one storage system. A run takes it through
// three stages: Configure validates, Plan.Prepare fetches, Plan.Start launches.
type System interface {
	Name() string
	// Verbs lists the operations that its nodes take, the common ones included.
	Verbs() []Verb
	// Configure reads a scenario's settings. It starts and fetches nothing.
	// decode fills a struct, by its yaml tags, from what is under "cluster:",
	// and leaves alone the fields that are not mentioned there.
	Configure(decode func(settings any) error) (Plan, error)
	// Diagnose says what this machine has and lacks for running the system.
	Diagnose(ctx context.Context) []Diagnosis
}

// ReleaseNamer is a System that has releases named by a word, not a number.
type ReleaseNamer interface {
	NamedReleases() []string
}

// Plan is a cluster that is configured but not started. It serves one run.
type Plan interface {
	Layout() Layout
	// Admit is shown every operation and fault of the scenario, in order,
	// before Prepare. It rejects those that cannot work and notes what the
	// others need. Node is empty where a selector will pick it.
	Admit(req Request) error
	// Prepare fetches and inspects the software, and returns what was found.
	// It fails with *UnsupportedError if that software or runtime cannot run
	// the plan, and with *InputError if the user is at fault.
	Prepare(ctx context.Context, want Want) (Software, error)
	// Start launches the nodes and waits until they serve. The caller closes
	// the sandbox, whether or not Start succeeds.
	Start(ctx context.Context, env Env) (Cluster, error)
}

// Layout is what a scenario's steps can name.
type Layout struct {
	Nodes []history.Node
	// Selectors pick a node when a step runs; the Cluster is then a Selector.
	Selectors []Selection
	// Links are the connections that link faults can reach.
	Links []Link
	// Networked says that the nodes can be partitioned, even if there are no Links.
	Networked bool
	// Timeout is how long an operation may take unless the scenario says.
	Timeout time.Duration
	// FileParams narrow a file fault; the Cluster is then a FileFilter.
	FileParams []Param
	// DiskWriters names, for each node that lives on another node's disk, the node
	// that writes there. The Cluster is then a DiskSharer.
	DiskWriters map[string]string
	// Upgrades says that "restart" takes release= and build=. The Cluster is then an Upgrader.
	Upgrades bool
	// Reinstalls says that a node can go through its first start again. The Cluster is then a Reinstaller.
	Reinstalls bool
	// Faults are the system's own. The Cluster is then a FaultOwner.
	Faults []OwnFault
	// Joins and Leaves list the roles whose nodes can do that. The Cluster is then a Membership.
	Joins, Leaves []string
	// InheritsData says that the Plan is a Reuser whose nodes keep what earlier cases stored. Only the cases
	// that a search draws then share nodes, since a scenario may rely on an empty store.
	InheritsData bool
	// Exclusive says that the steps admitted so far would affect any other run on the same nodes, whatever its keys.
	Exclusive bool
	// Idle lists the roles to which those steps give next to no work.
	Idle []string
	// Waits says that the nodes are slow to start and then mostly wait, so that several clusters can share the cores.
	Waits bool
	// Memory, unless 0, is about how many bytes they take.
	Memory int64
	// Freezable says that the nodes have no timers, such as leases or heartbeats, that a long pause
	// would upset. The sides of a comparison can then all be up, and take turns.
	Freezable bool
	// Reach is history.Header's.
	Reach map[string][]string
	// Recovery is how long the audit waits for the nodes to serve, once every fault is undone.
	// The default is Timeout. A system whose nodes serve as soon as they have opened gives NoRecovery.
	Recovery time.Duration
	// Promise is what a scenario without "checks:" is held to, as history.Header has checks.
	// The default is staleness=catch-up.
	Promise []string
	// FamilyPrefixes has what the keys of each column family start with, for a system that has such families.
	FamilyPrefixes []string
}

// NoRecovery is a Layout.Recovery that allows no time.
const NoRecovery time.Duration = -1

// Selection is a name, such as "pd-leader", for a node of some role.
type Selection struct{ Name, Role string }

// Want is the software that the user asked for, and where it will run.
type Want struct {
	// Release and Build are both empty for the system's default.
	Release, Build string
	// Runtime is the runtime's name, which On fills in. A system asks Abilities
	// instead. Image is the user's own image, if any.
	Runtime, Image string
	Progress       Progress
	// Gated says that a search has only a part of a gate's time. Unchanged has the roles
	// whose code the gate knows to be the other side's too, on which the search may spend less.
	Gated     bool
	Unchanged []string

	// These are set by On, and read by Abilities, Adapt and CanIntercept.
	declarer AbilityDeclarer
	prober   CallProber
	attached Attached
}

// Software is what a run tests.
type Software struct {
	// Release is empty for the user's own Build.
	Release, Build string
	// Library, if not empty, is the native library that is under test. Its nodes
	// are programs of this binary that take Env.Variables, so its code can be measured.
	Library string
	// Caveat, if any, is shown with every result.
	Caveat string
	// Nodes are the layout's, each with its release filled in.
	Nodes []history.Node
}

// Measurable is a Plan that can tell which of its software's code runs, though that is no Software.Library.
type Measurable interface {
	// OpenMeter is called after Prepare. other is the prepared plan of the other side, or nil. The meter may keep files in dir.
	OpenMeter(ctx context.Context, other Plan, dir string, progress Progress) (coverage.Meter, error)
}

// Progress tells the user what is going on.
type Progress interface {
	// Note says something once.
	Note(text string)
	// Status says what is being waited for. The next status replaces it.
	Status(text string)
}

// Env is what a run gives its cluster to work with.
type Env struct {
	// Sandbox fills in each NodeSpec's Log and OnCrash.
	Sandbox Sandbox
	// Dir is the workspace's folder, which is removed after the run.
	Dir string
	// Logs is a folder that is kept. A node's output is NAME.log in it. Only
	// the harness can write there.
	Logs string
	// Recorder is the clock, and records an operation's further effects (Op.PartOf).
	Recorder *history.Recorder
	Progress Progress
	// Interactive says that a user waits to type steps, so work that only
	// speeds up later runs should go on in the background.
	Interactive bool
	// Hurried says that the run is a case of a search, whose logs nobody reads and whose speed nobody measures.
	// A system may then leave out its logs, and keep memory and parsed options from case to case. A failure is
	// confirmed by a run without it.
	Hurried bool
	// Variables are for the environment of the nodes that load Software.Library, as NAME=VALUE.
	Variables []string
	// Probe, unless nil, is from the meter that a Measurable plan gave. The cluster's nodes are to be measured by it.
	Probe coverage.Probe
	// Tape and Playback, unless nil, let a sweep skip the steps before a power cut. A system may ignore both.
	Tape     *tape.Tape
	Playback *tape.Playback
}

// Cluster is a running system. It is safe for concurrent use.
type Cluster interface {
	// Node returns a node of the layout.
	Node(name string) Node
	// Do performs one operation, and returns soon after ctx ends.
	Do(ctx context.Context, req Request) Reply
	// Recover waits until a restarted node serves again. The attempt is
	// recorded as an "open" operation, whose id and call time req carries. If
	// req has the parameter "timeout", that replaces the system's own limit.
	Recover(ctx context.Context, req Request) Reply
	// Close stops the clients, and saves logs and final counters. The nodes
	// are still there, though some may be paused or dead.
	Close(ctx context.Context) error
}

// Selector is a Cluster whose layout has selectors.
type Selector interface {
	Select(ctx context.Context, selector string) (node string, err error)
}

// Upgrader is a Cluster whose nodes can come back on other software. Plan.Admit is
// shown each "restart" with its release= or build=, so that Prepare can fetch that.
type Upgrader interface {
	// StartOn starts a node that has ended, with its data, on the release or the build
	// (an absolute path). Later restarts stay on it. Recover is called next.
	StartOn(ctx context.Context, node, release, build string) error
}

// Restarter is a Cluster that starts a node again itself, since Node.Restart would only repeat the last command.
type Restarter interface {
	// Restart starts a node that has ended, with its data. Recover is called next.
	Restart(ctx context.Context, node string) error
}

// Addresser is a Cluster whose nodes other tools can connect to.
type Addresser interface {
	Addresses(node string) []string
}

// FileFilter is a Cluster whose layout has file parameters.
type FileFilter interface {
	// FilterFiles keeps the names, relative to the node's data folder, that
	// the parameters describe.
	FilterFiles(ctx context.Context, node string, names []string, params Params) ([]string, error)
}

// Observer is a Cluster whose promises depend on the faults in force.
type Observer interface {
	// Disturb is called just before a fault is injected. The function that it
	// returns is called once the fault is undone, or if it did not land.
	Disturb(d Disturbance) (over func())
}

// Disturbance describes a fault to an Observer.
type Disturbance struct {
	Node string
	// Damage says that stored data goes missing or changes.
	Damage bool
	// File is the damaged file, relative to the node's data folder.
	File string
	// InPlace says that the file's bytes change, and so do those of every hard
	// link to it. Otherwise only its name goes.
	InPlace bool
	// FailsCalls says that the node's file calls may return errors.
	FailsCalls bool
	// FullDisk says that those are only what a full disk gives: ENOSPC, from a write or a sync.
	FullDisk bool
}

// Diagnosis is one line of "stalemate doctor".
type Diagnosis struct {
	Subject string `json:"subject"`
	OK      bool   `json:"ok"`
	// Detail says what was found or, if not OK, how to get it.
	Detail string `json:"detail"`
}
