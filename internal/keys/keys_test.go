package keys

import (
	"cmp"
	"maps"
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

// shares returns the part of the draws that each key gets, and the keys from the hottest down.
func shares(p Picker, inserted int) (share map[int]float64, hottest []int) {
	const draws = 200_000
	share = map[int]float64{}
	for n := range draws {
		share[p.Pick(1, n, inserted)] += 1.0 / draws
	}
	return share, slices.SortedFunc(maps.Keys(share), func(a, b int) int { return cmp.Compare(share[b], share[a]) })
}

func TestZipfianIsAsSkewedAsYCSBs(t *testing.T) {
	const zetaOfYCSB = 26.46902820178302
	if math.Abs(zipfian.zeta-zetaOfYCSB) > 1e-4 {
		t.Errorf("zeta is %v", zipfian.zeta)
	}
	for _, size := range []int{5000, 100_000, 10_000_000} {
		share, hottest := shares(Picker{Zipfian, size}, 0)
		if first, second := share[hottest[0]], share[hottest[1]]; math.Abs(first-0.038) > 0.002 || math.Abs(second-0.019) > 0.002 {
			t.Errorf("of %d keys, the hottest two get %.4f and %.4f", size, first, second)
		}
	}
}

func TestLatestFavoursTheNewestOfAllKeys(t *testing.T) {
	const size, inserted = 10, 4990
	share, hottest := shares(Picker{Latest, size}, inserted)
	newest := Picker{New, size}.Pick(1, inserted-1, 0)
	if hottest[0] != newest || math.Abs(share[newest]-1/zeta(size+inserted)) > 0.003 || len(share) < inserted*9/10 {
		t.Errorf("key %d gets %.3f, and %d keys get any; the newest is %d", hottest[0], share[hottest[0]], len(share), newest)
	}
}

func TestInsertsAreSpreadAmongTheKeys(t *testing.T) {
	space, seen, byPrefix := Space{[]string{"k"}, 100_000}, map[int]bool{}, map[string]int{}
	for n := range 9000 {
		key := Picker{New, space.Size}.Pick(1, n, 0)
		if key < space.Size || key > math.MaxInt32 || seen[key] {
			t.Fatalf("insert %d is of key %d", n, key)
		}
		seen[key] = true
		byPrefix[space.Name(key)[:3]]++
	}
	if most := slices.Max(slices.Collect(maps.Values(byPrefix))); len(byPrefix) != 90 || most > 110 {
		t.Errorf("they fall under %d prefixes, and %d under one", len(byPrefix), most)
	}
}

func TestTinySpacesKeepTheirBounds(t *testing.T) {
	for _, d := range []Distribution{Uniform, Zipfian, Latest} {
		for size := 1; size <= 3; size++ {
			if _, picked := shares(Picker{d, size}, 0); slices.Min(picked) != 0 || slices.Max(picked) != size-1 {
				t.Errorf("of %d keys, %s picks %v", size, d, picked)
			}
		}
	}
}
