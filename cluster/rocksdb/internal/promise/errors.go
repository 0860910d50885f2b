package promise

// This file has what the primary owes in spite of a fault: to get over a full disk, and to answer.

// isFatal reports whether a fault may stop writes until the next open. RocksDB's error handler resumes
// by itself only after a full disk.
func (m *Machine) isFatal(f Fault) bool {
	return f.FailsCalls && (!f.FullDisk || m.config.StopsAtFullDisk || m.config.IgnoresErrors)
}

func (m *Machine) mustRecover(n *nodeState, call int64) bool {
	return !m.everDamaged && !n.last.Closed && !n.callErrors.since(call) && !n.fatalErrors.since(max(n.last.Opened, n.soundAt))
}

// MustRecover reports whether the primary has met no error, before a call, that it need not get over by itself.
func (m *Machine) MustRecover(call int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.mustRecover(m.primary, call)
}

// FoundSound says that the primary had no background work left, and then took a write, during a step with this
// call. It has thereby said that it is sound, so the errors that had ended by then excuse nothing more.
func (m *Machine) FoundSound(call int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.config.IgnoresErrors {
		m.primary.soundAt = max(m.primary.soundAt, call)
	}
}

// Hung reports whether a call that has just timed out had the latter half of its time free of faults.
// An injected error may make a call fail, but not wait for ever.
func (m *Machine) Hung(now, call int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.everDamaged && !m.faults.since(call+(now-call)/2)
}

// FilesIntact reports whether no fault has touched a file. Other faults can only delay an answer, or give it an Excuse.
func (m *Machine) FilesIntact() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.everDamaged
}
