package workloads

import (
	"math/rand/v2"
	"strconv"

	"github.com/stalemate-dev/stalemate/cluster"
)

// keyspace is a workload's keys: PREFIX, a letter of the workload's own, and a
// number. With several prefixes, the keys take them in turn.
type keyspace struct {
	prefixes []string
	letter   string
	size     int
	// width is how many keys a batch writes.
	width int
}

func newKeyspace(params cluster.Params, letter string, size int) keyspace {
	k := keyspace{prefixes: params.List("prefix"), letter: letter, size: params.Int("keys", size)}
	k.width = params.Int("width", min(3, k.size))
	if k.prefixes == nil {
		k.prefixes = []string{""}
	}
	return k
}

func (k keyspace) key(n int) string {
	return k.prefixes[n%len(k.prefixes)] + k.letter + strconv.Itoa(n)
}

// one picks a key at random.
func (k keyspace) one(_ int, random *rand.Rand) ([]string, bool) {
	return []string{k.key(random.IntN(k.size))}, true
}

// each picks every key once, in order.
func (k keyspace) each(n int, _ *rand.Rand) ([]string, bool) { return []string{k.key(n)}, n < k.size }

// inTurn picks the keys in order, over and over.
func (k keyspace) inTurn(n int, _ *rand.Rand) ([]string, bool) { return k.each(n%k.size, nil) }

// neighbours picks width consecutive keys, from a random one on.
func (k keyspace) neighbours(_ int, random *rand.Rand) (args []string, more bool) {
	first := random.IntN(k.size)
	for i := range k.width {
		args = append(args, k.key((first+i)%k.size))
	}
	return args, true
}

// all picks the prefix of a scan that covers every key.
func (k keyspace) all(int, *rand.Rand) ([]string, bool) {
	if len(k.prefixes) > 1 {
		return nil, true
	}
	return []string{k.prefixes[0] + k.letter}, true
}
