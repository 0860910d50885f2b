package audit

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/workloads"
)

// randomKeys are in order. Many begin with another, and some with a character of several bytes.
func randomKeys(random *rand.Rand, count int) (keys []workloads.WrittenKey) {
	stems, size := []string{"k", "ka:", "é", "è", "k1"}, []int32{0, 1000, 3 << 20}[random.IntN(3)]
	for range count {
		name := stems[random.IntN(len(stems))] + strconv.Itoa(random.IntN(10*count))
		keys = append(keys, workloads.WrittenKey{Key: name, At: random.Int64N(1000), Size: size})
	}
	slices.SortFunc(keys, func(a, b workloads.WrittenKey) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(keys, func(a, b workloads.WrittenKey) bool { return a.Key == b.Key })
}

func TestThePlanHasEachKeyOnceInABlockThatOneScanCovers(t *testing.T) {
	random := testenv.Random(t)
	for range 30 {
		keys := randomKeys(random, 1+random.IntN(3000))
		p, next := new(Audit).plan(keys), 0
		for _, b := range p.blocks {
			if b.from != next || b.to-b.from > 1 && !fitsOneScan(keys[b.from:b.to]) {
				t.Fatalf("the block %+v follows key %d", b, next)
			}
			next = b.to
			for _, i := range []int{b.from - 1, b.from, b.to - 1, b.to} {
				if i >= 0 && i < len(keys) && b.hasPrefix && strings.HasPrefix(keys[i].Key, b.prefix) != (i >= b.from && i < b.to) {
					t.Fatalf("the block %+v is wrong about %q", b, keys[i].Key)
				}
			}
		}
		if next != len(keys) || p.sample != 0 {
			t.Fatalf("the blocks have %d of %d keys", next, len(keys))
		}
		byAge := slices.SortedStableFunc(slices.Values(keys), func(a, b workloads.WrittenKey) int { return cmp.Compare(b.At, a.At) })
		for rank, i := range p.newest {
			if keys[i] != byAge[rank] {
				t.Fatalf("%v is not the newest key but %d", keys[i], rank)
			}
		}
	}
}

func TestTheSeedPicksTheSample(t *testing.T) {
	keys := randomKeys(rand.New(rand.NewPCG(1, 0)), 2*maxKeys)
	sample := func(seed int64) *plan { return (&Audit{Settings: Settings{Seed: seed}}).plan(keys) }
	p := sample(1)
	if p.sample < maxKeys || p.sample > maxKeys+scanKeys || len(p.newest) != newestKeys {
		t.Errorf("the sample has %d keys, and the %d newest", p.sample, len(p.newest))
	}
	if !slices.Equal(p.blocks, sample(1).blocks) || slices.Equal(p.blocks, sample(2).blocks) {
		t.Error("the sample does not follow the seed")
	}
}
