package workloads

import (
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/values"
)

var (
	stepsParam   = cluster.Param{Name: "steps", Help: "the most steps in a transaction; 4 by default", Type: cluster.Count, Min: 1, Max: 100}
	appendsParam = cluster.Param{Name: "appends", Help: "about how many a list takes before a new one replaces it; 32 by default", Type: cluster.Count, Min: 1, Max: 10_000}
	// At an even pace, transactions on a fast store would never overlap, and so show nothing.
	burstParam = cluster.Param{Name: "burst", Help: "how many transactions fall due together; 8 by default", Type: cluster.Count, Min: 1, Max: maxWorkers}
)

// listAppendOffers offers short transactions that get lists and append to them, list0 and up.
// A get returns its whole list, so each list is retired before it grows long.
func listAppendOffers(verbs []cluster.Verb) []Offer {
	found := verbsNamed(verbs, history.Txn)
	if found == nil || found[0].Operands != cluster.Steps {
		return nil
	}
	txn := found[0]
	own := []cluster.Param{
		writeParam, prefixParam, keysParam, stepsParam, appendsParam, burstParam, workersParam, warmupParam, operationsParam,
		{Name: "rate", Help: "how many transactions", Type: cluster.RateOrMax, Min: 0.001, Max: maxRate},
	}
	return []Offer{{
		Name: "list-append", Help: "transactions that get a few lists, and append to them", Params: slices.Concat(own, callParams(txn)),
		plan: func(params cluster.Params, nodes []history.Node) (*Workload, error) {
			writers, err := nodesAccepting(txn, params.List(writeParam.Name), nodes)
			if err != nil {
				return nil, err
			}
			if !params.Has(writeParam.Name) {
				writers = writers[:1]
			}
			l := lists{keyspace: newKeyspace(params, "list", 8), steps: params.Int(stepsParam.Name, 4)}
			// A transaction has (1+steps)/2 steps on average, and half of those append.
			l.lifetime = max(1, params.Int(appendsParam.Name, 32)*l.Size*4/(1+l.steps))
			w := newWorkload(params)
			w.addStreams(stream{
				call: Call{Verb: txn, Params: selectParams(params, callParams(txn))}, pick: l.pick,
				rate: params.Float("rate", defaultRate), burst: params.Int(burstParam.Name, 8), share: 1, width: 2 * l.steps,
			}, writers)
			return w, nil
		},
	}}
}

// lists is the keys of list-append. Size of them are in use at a time, each for a lifetime of so many transactions.
type lists struct {
	keyspace
	steps, lifetime int
}

func (l lists) pick(d draw) (args []string, more bool) {
	state := values.Mix(d.seed + uint64(d.n))
	below := func(n int) int {
		state = values.Mix(state + 1)
		return int(state % uint64(n))
	}
	for range 1 + below(l.steps) {
		// The lists are replaced one by one, so that transactions join the old ones to the new.
		slot := below(l.Size)
		step := history.Step{Kind: history.Get, Key: l.Name(slot + l.Size*((d.n+slot*l.lifetime/l.Size)/l.lifetime))}
		if below(2) == 0 {
			step.Kind = history.Append
		}
		args = append(args, step.Operand())
	}
	return args, true
}
