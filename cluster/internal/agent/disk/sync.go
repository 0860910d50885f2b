package disk

// Sync precedes a sync of a range of the file at path, or of the folder there.
func (m *Model) Sync(path string, r Range) { m.sync(stat(path).id, r) }

// SyncMapped is Sync, or FailSync if the call fails, for the mapped file with that inode number. It is
// for a file that no longer has the name by which it was mapped, though it may have another.
func (m *Model) SyncMapped(number uint64, r Range, fails bool) {
	for id, f := range m.files {
		switch {
		case id.number != number || !f.mapped:
		case fails:
			m.failSync(f, r)
		default:
			m.sync(id, r)
		}
	}
	for id, f := range m.outside {
		if id.number == number && f.mapped && !fails {
			m.sync(id, r)
		}
	}
}

func (m *Model) sync(id inode, r Range) {
	if m.detached {
		return
	}
	m.atLastSync = m.serial
	m.syncOutside(id)
	if f := m.files[id]; f != nil {
		m.syncFile(f, r)
	} else if f := m.folders[id]; f != nil {
		m.syncFolder(f)
	}
}

// SyncAll precedes a sync of the whole file system.
func (m *Model) SyncAll() {
	if m.detached {
		return
	}
	for id := range m.outside {
		m.syncOutside(id)
	}
	for _, f := range m.files {
		m.syncFile(f, Whole)
	}
	m.commitBefore(m.serial + 1)
}

// FailSync stands for a sync of a range of the file at path that fails. The pages that it
// should have written stay readable, but no later sync writes them unless they are written again.
// The changes in a folder wait for its next sync.
func (m *Model) FailSync(path string, r Range) {
	if f := m.files[stat(path).id]; f != nil {
		m.failSync(f, r)
	}
}

// FailSyncAll is FailSync for every file.
func (m *Model) FailSyncAll() {
	for _, f := range m.files {
		m.failSync(f, Whole)
	}
}

func (m *Model) failSync(f *file, r Range) {
	if m.finishLanded(f); m.files[f.id] == f {
		m.fail(f.drop(r, f.look()))
	}
}

func (m *Model) syncFile(f *file, r Range) {
	m.state++
	m.atLastSync = m.serial
	// The writes that are running may yet take effect, so what they would destroy is saved
	// again. If one truncates the file meanwhile, what was saved does not fit the size noted.
	for before, now := int64(-1), f.look(); now < before || before < 0; before, now = now, f.look() {
		changed, err := f.sync(r, now)
		if m.fail(err); changed {
			m.noteWrite()
		}
		for _, w := range f.running {
			m.fail(f.protect(w))
		}
	}
	if f.isClean() {
		m.forget(f)
	}
}
