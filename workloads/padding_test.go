package workloads

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestPaddingComesOffOnlyWhenIntact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, size := strconv.Itoa(rapid.IntRange(1, 1e9).Draw(t, "value")), rapid.IntRange(0, 3000).Draw(t, "size")
		wire := pad(value, size)
		if len(wire) != max(size, len(value)) || *unpadded(&wire) != value {
			t.Fatalf("%s at size %d is %q, and comes back as %q", value, size, wire, *unpadded(&wire))
		}
		damaged := []byte(wire)
		damaged[rapid.IntRange(0, len(wire)-1).Draw(t, "at")] ^= 1
		if *unpadded(new(string(damaged))) == value {
			t.Fatalf("%q passes for %q", damaged, wire)
		}
	})
}
