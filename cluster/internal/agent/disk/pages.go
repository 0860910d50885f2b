package disk

import (
	"errors"
	"hash/maphash"
	"io"
	"math"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// pageSize is the unit in which the kernel writes a file back, or fails to.
	pageSize = 4096
	// sectorSize is the unit that a disk writes whole.
	sectorSize = 512
)

// page is a page's bytes, with zeros past the end of its file.
type page [pageSize]byte

// digest stands for a page's bytes. That of a page of zeros is 0.
type digest uint64

var digestSeed = maphash.MakeSeed()

func (p *page) digest() digest {
	if *p == (page{}) {
		return 0
	}
	return digest(maphash.Bytes(digestSeed, p[:]) | 1)
}

// Range is a part of a file, in bytes. To is outside it.
type Range struct{ From, To int64 }

// Whole is the range of a sync that names none.
var Whole = Range{0, math.MaxInt64}

// RangeAt returns the range of that length, or as much of it as a file can have.
func RangeAt(offset, length int64) Range {
	return Range{offset, offset + min(length, math.MaxInt64-offset)}
}

// pages returns the numbers of the pages that the range touches.
func (r Range) pages() span {
	if r.To <= r.From {
		return span{}
	}
	return span{r.From / pageSize, (r.To-1)/pageSize + 1}
}

// span is the pages from first up to, but without, end.
type span struct{ first, end int64 }

// pagesOf returns the pages of a file of that size.
func pagesOf(size int64) span { return Range{0, size}.pages() }

func (s span) has(number int64) bool { return s.first <= number && number < s.end }

func (s span) within(other span) span { return span{max(s.first, other.first), min(s.end, other.end)} }

// keysIn lists a map's pages in a span. It walks whichever of the two is shorter.
func keysIn[V any](pages map[int64]V, s span) (numbers []int64) {
	if s.end-s.first < int64(len(pages)) {
		for number := s.first; number < s.end; number++ {
			if _, found := pages[number]; found {
				numbers = append(numbers, number)
			}
		}
		return numbers
	}
	for number := range pages {
		if s.has(number) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func readPage(f *os.File, number int64) (*page, error) {
	p := new(page)
	return p, readFilled(f, p[:], number*pageSize)
}

// readFilled reads zeros past the end of the file.
func readFilled(f *os.File, buffer []byte, offset int64) error {
	n, err := f.ReadAt(buffer, offset)
	if clear(buffer[n:]); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

const pagesPerRead = 32

var readBuffers = sync.Pool{New: func() any { return new([pagesPerRead * pageSize]byte) }}

// eachDataPage visits a span's pages, but skips the file's holes. A page is valid only during its visit.
func eachDataPage(f *os.File, s span, visit func(number int64, p *page) error) error {
	buffer := readBuffers.Get().(*[pagesPerRead * pageSize]byte)
	defer readBuffers.Put(buffer)
	for s.first < s.end {
		data, err := nextData(f, s.first*pageSize)
		if err != nil || data == (span{}) {
			return err
		}
		todo := data.within(s)
		for first := todo.first; first < todo.end; first += pagesPerRead {
			count := min(pagesPerRead, todo.end-first)
			err = readFilled(f, buffer[:count*pageSize], first*pageSize)
			for i := int64(0); i < count && err == nil; i++ {
				err = visit(first+i, (*page)(buffer[i*pageSize:]))
			}
			if err != nil {
				return err
			}
		}
		s.first = data.end
	}
	return nil
}

// nextData returns the first pages with data from an offset on, or none.
func nextData(f *os.File, offset int64) (span, error) {
	var data Range
	var err error
	if data.From, err = f.Seek(offset, unix.SEEK_DATA); err == nil {
		data.To, err = f.Seek(data.From, unix.SEEK_HOLE)
	}
	if errors.Is(err, unix.ENXIO) {
		return span{}, nil
	}
	return data.pages(), err
}

// savedPage is a page in a pageStore. The zero value is a page of zeros, which takes no room there.
type savedPage struct {
	slot   int64
	digest digest
}

// pageStore keeps the saved pages of all files in one file, which it makes when it is first needed.
type pageStore struct {
	newPath func() string
	file    *os.File
	slots   int64
	free    []int64
}

func (s *pageStore) save(p *page) (saved savedPage, err error) {
	if saved.digest = p.digest(); saved.digest == 0 {
		return saved, nil
	}
	if s.file == nil {
		if s.file, err = open(s.newPath(), os.O_RDWR|os.O_CREATE); err != nil {
			return savedPage{}, err
		}
	}
	if n := len(s.free); n > 0 {
		saved.slot, s.free = s.free[n-1], s.free[:n-1]
	} else {
		saved.slot, s.slots = s.slots, s.slots+1
	}
	_, err = s.file.WriteAt(p[:], saved.slot*pageSize)
	return saved, err
}

func (s *pageStore) load(saved savedPage) (*page, error) {
	if saved.digest == 0 {
		return new(page), nil
	}
	return readPage(s.file, saved.slot)
}

func (s *pageStore) release(saved savedPage) {
	if saved.digest != 0 {
		s.free = append(s.free, saved.slot)
	}
}

// close forgets every page.
func (s *pageStore) close() {
	if s.file != nil {
		s.file.Close()
	}
	*s = pageStore{newPath: s.newPath}
}
