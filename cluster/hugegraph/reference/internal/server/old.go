package server

import (
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/pdclient"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// old is the catalog of a Server whose PD answers UNIMPLEMENTED. It behaves as
// Servers did before the protocol: a DDL is separate puts, with no compare, and
// the cache is reloaded only by a write, or by a name that exists but is not in
// it. It has only the default graph.
type old struct {
	server *server
	lock   *semaphore.Weighted
	cached *snapshot
}

func (o *old) pin(ctx context.Context, graph string, current bool) (*snapshot, error) {
	if graph != wire.DefaultGraph {
		return &snapshot{graph: graph}, nil
	}
	if err := o.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer o.lock.Release(1)
	if o.cached != nil && !current {
		return o.cached, nil
	}
	contents, err := o.scan(ctx, wire.Scan{Prefix: wire.Prefix(graph)})
	if err != nil {
		return nil, err
	}
	o.server.counters.Add(node.FullLoads, 1)
	contents.Record.State = wire.Live
	o.cached, err = o.cached.with(graph, contents)
	return o.cached, err
}

func (o *old) miss(ctx context.Context, s *snapshot, key string) (*snapshot, error) {
	found, err := o.scan(ctx, wire.Scan{Prefix: key, Exact: true})
	if err != nil || found.Pairs[0].Value == nil {
		return s, err
	}
	return o.pin(ctx, s.graph, true)
}

func (o *old) scan(ctx context.Context, request wire.Scan) (wire.Contents, error) {
	o.server.counters.Add(node.KVReads, 1)
	return pdclient.Call(ctx, o.server.pd, wire.ScanKeys, request)
}

func (o *old) commit(ctx context.Context, txn wire.Txn) (wire.Outcome, error) {
	if txn.Become != "" {
		return wire.Outcome{}, invalid("Graphs cannot be created or dropped until every PD supports transactions")
	}
	for _, pair := range txn.Writes {
		o.server.counters.Add(node.KVWrites, 1)
		if applied, err := o.server.pd.Write(ctx, pair); err != nil {
			return wire.Outcome{}, err
		} else if !applied {
			return wire.Outcome{}, errors.New("PD has turned transactions on; DDL must wait until this Server has its lease")
		}
	}
	_, err := o.pin(ctx, txn.Graph, true)
	return wire.Outcome{Applied: true}, err
}
