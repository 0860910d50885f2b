package disk

// Map precedes a call that lets the node write the file at path through memory. From then
// on, until its processes end, the model keeps a copy of the file's durable data, and
// compares the two at each sync. name is as for Write.
func (m *Model) Map(path, name string) {
	info := stat(path)
	if !info.isFile() {
		return
	}
	if f := m.track(path, name, info); f != nil {
		m.fail(f.watch())
	} else {
		m.writeOutside(info).mapped = true
	}
}

func (f *file) watch() error {
	if f.mapped {
		return nil
	}
	f.mapped = true
	return eachDataPage(f.handle, pagesOf(f.durable), f.saveOnce)
}

// syncMapped copies the pages of a span that differ from the disk's, and reports whether there were any.
func (f *file) syncMapped(s span) (changed bool, err error) {
	holes := map[int64]bool{}
	for _, number := range keysIn(f.saved, s) {
		holes[number] = true
	}
	err = eachDataPage(f.handle, s, func(number int64, p *page) error {
		delete(holes, number)
		if _, dropped := f.dropped[number]; dropped || p.digest() == f.saved[number].digest {
			return nil
		}
		changed = true
		return f.save(number, p)
	})
	for number := range holes {
		if _, dropped := f.dropped[number]; !dropped {
			f.unsave(number)
		}
	}
	return changed, err
}

// unmap keeps only the saved pages that differ from what the file shows. It reports
// whether the file shows any data that the disk lacks.
func (f *file) unmap() (changed bool, err error) {
	if !f.mapped {
		return false, nil
	}
	f.mapped = false
	f.look()
	err = eachDataPage(f.handle, Whole.pages(), func(number int64, p *page) error {
		saved := f.saved[number]
		same := p.digest() == saved.digest
		changed = changed || !same
		// A truncation may yet become durable, and the pages that it reached then differ too.
		truncated := f.shortest < f.durable && number >= f.shortest/pageSize
		if same && !truncated {
			f.unsave(number)
			delete(f.dropped, number)
		} else if pagesOf(f.durable).has(number) {
			f.saved[number] = saved
		}
		return nil
	})
	return changed, err
}
