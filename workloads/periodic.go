package workloads

import (
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

func periodicOffers(verbs []cluster.Verb) (offers []Offer) {
	for _, v := range verbs {
		if v.Periodic {
			offers = append(offers, periodic(v))
		}
	}
	return offers
}

// periodic repeats one of a system's own verbs, such as a catch-up, on each node
// by itself. write= and read= are other words for nodes=, so that one way of
// naming nodes works in every start step.
func periodic(v cluster.Verb) Offer {
	nodeParams := []cluster.Param{
		nodesParam("nodes", "the nodes on which to repeat it"), nodesParam("write", "the same as nodes"), nodesParam("read", "the same as nodes"),
	}
	return Offer{
		Name: v.Name,
		Help: "repeat " + v.Name + " on each node",
		Params: slices.Concat(nodeParams, callParams(v), []cluster.Param{
			{Name: "rate", Help: "how often, on each node", Type: cluster.Rate, Min: 0.001, Max: maxRate},
			{Name: "every", Help: "the time between repeats", Type: cluster.Duration, Min: float64(time.Microsecond), Max: float64(time.Hour)},
			workersParam, warmupParam,
		}),
		plan: func(params cluster.Params, nodes []history.Node) (*Workload, error) {
			var names []string
			for _, p := range nodeParams {
				names = append(names, params.List(p.Name)...)
			}
			on, err := nodesAccepting(v, names, nodes)
			if err != nil {
				return nil, err
			}
			rate := params.Float("rate", 1/params.Duration("every", 100*time.Millisecond).Seconds())
			w := &Workload{periodic: true, workers: params.Int(workersParam.Name, 1), warmup: params.Duration(warmupParam.Name, 0)}
			w.addStreams(stream{
				call: Call{Verb: v, Params: selectParams(params, callParams(v))}, rate: rate * float64(len(on)),
				pick: func(draw) ([]string, bool) { return nil, true },
			}, on)
			return w, nil
		},
	}
}
