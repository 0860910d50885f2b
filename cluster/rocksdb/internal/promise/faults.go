package promise

import (
	"path"
	"slices"
	"strings"
)

// Fault is a fault on a node's process or, with Damage, on one of its files.
type Fault struct {
	Node string
	// Damage says that stored data goes missing or changes.
	Damage bool
	// File is the damaged file, relative to the node's data folder. Empty stands for any file.
	File string
	// InPlace says that the file's bytes change, and so do those of every hard link to it. Otherwise only its name goes.
	InPlace bool
	// FailsCalls says that the node's file calls may return errors.
	FailsCalls bool
	// FullDisk says that those are only what a full disk gives.
	FullDisk bool
}

// harm is what the loss or corruption of one file can explain.
type harm int

const (
	// blocksOpens is for files that hold no data and do not lead to any, such as
	// IDENTITY, LOCK and OPTIONS. An open may fail while one is damaged.
	blocksOpens harm = iota
	// blocksCatchUps is for CURRENT, which every open and catch-up reads anew.
	// They may fail or miss writes, but only while it is damaged.
	blocksCatchUps
	// losesData is for tables, WALs and MANIFESTs. A node that skipped one does not
	// come back to it, so the harm lasts until the node reopens. TablesOutlived is the exception.
	losesData
	harms
)

func harmOf(file string) harm {
	name := path.Base(file)
	switch ext := path.Ext(name); {
	case file == "", ext == ".sst", ext == ".log", ext == ".blob", strings.HasPrefix(name, "MANIFEST-"):
		return losesData
	case name == "CURRENT":
		return blocksCatchUps
	}
	return blocksOpens
}

// faults follows the faults of one sort that reach one node.
type faults struct {
	inForce int
	// ended is when the last of them ended.
	ended int64
}

// since reports whether any of the faults has been in force since a time.
func (f faults) since(t int64) bool { return f.inForce > 0 || t < f.ended }

func (f *faults) end(now int64) { f.inForce, f.ended = f.inForce-1, now }

// View is how far a node had got when it began an operation.
type View struct {
	// Opened is the call of its last open.
	Opened int64
	// CaughtUp is the call of the latest catch-up or open, since then, during which the primary's files stood still; or 0.
	CaughtUp int64
	// Closed says that the last open failed.
	Closed bool
	// Writing is the earliest call of a write in flight, or 0. Only a node that issues load says.
	Writing int64
}

// nodeState is how far one node has caught up, and which faults have reached it.
type nodeState struct {
	role Role
	// last is the view in the node's latest answer. frozen is how far it had to have caught up when the damage began.
	last, frozen View
	damage       [harms]faults
	// callErrors fail the node's file calls, and fatalErrors are those of them that it need not get over by itself.
	callErrors, fatalErrors faults
	// soundAt is the call of the latest step that found the node to have got over its errors.
	soundAt int64
	// missed are the damaged files that may hold the node back. outlivedAt is
	// the call of a catch-up that needed none of them, or 0.
	missed     []string
	outlivedAt int64
	// A follower has seen a flush once it has run undisturbed for grace.
	grace, undisturbedSince, horizonAtFault int64
}

// FaultBegan says that a fault is about to be injected.
func (m *Machine) FaultBegan(now int64, f Fault) {
	m.lockAt(now)
	defer m.mu.Unlock()
	m.faults.inForce++
	m.everDamaged = m.everDamaged || f.Damage
	if !f.Damage {
		n := m.nodes[f.Node]
		if m.isFatal(f) {
			n.fatalErrors.inForce++
		}
		n.horizonAtFault, n.undisturbedSince = n.horizon(m.now), never
		if f.FailsCalls {
			n.callErrors.inForce++
			m.wal.torn = m.wal.torn || n.role == Primary
		}
		return
	}
	h := harmOf(f.File)
	for _, n := range m.reachedBy(f) {
		if !m.mayBeBehind(n, n.last) {
			n.frozen = View{Opened: n.last.Opened, CaughtUp: m.sinceIfUndamaged(n, n.last, m.now)}
		}
		if h == losesData {
			if !m.dataDamaged(n, n.last) {
				n.missed = nil
			}
			n.missed, n.outlivedAt = append(n.missed, f.File), 0
		}
		n.damage[h].inForce++
	}
}

// FaultEnded says that a fault has been undone.
func (m *Machine) FaultEnded(now int64, f Fault) {
	m.lockAt(now)
	defer m.mu.Unlock()
	m.faults.end(m.now)
	if f.Damage {
		for _, n := range m.reachedBy(f) {
			n.damage[harmOf(f.File)].end(m.now)
		}
		return
	}
	n := m.nodes[f.Node]
	n.undisturbedSince = m.now
	if f.FailsCalls {
		n.callErrors.end(m.now)
	}
	if m.isFatal(f) {
		n.fatalErrors.end(m.now)
	}
}

// reachedBy returns the nodes that use a damaged file. A follower's folder holds its own hard links, which no other node uses.
func (m *Machine) reachedBy(f Fault) map[string]*nodeState {
	if n := m.nodes[f.Node]; n.role == Follower && !f.InPlace {
		return map[string]*nodeState{f.Node: n}
	}
	return m.nodes
}

// Disturbed reports whether a fault on a node's process, such as a pause, is in force.
func (m *Machine) Disturbed(node string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.nodes[node].undisturbedSince == never
}

// mayBeBehind reports whether a file fault can explain why a node's view is behind.
func (m *Machine) mayBeBehind(n *nodeState, v View) bool {
	return m.dataDamaged(n, v) || n.damage[blocksCatchUps].since(v.CaughtUp)
}

// dataDamaged reports whether data that a node needs was damaged at any time since it opened.
func (m *Machine) dataDamaged(n *nodeState, v View) bool {
	outlived := n.outlivedAt > 0 && v.CaughtUp >= n.outlivedAt
	return m.unknownLosses > 0 || n.damage[losesData].since(v.Opened) && !outlived
}

// RepairedTables returns the files that excuse a node, if all of them are SSTs that have been put back.
func (m *Machine) RepairedTables(node string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.nodes[node]
	notTable := func(file string) bool { return path.Ext(file) != ".sst" }
	if n.damage[losesData].inForce > 0 || !m.dataDamaged(n, n.last) || slices.ContainsFunc(n.missed, notTable) {
		return nil
	}
	return slices.Clone(n.missed)
}

// TablesOutlived says that a catch-up has worked, which was called after the primary had compacted
// away all of the node's RepairedTables. It needed only files that were never damaged, so the node's excuse ends.
func (m *Machine) TablesOutlived(node string, call int64, tables []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := m.nodes[node]; n.damage[losesData].inForce == 0 && slices.Equal(n.missed, tables) {
		n.outlivedAt = call
	}
}
