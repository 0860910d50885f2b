package promise

// Excuse names the rule by which RocksDB promises less than usual. Empty is no excuse.
type Excuse string

// The excuses.
const (
	// InjectedError says that the node has met an injected error since it last opened or recovered. It never excuses a wrong answer.
	InjectedError Excuse = "injected-error"
	// DamagedFile says that a file which the node needs was missing or changed.
	DamagedFile Excuse = "damaged-file"
	// UnknownLoss says that the primary may have lost any write, as by opening damaged files.
	UnknownLoss Excuse = "unknown-loss"
	// TornWAL says that a fault may have cut a record short, and that the options refuse such a WAL.
	TornWAL Excuse = "torn-wal"
	// FailedSetup says that an earlier step on a family or a transaction may not have worked.
	FailedSetup Excuse = "failed-setup"

	// The rest are known from a node's answer alone, and come in as Failure.Own.

	// Declined says that the call's snapshot or transaction has ended, or that a read from the cache needed a file.
	Declined Excuse = "declined"
	// Conflict says that the call lost to a transaction or a write.
	Conflict Excuse = "conflict"
	// FilesChanged says that the primary added or removed files under the node.
	FilesChanged Excuse = "files-changed"
)

// Task is what a call was doing, as far as that matters to its excuse.
type Task int

// The tasks.
const (
	// Serving is any call that no other task names.
	Serving Task = iota
	Opening
	CatchingUp
	// SettingUp is a call on whose success later steps rely: it makes or drops a family, or is a phase of a transaction.
	SettingUp
	// Recovering waits for the primary to get over its errors.
	Recovering
)

// Failure is a call that did not succeed.
type Failure struct {
	Node string
	Call int64
	Task Task
	// NotSent says that it failed before it reached RocksDB, as for want of a family.
	NotSent bool
	// Own is an excuse that the node's answer gives by itself, if any.
	Own Excuse
}

// Failed notes a failure, and returns its excuse, if it has one.
func (m *Machine) Failed(f Failure) Excuse {
	m.mu.Lock()
	defer m.mu.Unlock()
	excuse := m.excuse(m.nodes[f.Node], f)
	m.setupFailed = m.setupFailed || f.Task == SettingUp
	return excuse
}

func (m *Machine) excuse(n *nodeState, f Failure) Excuse {
	// A node may go on failing until it opens again.
	opened := n.last.Opened
	if f.Task == Opening {
		opened = f.Call
	}
	needsOpen := f.Task == Opening || n.last.Closed
	switch {
	case f.Task == Recovering && m.mustRecover(n, f.Call):
		return ""
	case n.callErrors.since(min(f.Call, max(opened, n.soundAt))):
		return InjectedError
	case f.Own != "":
		return f.Own
	case m.unknownLosses > 0:
		return UnknownLoss
	case m.dataDamaged(n, n.last),
		needsOpen && (n.damage[blocksOpens].since(opened) || n.damage[blocksCatchUps].since(opened)),
		!needsOpen && f.Task == CatchingUp && n.damage[blocksCatchUps].since(f.Call):
		return DamagedFile
	case m.config.RefusesTornWAL && m.wal.torn && (needsOpen || n.role != Primary):
		return TornWAL
	case m.setupFailed && (f.Task == SettingUp || f.NotSent):
		return FailedSetup
	}
	return ""
}
