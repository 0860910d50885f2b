package memory

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// largestMapping is the most by which a file grows ahead of its use.
	largestMapping = 64 << 20
	// slack is how many bytes of a file's pages, and how many of garbage, may pile up in memory.
	slack        = 128 << 20
	tidyInterval = 20 * time.Millisecond
)

// Scratch is memory that lies in a file with no name, so that the kernel can take it back at any time.
// It suits large lists that are read in order. While it is open, it keeps the whole process's memory
// near to what that needs. A nil Scratch stands for the ordinary heap.
type Scratch struct {
	file    *os.File
	stop    context.CancelFunc
	tidying sync.WaitGroup

	mu       sync.Mutex
	mappings [][]byte
	size     int
	// unused is the end of the last mapping.
	unused []byte
}

// scratchFolder passes over a folder for temporary files that is itself in memory.
func scratchFolder() (dir string, free int64, err error) {
	for _, dir := range []string{os.TempDir(), "/var/tmp"} {
		if fs := new(unix.Statfs_t); unix.Statfs(dir, fs) == nil && fs.Type != unix.TMPFS_MAGIC && unix.Access(dir, unix.W_OK) == nil {
			return dir, int64(fs.Bavail) * fs.Bsize, nil
		}
	}
	return "", 0, fmt.Errorf("%s is no writable folder on a disk; set TMPDIR to one", os.TempDir())
}

// CheckScratch fails unless a Scratch could hold that many bytes.
func CheckScratch(bytes int64) error {
	dir, free, err := scratchFolder()
	if err == nil && free < bytes {
		err = fmt.Errorf("that takes %d MiB in %s, which has %d; set TMPDIR to a larger disk", bytes>>20, dir, free>>20)
	}
	return err
}

// NewScratch returns one that must be closed.
func NewScratch() (*Scratch, error) {
	dir, _, err := scratchFolder()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "stalemate-scratch-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // it was just made
	ctx, stop := context.WithCancel(context.Background())
	s := &Scratch{file: file, stop: stop}
	s.tidying.Go(func() { s.tidy(ctx) })
	return s, nil
}

// Make is make([]T, n) for a T that has no pointers. The list is valid until Close. If the disk
// is full it is on the heap, where Left counts it.
func Make[T any](s *Scratch, n int) []T {
	if s != nil && n > 0 {
		if bytes := s.take(n * int(unsafe.Sizeof(*new(T)))); bytes != nil {
			return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), n)
		}
	}
	return make([]T, n)
}

func (s *Scratch) take(n int) (bytes []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n += -n & (os.Getpagesize() - 1)
	if len(s.unused) < n {
		length, fd := max(n, min(s.size, largestMapping)), int(s.file.Fd())
		// A write to a hole in the file would end the process if the disk were full.
		if unix.Fallocate(fd, 0, int64(s.size), int64(length)) != nil {
			return nil
		}
		mapping, err := unix.Mmap(fd, int64(s.size), length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			return nil
		}
		s.mappings, s.unused, s.size = append(s.mappings, mapping), mapping, s.size+length
	}
	bytes, s.unused = s.unused[:n], s.unused[n:]
	return bytes
}

// tidy hands the pages that were read back to the kernel's cache. It also collects garbage
// early, since Go would let a large heap double first.
func (s *Scratch) tidy(ctx context.Context) {
	tick := time.NewTicker(tidyInterval)
	defer tick.Stop()
	var pages, heap int64
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if now, _ := resident(); now > pages+slack {
			s.mu.Lock()
			for _, mapping := range s.mappings {
				_ = unix.Madvise(mapping, unix.MADV_DONTNEED) // a shared mapping keeps its content
			}
			s.mu.Unlock()
			pages, _ = resident()
		}
		nowPages, nowHeap := resident()
		pages, heap = min(pages, nowPages), min(heap, nowHeap)
		if nowHeap > heap+slack {
			debug.FreeOSMemory()
			_, heap = resident()
		}
	}
}

// resident returns how many bytes of files, and how many others, the process has in memory.
func resident() (ofFiles, others int64) {
	var size, all int64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &size, &all, &ofFiles) // without /proc, nothing is tidied
	return ofFiles * int64(os.Getpagesize()), (all - ofFiles) * int64(os.Getpagesize())
}

// Close frees all that was made.
func (s *Scratch) Close() {
	if s == nil {
		return
	}
	s.stop()
	s.tidying.Wait()
	for _, mapping := range s.mappings {
		_ = unix.Munmap(mapping) // it fails only for what is not mapped
	}
	s.mappings = nil
	s.file.Close()
}
