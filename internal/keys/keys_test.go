package keys

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestFromVisitsWhatSortingWould(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		s := Space{[]string{"k", "a:k", "z"}[:rapid.IntRange(1, 3).Draw(t, "stems")], rapid.IntRange(1, 1200).Draw(t, "size")}
		least := rapid.StringMatching(`[jkl]?[0-9]{0,4}[/:]?`).Draw(t, "least")
		var got, want []string
		for n := range s.Size {
			if name := s.Name(n); strings.HasPrefix(name, "k") && name >= least {
				want = append(want, name)
			}
		}
		for n, name := range s.From("k", least) {
			if back, found := s.Number(name); back != n || !found {
				t.Fatalf("%s is key %d, not %d", name, n, back)
			}
			got = append(got, name)
		}
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestNumberRejectsOtherKeys(t *testing.T) {
	for _, name := range []string{"", "k", "k01", "k10", "k1", "a:k0", "kk0", "k99999999999999999999"} {
		if n, found := (Space{[]string{"k", "a:k"}, 10}).Number(name); found {
			t.Errorf("%q is taken for key %d", name, n)
		}
	}
}

func TestDistributions(t *testing.T) {
	const size, draws, inserted = 5000, 400_000, 7
	var total, topHundred float64
	for rank := 1; rank <= size; rank++ {
		total += math.Pow(float64(rank), -0.99)
		if rank == 100 {
			topHundred = total
		}
	}
	for d, want := range map[Distribution]float64{Uniform: 0.025, Zipfian: topHundred / total, Latest: topHundred / total} {
		p, counts := NewPicker(d, size), make([]int, size+inserted)
		for n := range draws {
			counts[p.Pick(1, n, inserted)]++
		}
		if hottest := slices.Index(counts, slices.Max(counts)); d == Latest && hottest != size+inserted-1 {
			t.Errorf("latest favours key %d", hottest)
		}
		slices.Sort(counts)
		sum := 0
		for _, count := range counts[len(counts)-100:] {
			sum += count
		}
		if got := float64(sum) / draws; math.Abs(got-want) > 0.02 {
			t.Errorf("%s: the hundred hottest keys get %.3f of the draws; want %.3f", d, got, want)
		}
		for tiny := 1; tiny <= 3; tiny++ {
			for n := range 100 {
				if key := new(NewPicker(d, tiny)).Pick(1, n, 0); key < 0 || key >= tiny {
					t.Fatalf("%s picks key %d of %d", d, key, tiny)
				}
			}
		}
	}
}
