package workloads

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/keys"
)

// The limits on one workload.
const (
	maxRate    = 1_000_000
	maxKeys    = 10_000_000
	maxWorkers = 4096
)

// The defaults for rate= and workers=.
const (
	defaultRate    = 100
	defaultWorkers = 16
)

// table has every workload, in the order that help lists them. A new workload is
// a file and a line here. Each entry returns what it can offer a system with these verbs.
var table = []func([]cluster.Verb) []Offer{
	register.offers,
	readModifyWrite.offers,
	shortScanOffers,
	set.offers,
	batch.offers,
	appends.offers,
	createRace.offers,
	putRace.offers,
	cas.offers,
	listAppendOffers,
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
	// shortScans has each scan start at one key, and read only a few.
	shortScans bool
	// letter starts each key's name, and keys is the default for keys=.
	letter string
	keys   int
	// pickWrite picks the arguments of a write. If it is nil, a write picks one key, as a get
	// does. A scan covers all.
	pickWrite func(keyspace, draw) (args []string, more bool)
}

func rateParam(name, help string) cluster.Param {
	return cluster.Param{Name: name, Help: help, Type: cluster.RateOrMax, Max: maxRate}
}

func nodesParam(name, help string) cluster.Param {
	return cluster.Param{Name: name, Help: help, Type: cluster.Nodes}
}

var (
	writeParam       = nodesParam("write", "the nodes that receive writes")
	readParam        = nodesParam("read", "the nodes that receive reads")
	readWritersParam = cluster.Param{Name: "read-writers", Help: "send the reads to the nodes that receive the writes", Type: cluster.Bool}
	workersParam     = cluster.Param{
		Name: "workers", Help: "the most operations in flight for each verb on each node", Type: cluster.Count, Min: 1, Max: maxWorkers,
	}
	warmupParam = cluster.Param{
		Name: "warmup", Help: "leave this much of the start out of the latencies", Type: cluster.Duration, Max: float64(time.Hour),
	}
	operationsParam = cluster.Param{
		Name: "operations", Help: "how many operations of each verb end a rate of max", Type: cluster.Count, Min: 1, Max: maxOperations,
	}
	readShareParam = cluster.Param{Name: "read-share", Help: "the share of rate= that is reads; 0.5 by default", Type: cluster.Fraction, Max: 1}
	commonParams   = []cluster.Param{
		writeParam, readParam, readWritersParam, prefixParam,
		{Name: "rate", Help: "all operations, reads and writes together", Type: cluster.RateOrMax, Min: 0.001, Max: maxRate},
		readShareParam, workersParam, warmupParam, operationsParam, keysParam,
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

// everyVerb returns the verbs of a system that can run every workload.
func everyVerb() []cluster.Verb {
	verbs := []cluster.Verb{{Name: string(history.Scan), Params: []cluster.Param{fromParam, limitParam}, Periodic: true}, {Name: string(history.Txn), Operands: cluster.Steps}}
	for _, kind := range []history.Kind{history.Put, history.Create, history.Append, history.CAS, history.Batch, history.Get} {
		verbs = append(verbs, cluster.Verb{Name: string(kind)})
	}
	return verbs
}

// AllParams lists the parameters that this package looks up, whichever verbs a system has.
func AllParams() []cluster.Param {
	// A system may declare fresh= and random= for its own verbs.
	all := append([]cluster.Param{{Name: "fresh"}, {Name: "random"}, expectParam}, shapeParams...)
	for _, offer := range Offers(everyVerb()) {
		all = append(all, offer.Params...)
	}
	return all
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
			return k.plan(write, read, params, nodes)
		},
	}
}

