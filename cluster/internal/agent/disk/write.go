package disk

import (
	"bytes"
	"os"
)

// WriteKind is a way to change a file.
type WriteKind int

// The kinds of write.
const (
	// AtOffset writes Length bytes at Offset.
	AtOffset WriteKind = iota
	// AtPosition does so at a descriptor's position, now Offset, which other threads may move on.
	AtPosition
	// Append writes Length bytes at the end.
	Append
	// Truncate sets the size to Offset.
	Truncate
	// Allocate may zero Length bytes at Offset, and may grow the file in one step.
	Allocate
	// Replace may change the size, and all that lies past Offset.
	Replace
)

// Write describes a call that changes a file's bytes or size.
type Write struct {
	Kind           WriteKind
	Offset, Length int64
	// Sync says that the write's own range is durable when it returns, as with O_DSYNC.
	Sync bool
	// Data, if known, is what such a write stores. It shows when the write has taken effect.
	Data []byte
}

func (w *Write) resizes() bool { return w.Kind == Truncate || w.Kind == Allocate || w.Kind == Replace }

// follows reports whether the write begins where an earlier one ends.
func (w *Write) follows() bool { return w.Kind == AtPosition || w.Kind == Append }

// reach is the part of the file that the write may change.
func (w *Write) reach() Range {
	if w.Kind == Truncate || w.Kind == Replace {
		return Range{w.Offset, Whole.To}
	}
	return RangeAt(w.Offset, w.Length)
}

// Write precedes a write to the file at path. name is the file's name in the data
// folder, or "" if it lies outside.
func (m *Model) Write(t Thread, path, name string, w Write) {
	info := stat(path)
	if !info.isFile() || w.Offset < 0 || w.Length < 0 {
		return
	}
	if known := m.files[info.id]; known != nil {
		m.finishLanded(known)
	}
	f := m.track(path, name, info)
	w.Sync = w.Sync && !m.detached
	if f == nil {
		if w.Sync {
			m.syncOutside(info.id)
		} else {
			m.writeOutside(info)
		}
		return
	}
	if now := f.look(); w.Kind == Append {
		w.Offset = now
	}
	if w.follows() {
		f.allowForOthers(&w)
	}
	if w.Sync {
		m.state++
	}
	if w.Kind != Truncate {
		f.redirty(w.reach().pages())
	}
	f.running[t] = &w
	m.begin(t, call{file: f})
	m.noteWrite()
	m.fail(f.protect(&w))
}

// track returns the model's record of a file, and makes one if the file is in the data folder.
func (m *Model) track(path, name string, info status) *file {
	if f := m.files[info.id]; f != nil || name == "" || info.links == 0 {
		return f
	}
	handle, err := open(path, os.O_RDONLY)
	if err != nil {
		m.fail(err)
		return nil
	}
	m.serial++
	f := &file{
		id: info.id, name: name, serial: m.serial, handle: handle, store: &m.pages,
		durable: info.size, shortest: info.size, sizes: []size{{bytes: info.size}},
		saved: map[int64]savedPage{}, dropped: map[int64]digest{}, running: map[Thread]*Write{},
	}
	m.files[f.id] = f
	return f
}

// allowForOthers widens writes that other threads have begun at the same position, since either may run first.
func (f *file) allowForOthers(w *Write) {
	ahead := int64(0)
	for _, other := range f.running {
		if r := other.reach(); other.follows() && r.From <= w.Offset && w.Offset < r.To {
			ahead = max(ahead, r.To-w.Offset)
			other.Length += w.Length
		}
	}
	w.Length += ahead
}

// finishLanded finishes the synchronous writes that have taken effect, though their threads
// have made no further call. What is written next must not become durable with them.
func (m *Model) finishLanded(f *file) {
	for t, w := range f.running {
		if !w.Sync || w.Data == nil {
			continue
		}
		shown := make([]byte, len(w.Data))
		if _, err := f.handle.ReadAt(shown, w.Offset); err == nil && bytes.Equal(shown, w.Data) {
			m.finishWrite(f, t)
		}
	}
}

func (m *Model) finishWrite(f *file, t Thread) {
	w := f.running[t]
	if w == nil {
		return
	}
	if w.resizes() {
		f.look()
	}
	if delete(f.running, t); w.Sync {
		m.syncFile(f, w.reach())
	}
}

// forgetIfClean stops tracking a file that needs no more of it.
func (m *Model) forgetIfClean(f *file) {
	if f.look(); f.isClean() {
		m.forget(f)
	}
}

func (m *Model) forget(f *file) {
	for number := range f.saved {
		f.unsave(number)
	}
	clear(f.running)
	f.handle.Close()
	delete(m.files, f.id)
}
