package workloads

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
)

// A value is a number in the history, and on the wire that number, a dot, and
// filler that the number and size determine. So large values keep the history
// small, and yet one damaged byte makes a read return what nobody wrote.

const (
	filler = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	// maxShown is how much of a damaged value the history keeps.
	maxShown = 64
)

// storedValue is a value as the history has it, with the size to which it was padded.
type storedValue struct {
	value *string
	size  int
}

func (v storedValue) padded() *string {
	if v.value == nil {
		return nil
	}
	return new(pad(*v.value, v.size))
}

func pad(value string, size int) string {
	if size <= len(value) {
		return value
	}
	var out strings.Builder
	out.Grow(size)
	out.WriteString(value + ".")
	// Random filler, because a store would compress anything regular to nothing.
	random := rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(value))), uint64(size))
	for out.Len() < size {
		for bits, n := random.Uint64(), min(10, size-out.Len()); n > 0; bits, n = bits>>6, n-1 {
			out.WriteByte(filler[bits&63])
		}
	}
	return out.String()
}

func padded(op history.Op) history.Op {
	if op.Size == 0 {
		return op
	}
	op.Value, op.Items = storedValue{op.Value, op.Size}.padded(), slices.Clone(op.Items)
	for i, item := range op.Items {
		op.Items[i].Value = storedValue{item.Value, op.Size}.padded()
	}
	return op
}

func unpadded(value *string) *string {
	if value == nil {
		return nil
	}
	if number, _, found := strings.Cut(*value, "."); found && pad(number, len(*value)) == *value {
		return new(strings.Clone(number))
	}
	if len(*value) > maxShown {
		return new((*value)[:maxShown] + "...")
	}
	return value
}
