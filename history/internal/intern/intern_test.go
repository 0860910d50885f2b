package intern

import (
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// The strings are cut from a buffer of few letters, so that many repeat, or differ
// only in their length or in the bytes that follow them.
func TestAgreesWithAMap(t *testing.T) {
	random, buffer := testenv.Random(t), make([]byte, 4000)
	for i := range buffer {
		buffer[i] = "\x00\x00\x00a\xff"[random.IntN(5)]
	}
	var table Table
	numbers := map[string]int32{}
	for range 100_000 {
		from := random.IntN(len(buffer))
		text := buffer[from:min(from+random.IntN(20), len(buffer))]
		want, found := numbers[string(text)]
		if !found {
			want = int32(len(numbers))
			numbers[string(text)] = want
		}
		if got := table.Add(text); got != want || table.Text(got) != string(text) {
			t.Fatalf("%q is number %d, which is %q; want %d", text, got, table.Text(got), want)
		}
	}
}
