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
}

func newKeyspace(params cluster.Params, letter string, size int) keyspace {
	k := keyspace{prefixes: params.List("prefix"), letter: letter, size: params.Int("keys", size)}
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

// all picks the prefix of a scan that covers every key.
func (k keyspace) all(int, *rand.Rand) ([]string, bool) {
	if len(k.prefixes) > 1 {
		return nil, true
	}
	return []string{k.prefixes[0] + k.letter}, true
}
