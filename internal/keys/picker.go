package keys

import (
	"math"
	"math/bits"

	"github.com/stalemate-dev/stalemate/internal/values"
)

// Distribution is how often each key is picked.
type Distribution string

// The distributions.
const (
	Uniform Distribution = "uniform"
	// Zipfian favours some keys, which are scattered among the others.
	Zipfian Distribution = "zipfian"
	// Latest is as skewed as Zipfian, towards the newest keys.
	Latest Distribution = "latest"
	// New picks keys that follow the space's own, each once.
	New Distribution = "new"
)

const (
	// skew is YCSB's: the key of rank r is picked in proportion to 1/r^skew.
	skew = 0.99
	// scatter is a prime above the size of any space, so multiplying by it permutes the keys.
	scatter = 2654435761
)

// Picker draws keys. It has no state, so a draw is the same in whichever process it is made.
type Picker struct {
	Distribution Distribution
	Size         int
	// Zeta and Eta are the constants of Gray's method, from "Quickly Generating Billion-Record
	// Synthetic Databases".
	Zeta, Eta float64
}

// NewPicker returns a picker among size keys.
func NewPicker(d Distribution, size int) Picker {
	p := Picker{Distribution: d, Size: size}
	if d == Zipfian || d == Latest {
		p.Zeta = zeta(size)
		p.Eta = (1 - math.Pow(2/float64(size), 1-skew)) / (1 - zetaOfTwo/p.Zeta)
	}
	return p
}

var zetaOfTwo = zeta(2)

// zeta sums the weights of n ranks. Past the first thousand, an integral is as good as the sum.
func zeta(n int) (sum float64) {
	summed := min(n, 1000)
	for rank := range summed {
		sum += math.Pow(float64(rank+1), -skew)
	}
	return sum + (math.Pow(float64(n)+0.5, 1-skew)-math.Pow(float64(summed)+0.5, 1-skew))/(1-skew)
}

// Pick returns the key of a stream's operation n. inserted is how many New keys have been written.
func (p *Picker) Pick(seed uint64, n, inserted int) int {
	random := values.Mix(seed + uint64(n))
	switch p.Distribution {
	case New:
		return p.Size + n
	case Zipfian:
		return p.rank(random) * scatter % p.Size
	case Latest:
		return p.Size + inserted - 1 - p.rank(random)
	}
	key, _ := bits.Mul64(random, uint64(p.Size))
	return int(key)
}

// rank counts from 0, which is the likeliest.
func (p *Picker) rank(random uint64) int {
	u := float64(random>>11) / (1 << 53)
	switch {
	case u*p.Zeta < 1:
		return 0
	case u*p.Zeta < zetaOfTwo:
		return 1
	}
	return min(p.Size-1, int(float64(p.Size)*math.Pow(p.Eta*u-p.Eta+1, 1/(1-skew))))
}

// ScanLength returns how many keys a stream's scan n asks for: from 1 to longest, evenly.
func ScanLength(seed uint64, n, longest int) int {
	length, _ := bits.Mul64(values.Mix(^seed+uint64(n)), uint64(longest))
	return 1 + int(length)
}
