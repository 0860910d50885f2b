package keys

import (
	"math"
	"math/bits"

	"github.com/stalemate-dev/stalemate/internal/values"
)

// Distribution is how often each key is picked.
type Distribution string

// The distributions. Zipfian and Latest are as YCSB defines them.
const (
	Uniform Distribution = "uniform"
	// Zipfian draws one of ten billion ranks and hashes it to a key. The hottest key therefore
	// gets about 3.8% of the draws in any large space.
	Zipfian Distribution = "zipfian"
	// Latest ranks the keys by age, and favours the newest.
	Latest Distribution = "latest"
	// New picks keys outside the space, each once.
	New Distribution = "new"
)

const (
	// The rank r is picked in proportion to 1/r^skew.
	skew         = 0.99
	zipfianRanks = 10_000_000_000
	// scatter is a prime above the size of any space, so multiplying by it permutes the keys.
	scatter = 2654435761
	// New keys have the numbers of nine digits, which are above those of any space. As names
	// they sort evenly among the space's own, so that inserts do not all land in one file.
	firstNew, newKeys = 100_000_000, 900_000_000
	// newStride has no factor in common with newKeys, and is near its golden section.
	newStride = 556_230_589
)

// Picker draws keys. It has no state, so a draw is the same in whichever process it is made.
type Picker struct {
	Distribution Distribution
	// Size is that of the space.
	Size int
}

// Pick returns the key of a stream's operation n. inserted is how many New keys have been written.
func (p Picker) Pick(seed uint64, n, inserted int) int {
	random := values.Mix(seed + uint64(n))
	switch p.Distribution {
	case New:
		return p.byAge(p.Size + n)
	case Zipfian:
		return int(values.Mix(uint64(zipfian.rank(random))) % uint64(p.Size))
	case Latest:
		return p.byAge(p.Size + inserted - 1 - newZipf(p.Size+inserted).rank(random))
	}
	key, _ := bits.Mul64(random, uint64(p.Size))
	return int(key)
}

// byAge returns the nth key to be inserted. The space's own come first, in a scattered order.
func (p Picker) byAge(n int) int {
	if n < p.Size {
		return n * scatter % p.Size
	}
	return firstNew + (n-p.Size)*newStride%newKeys
}

// zipf draws ranks by Gray's method, from "Quickly Generating Billion-Record Synthetic Databases".
type zipf struct {
	ranks     int
	zeta, eta float64
}

var zipfian = newZipf(zipfianRanks)

func newZipf(ranks int) zipf {
	z := zipf{ranks: ranks, zeta: zeta(ranks)}
	z.eta = (1 - math.Pow(2/float64(ranks), 1-skew)) / (1 - firstZetas[2]/z.zeta)
	return z
}

// rank counts from 0, which is the likeliest.
func (z zipf) rank(random uint64) int {
	u := float64(random>>11) / (1 << 53)
	switch {
	case u*z.zeta < 1:
		return 0
	case u*z.zeta < firstZetas[2]:
		return 1
	}
	return min(z.ranks-1, int(float64(z.ranks)*math.Pow(z.eta*u-z.eta+1, 1/(1-skew))))
}

// summedRanks is where an integral becomes as good as the sum of the weights.
const summedRanks = 100

var firstZetas = func() (sums [summedRanks + 1]float64) {
	for rank := 1; rank <= summedRanks; rank++ {
		sums[rank] = sums[rank-1] + math.Pow(float64(rank), -skew)
	}
	return sums
}()

// zeta sums the weights of n ranks.
func zeta(n int) float64 {
	summed := min(n, summedRanks)
	return firstZetas[summed] + (math.Pow(float64(n)+0.5, 1-skew)-math.Pow(float64(summed)+0.5, 1-skew))/(1-skew)
}

// ScanLength returns how many keys a stream's scan n asks for: from 1 to longest, evenly.
func ScanLength(seed uint64, n, longest int) int {
	length, _ := bits.Mul64(values.Mix(^seed+uint64(n)), uint64(longest))
	return 1 + int(length)
}
