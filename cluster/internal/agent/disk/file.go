package disk

import (
	"errors"
	"os"
	"slices"
)

// file is a file whose bytes or size on the disk may differ from what it shows.
//
// The disk holds its first durable bytes. A page of those is in saved, or else it is
// the same as the file shows. In a mapped file, a page that is not in saved is zeros.
type file struct {
	id     inode
	name   string
	serial int
	handle *os.File
	store  *pageStore

	// durable is its size on the disk, and shortest the least size that it has had since.
	durable, shortest int64
	saved             map[int64]savedPage
	// dropped has the pages that a failed sync left unwritten, with what they showed then.
	// No sync writes such a page until it has been written to again.
	dropped map[int64]digest
	// mapped says that it can be written through memory.
	mapped bool

	// sizes are those that it has had since it last shrank, or else from durable on. They rise.
	sizes []size
	// resized is the latest of those that a call set outright. A sync of any range makes that durable.
	resized int64
	// running has the writes that may not have taken effect yet.
	running map[Thread]*Write
}

// size is a size that a file has had. If it was then appended to, it also passed
// through each size on the way to the next.
type size struct {
	bytes    int64
	appended bool
}

func (f *file) stat() status { return fstat(f.handle) }

// look notes the file's present size, and returns it.
func (f *file) look() int64 {
	now, resizing := f.stat().size, false
	for t, w := range f.running {
		resizing = resizing || w.resizes()
		if w.Kind == Truncate && w.Offset == now {
			delete(f.running, t) // it has taken effect
		}
	}
	switch last := &f.sizes[len(f.sizes)-1]; {
	case now < last.bytes:
		f.shortest, f.resized, f.sizes = min(f.shortest, now), now, []size{{bytes: now}}
		f.redirty(Range{now, Whole.To}.pages())
		if !resizing { // a file fault has cut it short, and that stays
			f.durable = min(f.durable, now)
		}
	case now > last.bytes:
		last.appended = !resizing
		if f.sizes = append(f.sizes, size{bytes: now}); resizing {
			f.resized = now
		}
	}
	return now
}

// redirty lets the next sync write pages that a failed one dropped.
func (f *file) redirty(s span) {
	for _, number := range keysIn(f.dropped, s) {
		delete(f.dropped, number)
	}
}

// protect saves the durable pages that a write may change.
func (f *file) protect(w *Write) error {
	s := w.reach().pages().within(pagesOf(f.durable))
	if f.mapped {
		return nil // all of them are saved
	}
	if w.Kind == Truncate || w.Kind == Allocate { // these leave a hole as it is
		return eachDataPage(f.handle, s, f.saveOnce)
	}
	for number := s.first; number < s.end; number++ {
		if _, done := f.saved[number]; done {
			continue
		}
		p, err := readPage(f.handle, number)
		if err = errors.Join(err, f.save(number, p)); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) saveOnce(number int64, p *page) error {
	if _, done := f.saved[number]; done {
		return nil
	}
	return f.save(number, p)
}

// save says what the disk holds in a page. It clears the part of p that is past the durable size.
func (f *file) save(number int64, p *page) (err error) {
	clear(p[min(pageSize, max(0, f.durable-number*pageSize)):])
	f.unsave(number)
	f.saved[number], err = f.store.save(p)
	return err
}

func (f *file) unsave(number int64) {
	f.store.release(f.saved[number])
	delete(f.saved, number)
}

// saveZeros says that the disk holds zeros in the pages of a span that are not saved.
func (f *file) saveZeros(s span) error {
	return eachDataPage(f.handle, s, func(number int64, _ *page) error {
		if _, done := f.saved[number]; !done {
			f.saved[number] = savedPage{}
		}
		return nil
	})
}

// sync brings a range to the disk, by whole pages. changed reports a write through a mapping.
func (f *file) sync(r Range, now int64) (changed bool, err error) {
	err = f.syncTruncation()
	written, before := r.pages().within(pagesOf(now)), pagesOf(f.durable)
	if f.durable = max(f.durable, f.resized); written.first < written.end {
		f.durable = max(f.durable, min(now, written.end*pageSize))
	}
	f.shortest = f.durable
	if passed := slices.IndexFunc(f.sizes, func(s size) bool { return s.bytes > f.durable }); passed > 0 {
		f.sizes = f.sizes[passed-1:]
	} else {
		f.sizes = f.sizes[len(f.sizes)-1:]
	}
	f.sizes[0].bytes = f.durable

	// The file now has room on the disk for pages that nothing has written there.
	added := span{before.end, pagesOf(f.durable).end}
	err = errors.Join(err, f.saveZeros(added.within(span{0, written.first})), f.saveZeros(added.within(span{written.end, added.end})))
	err = errors.Join(err, f.recheckDropped(written))
	if f.mapped {
		changed, failure := f.syncMapped(written)
		return changed, errors.Join(err, failure)
	}
	for _, number := range keysIn(f.saved, written) {
		if _, dropped := f.dropped[number]; !dropped {
			f.unsave(number)
		}
	}
	return false, err
}

// syncTruncation takes from the disk all that was cut off the file.
func (f *file) syncTruncation() error {
	if f.shortest >= f.durable {
		return nil
	}
	f.durable = f.shortest
	for _, number := range keysIn(f.saved, span{pagesOf(f.durable).end, Whole.pages().end}) {
		f.unsave(number)
	}
	last := f.durable / pageSize
	saved, found := f.saved[last]
	if !found {
		return nil
	}
	p, err := f.store.load(saved)
	return errors.Join(err, f.save(last, p))
}

// drop is a sync of a range that fails. The kernel marks the range's pages as clean,
// though it has not written them.
func (f *file) drop(r Range, now int64) error {
	s := r.pages().within(pagesOf(now))
	note := func(number int64, p *page) error {
		f.dropped[number] = p.digest()
		return nil
	}
	if f.mapped {
		return eachDataPage(f.handle, s, note)
	}
	err := eachDataPage(f.handle, s.within(span{pagesOf(f.shortest).end, s.end}), note)
	for _, number := range keysIn(f.saved, s) {
		p, failure := readPage(f.handle, number)
		err = errors.Join(err, failure, note(number, p))
	}
	return err
}

// recheckDropped forgets the dropped pages that have changed since, which is how a write
// through a mapping shows. Each of the others is then in saved.
func (f *file) recheckDropped(s span) error {
	for _, number := range keysIn(f.dropped, s) {
		p, err := readPage(f.handle, number)
		if err != nil {
			return err
		}
		if p.digest() != f.dropped[number] {
			delete(f.dropped, number)
		} else if _, done := f.saved[number]; !done {
			f.saved[number] = savedPage{}
		}
	}
	return nil
}

// isClean reports whether the disk holds just what the file shows, and will until the model hears of another call.
func (f *file) isClean() bool {
	return !f.mapped && len(f.saved)+len(f.dropped)+len(f.running) == 0 && len(f.sizes) == 1 &&
		f.sizes[0].bytes == f.durable && f.shortest == f.durable
}
