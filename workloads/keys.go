package workloads

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/keys"
)

var (
	prefixParam       = cluster.Param{Name: "prefix", Help: "what the keys start with; commas separate several prefixes"}
	keysParam         = cluster.Param{Name: "keys", Help: "how many keys to use", Type: cluster.Count, Min: 1, Max: maxKeys}
	distributionParam = cluster.Param{
		Name: "distribution", Help: "how often each key is picked",
		Choices: []string{string(keys.Uniform), string(keys.Zipfian), string(keys.Latest)},
	}
	insertParam = cluster.Param{
		Name: "insert", Help: "writers add keys among the first keys=, and overwrite none; the default with distribution=latest", Type: cluster.Bool,
	}
)

// keyspace is a workload's keys: PREFIX, a letter of the workload's own, and a
// number. With several prefixes, the keys take them in turn.
type keyspace struct {
	keys.Space
	picker keys.Picker
	// width is how many keys a batch writes.
	width int
}

func newKeyspace(params cluster.Params, letter string, size int) (k keyspace) {
	k.Stems, k.Size = []string{letter}, params.Int(keysParam.Name, size)
	if prefixes := params.List(prefixParam.Name); prefixes != nil {
		k.Stems = nil
		for _, prefix := range prefixes {
			k.Stems = append(k.Stems, prefix+letter)
		}
	}
	k.picker = keys.Picker{Distribution: keys.Distribution(params.Text(distributionParam.Name, string(keys.Uniform))), Size: k.Size}
	k.width = params.Int("width", min(3, k.Size))
	return k
}

// draw is all that decides an operation's arguments.
type draw struct {
	// n counts the operations of all writers, or all readers, and is unique among them.
	n    int
	seed uint64
	// inserted is how many keys the workload has added to its keyspace.
	inserted int
}

// picker returns an operation's arguments, or false when there are no more.
type picker func(draw) (args []string, more bool)

func (k keyspace) number(d draw) int { return k.picker.Pick(d.seed, d.n, d.inserted) }

// one picks a key from the distribution.
func (k keyspace) one(d draw) ([]string, bool) { return []string{k.Name(k.number(d))}, true }

// each picks every key once, in order.
func (k keyspace) each(d draw) ([]string, bool) { return []string{k.Name(d.n)}, d.n < k.Size }

// inTurn picks the keys in order, over and over.
func (k keyspace) inTurn(d draw) ([]string, bool) { return []string{k.Name(d.n % k.Size)}, true }

// neighbours picks width consecutive keys, of which the first is from the distribution.
func (k keyspace) neighbours(d draw) (args []string, more bool) {
	first := k.number(d)
	for i := range k.width {
		args = append(args, k.Name((first+i)%k.Size))
	}
	return args, true
}

// all picks the prefix of a scan that covers every key.
func (k keyspace) all(draw) ([]string, bool) {
	if len(k.Stems) > 1 {
		return nil, true
	}
	return k.Stems, true
}