func (k readWrite) plan(write, read cluster.Verb, params cluster.Params, nodes []history.Node) (*Workload, error) {
	space := newKeyspace(params, k.letter, k.keys)
	if space.width > space.Size {
		return nil, fmt.Errorf("width is %d, but there are only %d keys", space.width, space.Size)
	}
	if share := params.Float(readShareParam.Name, 0); share > 0 && share < 1 && math.IsInf(params.Float("rate", 0), 1) {
		return nil, errors.New("at rate=max, readers and writers each go as fast as they can, and keep no read-share; " +
			"give a rate, or use find-rate")
	}
	writers, err := nodesAccepting(write, params.List("write"), nodes)
	if err != nil {
		return nil, err
	}
	if !params.Has("write") && !k.contended {
		writers = writers[:1]
	}
	readers := params.List("read")
	if params.Bool(readWritersParam.Name, false) {
		readers = slices.Concat(readers, writers)
	}
	readers, err = nodesAccepting(read, readers, nodes)
	if err != nil {
		return nil, err
	}
	writes, reads := k.writeStream(write, space, params), k.readStream(read, space, params)
	if k.readFirst {
		if _, err := nodesAccepting(read, writers, nodes); err != nil {
			return nil, err
		}
		writes.call.readFirst, writes.width = &reads.call, 2
	}
	w := newWorkload(params)
	if hasParam(k.params, insideParam) {
		w.placement = placementOf(params)
	}
	if k.contended {
		for _, node := range slices.Repeat(writers, params.Int(clientsParam.Name, 1)) {
			w.addStreams(writes, []string{node})
		}
	} else {
		w.addStreams(writes, writers)
	}
	w.addStreams(reads, readers)
	return w, nil
}

func newWorkload(params cluster.Params) *Workload {
	return &Workload{
		workers: params.Int(workersParam.Name, 0), warmup: params.Duration(warmupParam.Name, 0), operations: params.Int(operationsParam.Name, 0),
	}
}

// oneKeyStream returns a stream that picks one key for each call, at the named rate or its share of rate=.
func oneKeyStream(v cluster.Verb, space keyspace, params cluster.Params, rate string) stream {
	s := stream{call: Call{Verb: v, Params: selectParams(params, callParams(v))}, pick: space.one, keys: &space}
	share := params.Float(readShareParam.Name, 0.5)
	if rate != "read-rate" {
		share = 1 - share
	}
	if params.Has(rate) {
		s.rate = params.Float(rate, 0)
	} else if share > 0 {
		s.rate, s.share = share*params.Float("rate", defaultRate), share
	}
	return s
}

func (k readWrite) writeStream(v cluster.Verb, space keyspace, params cluster.Params) stream {
	canInsert := hasParam(k.params, insertParam)
	if params.Bool(insertParam.Name, canInsert && space.picker.Distribution == keys.Latest) {
		space.picker.Distribution = keys.New
	}
	s := oneKeyStream(v, space, params, "write-rate")
	if k.pickWrite != nil {
		s.pick, s.keys = func(d draw) ([]string, bool) { return k.pickWrite(space, d) }, nil
	}
	if v.Operands == cluster.Items {
		s.width = space.width
	}
	return s
}

func (k readWrite) readStream(v cluster.Verb, space keyspace, params cluster.Params) stream {
	s := oneKeyStream(v, space, params, "read-rate")
	if k.shortScans {
		s.longestScan = params.Int(lengthParam.Name, defaultScanLength)
		s.width = (1 + s.longestScan) / 2
	} else if k.read == history.Scan {
		s.pick, s.keys, s.width = space.all, nil, space.Size
	}
	return s
}

// nodesAccepting returns the named nodes if they all take the verb; with no names, all
// the nodes that usually do. A name that no node has is a selector, and comes last.
func nodesAccepting(v cluster.Verb, names []string, nodes []history.Node) (found []string, err error) {
	if names == nil && v.Leader != "" {
		return []string{v.Leader}, nil
	}
	for _, node := range nodes {
		named := slices.Contains(names, node.Name)
		if named && !v.Takes(node.Role) {
			return nil, fmt.Errorf("%s does not take %s", node.Name, v.Name)
		}
		if named || names == nil && v.Takes(node.Role) && (v.Usual == "" || v.Usual == node.Role) {
			found = append(found, node.Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(found, name) {
			found = append(found, name)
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

func hasParam(params []cluster.Param, wanted cluster.Param) bool {
	return slices.ContainsFunc(params, func(p cluster.Param) bool { return p.Name == wanted.Name })
}
