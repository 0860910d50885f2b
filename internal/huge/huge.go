// Package huge allocates large slices on huge pages where the kernel offers
// them. Over gigabytes, page faults and TLB misses otherwise make each
// operation of a long history cost more than one of a short history.
package huge

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// least is the size from which a slice is sure to contain a whole huge page.
const least = 4 << 20

// Make is make([]T, length, capacity), for a slice that is about to be filled.
func Make[T any](length, capacity int) []T {
	s := make([]T, length, capacity)
	if size := capacity * int(unsafe.Sizeof(s[0])); size >= least {
		start := unsafe.Pointer(unsafe.SliceData(s))
		unaligned := int(-uintptr(start)) & (os.Getpagesize() - 1)
		pages := unsafe.Slice((*byte)(start), size)[unaligned:]
		_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // only advice
		go populate(pages)
	}
	return s
}

// populate takes the page faults on another core, from the far end so as not to
// meet the caller's. It changes no byte, and ends by itself.
func populate(pages []byte) {
	for from := len(pages) / least * least; from >= 0; from -= least {
		if unix.Madvise(pages[from:min(from+least, len(pages))], unix.MADV_POPULATE_WRITE) != nil {
			return // before Linux 5.14
		}
	}
}

// Reuse returns an empty slice with room for n, which is s if that has it.
func Reuse[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:0]
	}
	return Make[T](0, max(n, cap(s)+cap(s)/4))
}
