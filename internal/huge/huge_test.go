package huge

import "testing"

func TestWhatIsWrittenAtOnceStays(t *testing.T) {
	for _, n := range []int{0, 1, least/8 - 1, least / 8, 3*least/8 + 7} {
		s := Make[int](n, n)
		for i := range s {
			s[i] += i
		}
		for i, got := range s {
			if got != i {
				t.Fatalf("of %d, element %d is %d", n, i, got)
			}
		}
		if again := Reuse(s, n+1); len(again) != 0 || cap(again) <= n {
			t.Errorf("room for %d: length %d, capacity %d", n+1, len(again), cap(again))
		}
	}
}
