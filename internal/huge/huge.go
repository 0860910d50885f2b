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

// Make is make([]T, length, capacity).
func Make[T any](length, capacity int) []T {
	s := make([]T, length, capacity)
	if size := capacity * int(unsafe.Sizeof(s[0])); size >= least {
		start := unsafe.Pointer(unsafe.SliceData(s))
		unaligned := int(-uintptr(start)) & (os.Getpagesize() - 1)
		_ = unix.Madvise(unsafe.Slice((*byte)(start), size)[unaligned:], unix.MADV_HUGEPAGE) // only advice
	}
	return s
}

// Reuse returns an empty slice with room for n, which is s if that has it.
func Reuse[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:0]
	}
	return Make[T](0, max(n, cap(s)+cap(s)/4))
}
