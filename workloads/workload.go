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

// kinds is every workload that writes and reads. A new one is a new file and a
// name here.
var kinds = []kind{register, set, batch, appends, createRace, putRace}

// kind is a workload: writers and readers, each with one verb.
type kind struct {
	name, help string
	// writes are the verbs that would do, best first. op= picks another.
	writes []history.Kind
	read   history.Kind
	params []cluster.Param
	// contended gives every writer, clients= times over, the same operations at
	// the same times. Without write=, all the nodes are writers.
	contended bool
	// operands returns what picks the arguments of a write, and of a read.
	operands func(params cluster.Params) (write, read picker, err error)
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
	find := func(name history.Kind) (cluster.Verb, bool) {
		if i := slices.IndexFunc(verbs, func(v cluster.Verb) bool { return v.Name == string(name) }); i >= 0 {
			return verbs[i], true
		}
		return cluster.Verb{}, false
	}
	for _, k := range kinds {
		var writes []cluster.Verb
		for _, name := range k.writes {
			if write, ok := find(name); ok {
				writes = append(writes, write)
			}
		}
		if read, ok := find(k.read); ok && writes != nil {
			offers = append(offers, k.offer(writes, read))
		}
	}
	put, canPut := find(history.Put)
	if get, canGet := find(history.Get); canPut && canGet {
		offers = append(offers, visibility(put, get))
	}
	for _, v := range verbs {
		if v.Periodic {
			offers = append(offers, periodic(v))
		}
	}
	return offers
}

// Plan checks the parameters against the cluster's nodes.
func (o Offer) Plan(params cluster.Params, nodes []history.Node) (*Workload, error) {
	return o.plan(params, nodes)
}

func (k kind) offer(writes []cluster.Verb, read cluster.Verb) Offer {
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
			pickWrite, pickRead, err := k.operands(params)
			if err != nil {
				return nil, err
			}
			writers, err := takers(write, params.List("write"), nodes)
			if err != nil {
				return nil, err
			}
			if !params.Has("write") && !k.contended {
				writers = writers[:1]
			}
			readers, err := takers(read, params.List("read"), nodes)
			if err != nil {
				return nil, err
			}
			w := &Workload{workers: params.Int(workersParam.Name, 16), warmup: params.Duration(warmupParam.Name, 0)}
			half := params.Float("rate", 100) / 2
			writes, writeRate := Call{Verb: write, Params: only(params, callParams(write))}, params.Float("write-rate", half)
			if k.contended {
				for _, node := range slices.Repeat(writers, params.Int(clientsParam.Name, 1)) {
					w.addLanes(writes, []string{node}, writeRate, pickWrite)
				}
			} else {
				w.addLanes(writes, writers, writeRate, pickWrite)
			}
			w.addLanes(Call{Verb: read, Params: only(params, callParams(read))}, readers, params.Float("read-rate", half), pickRead)
			return w, nil
		},
	}
}

// takers returns the named nodes if they all take the verb; with no names, all
// the nodes that usually do.
func takers(v cluster.Verb, names []string, nodes []history.Node) (found []string, err error) {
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

func only(params cluster.Params, wanted []cluster.Param) cluster.Params {
	return slices.DeleteFunc(slices.Clone(params), func(v cluster.ParamValue) bool {
		return !slices.ContainsFunc(wanted, func(p cluster.Param) bool { return p.Name == v.Name })
	})
}
