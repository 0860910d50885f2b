package workloads

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// The limits on one workload.
const (
	maxRate    = 1_000_000
	maxKeys    = 1_000_000
	maxWorkers = 4096
)

// table has every workload, in the order that help lists them. A new workload is
// a file and a line here. Each entry returns what it can offer a system with these verbs.
var table = []func([]cluster.Verb) []Offer{
	register.offers,
	set.offers,
	batch.offers,
	appends.offers,
	createRace.offers,
	putRace.offers,
	cas.offers,
	visibilityOffers,
	periodicOffers,
}

// readWrite is a workload: writers and readers, each with one verb.
type readWrite struct {
	name, help string
	// writes are the verbs that would do, best first. op= picks another.
	writes []history.Kind
	read   history.Kind
	params []cluster.Param
	// contended gives every writer, clients= times over, the same operations at
	// the same times. Without write=, all the nodes are writers.
	contended bool
	// readFirst has each writer read its key, on its own node, just before it writes.
	readFirst bool
	// letter starts each key's name, and keys is the default for keys=.
	letter string
	keys   int
	// pickWrite picks the arguments of a write. A get picks one key, and a scan covers all.
	pickWrite func(keys keyspace, n int, random *rand.Rand) (args []string, more bool)
}

// picker returns an operation's arguments, or false when there are no more.
// n counts the operations of all writers, or all readers, and is unique among them.
type picker func(n int, random *rand.Rand) (args []string, more bool)

func rateParam(name, help string) cluster.Param {
	return cluster.Param{Name: name, Help: help, Type: cluster.Rate, Max: maxRate}
}

func nodesParam(name, help string) cluster.Param {
	return cluster.Param{Name: name, Help: help, Type: cluster.Nodes}
}

var (
	writeParam   = nodesParam("write", "the nodes that receive writes")
	readParam    = nodesParam("read", "the nodes that receive reads")
	prefixParam  = cluster.Param{Name: "prefix", Help: "what the keys start with; commas separate several prefixes"}
	workersParam = cluster.Param{
		Name: "workers", Help: "the most operations in flight for each verb on each node", Type: cluster.Count, Min: 1, Max: maxWorkers,
	}
	warmupParam = cluster.Param{
		Name: "warmup", Help: "leave this much of the start out of the latencies", Type: cluster.Duration, Max: float64(time.Hour),
	}
	commonParams = []cluster.Param{
		writeParam, readParam, prefixParam,
		{Name: "rate", Help: "all operations: half writes, half reads", Type: cluster.Rate, Min: 0.001, Max: maxRate},
		workersParam, warmupParam,
		{Name: "keys", Help: "how many keys to use", Type: cluster.Count, Min: 1, Max: maxKeys},
	}
)

// Offer is a workload that a system can run.
type Offer struct {
	Name string
	// Help says in one line what the workload does, for "stalemate verbs".
	Help   string
	Params []cluster.Param
	plan   func(cluster.Params, []history.Node) (*Workload, error)
}

// Offers lists the workloads that a system with these verbs can run.
func Offers(verbs []cluster.Verb) (offers []Offer) {
	for _, offersFor := range table {
		offers = append(offers, offersFor(verbs)...)
	}
	return offers
}

// verbsNamed returns those of the named verbs that a system has, in the order of the names.
func verbsNamed(verbs []cluster.Verb, names ...history.Kind) (found []cluster.Verb) {
	for _, name := range names {
		if i := slices.IndexFunc(verbs, func(v cluster.Verb) bool { return v.Name == string(name) }); i >= 0 {
			found = append(found, verbs[i])
		}
	}
	return found
}

// Plan checks the parameters against the cluster's nodes.
func (o Offer) Plan(params cluster.Params, nodes []history.Node) (*Workload, error) {
	return o.plan(params, nodes)
}

func (k readWrite) offers(verbs []cluster.Verb) []Offer {
	writes, reads := verbsNamed(verbs, k.writes...), verbsNamed(verbs, k.read)
	if writes == nil || reads == nil {
		return nil
	}
	return []Offer{k.offer(writes, reads[0])}
}

func (k readWrite) offer(writes []cluster.Verb, read cluster.Verb) Offer {
	op := cluster.Param{Name: "op", Help: "the verb that writes"}
	for _, write := range writes {
		op.Choices = append(op.Choices, write.Name)
	}
	own := []cluster.Param{rateParam("write-rate", "how often to write"), rateParam("read-rate", "how often to read"), op}
	return Offer{
		Name:   k.name,
		Help:   k.help,
		Params: slices.Concat(commonParams, own, k.params, callParams(writes[0]), read.Params),
		plan: func(params cluster.Params, nodes []history.Node) (*Workload, error) {
			write := writes[max(0, slices.Index(op.Choices, params.Text(op.Name, "")))]
			keys := newKeyspace(params, k.letter, k.keys)
			if keys.width > keys.size {
				return nil, fmt.Errorf("width is %d, but there are only %d keys", keys.width, keys.size)
			}
			pickWrite := func(n int, random *rand.Rand) ([]string, bool) { return k.pickWrite(keys, n, random) }
			pickRead := keys.one
			if k.read == history.Scan {
				pickRead = keys.all
			}
			writers, err := nodesAccepting(write, params.List("write"), nodes)
			if err != nil {
				return nil, err
			}
			if !params.Has("write") && !k.contended {
				writers = writers[:1]
			}
			readers, err := nodesAccepting(read, params.List("read"), nodes)
			if err != nil {
				return nil, err
			}
			w := &Workload{workers: params.Int(workersParam.Name, 16), warmup: params.Duration(warmupParam.Name, 0)}
			half := params.Float("rate", 100) / 2
			writes, writeRate := Call{Verb: write, Params: selectParams(params, callParams(write))}, params.Float("write-rate", half)
			reads := Call{Verb: read, Params: selectParams(params, callParams(read))}
			if k.readFirst {
				if _, err := nodesAccepting(read, writers, nodes); err != nil {
					return nil, err
				}
				writes.readFirst = &reads
			}
			if k.contended {
				for _, node := range slices.Repeat(writers, params.Int(clientsParam.Name, 1)) {
					w.addStreams(writes, []string{node}, writeRate, pickWrite)
				}
			} else {
				w.addStreams(writes, writers, writeRate, pickWrite)
			}
			w.addStreams(reads, readers, params.Float("read-rate", half), pickRead)
			return w, nil
		},
	}
}

// nodesAccepting returns the named nodes if they all take the verb; with no names, all
// the nodes that usually do.
func nodesAccepting(v cluster.Verb, names []string, nodes []history.Node) (found []string, err error) {
	for _, node := range nodes {
		named := slices.Contains(names, node.Name)
		if named && !v.Takes(node.Role) {
			return nil, fmt.Errorf("%s does not take %s", node.Name, v.Name)
		}
		if named || names == nil && v.Takes(node.Role) && (v.Usual == "" || v.Usual == node.Role) {
			found = append(found, node.Name)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("no node of this cluster takes %s", v.Name)
	}
	return found, nil
}

func selectParams(params cluster.Params, wanted []cluster.Param) cluster.Params {
	return slices.DeleteFunc(slices.Clone(params), func(v cluster.ParamValue) bool {
		return !slices.ContainsFunc(wanted, func(p cluster.Param) bool { return p.Name == v.Name })
	})
}
