package server

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/flaw"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/pdclient"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// idBlock is how many ids a Server takes from PD at a time.
const idBlock = 1000

// catalog is how a Server reads and changes schemas: under a lease, or in the old way.
type catalog interface {
	// pin returns a graph's schema: the cached one or, if current, PD's.
	pin(ctx context.Context, graph string, current bool) (*snapshot, error)
	// miss returns the snapshot to answer from when s lacks a key.
	miss(ctx context.Context, s *snapshot, key string) (*snapshot, error)
	// commit may have taken effect even if it fails.
	commit(ctx context.Context, txn wire.Txn) (wire.Outcome, error)
}

// leased is the protocol's catalog.
type leased struct {
	*cache
	server *server
}

// miss asks PD nothing: a valid snapshot has the whole schema.
func (leased) miss(_ context.Context, s *snapshot, _ string) (*snapshot, error) { return s, nil }

func (l leased) commit(ctx context.Context, txn wire.Txn) (wire.Outcome, error) {
	// FLAW: the record under the id, and then the rest, are a transaction each.
	if l.server.config.Flaw == flaw.SplitTxn && len(txn.Writes) > 1 {
		first := txn
		first.Writes, txn.Writes = txn.Writes[:1], txn.Writes[1:]
		if outcome, err := l.send(ctx, first); err != nil || !outcome.Applied {
			return outcome, err
		}
	}
	return l.send(ctx, txn)
}

func (l leased) send(ctx context.Context, txn wire.Txn) (wire.Outcome, error) {
	var settle func()
	txn.ID, settle = l.server.pd.NewID()
	defer settle()
	l.server.counters.Add(node.KVWrites, 1)
	outcome, err := pdclient.Call(ctx, l.server.pd, wire.Commit, txn)
	if err == nil {
		l.heardOf(txn.Graph, outcome.Record.Rev)
	}
	return outcome, err
}

// change commits what plan drafts, and drafts again each time that a compare
// fails. Only PD's current schema can turn a DDL down, never a cached one.
func change(ctx context.Context, c catalog, graph string, plan func(*draft) error) (wire.Record, error) {
	for current := false; ; current = true {
		base, err := c.pin(ctx, graph, current)
		if err != nil {
			return wire.Record{}, unavailable(err)
		}
		d := newDraft(base)
		if err := plan(d); err != nil && current {
			return wire.Record{}, err
		} else if err != nil {
			continue
		}
		if outcome, err := c.commit(ctx, d.txn); err != nil || outcome.Applied {
			return outcome.Record, err
		}
	}
}

// changeSchema is change, in a graph that must be live.
func changeSchema(ctx context.Context, c catalog, graph string, plan func(*draft) error) error {
	_, err := change(ctx, c, graph, func(d *draft) error {
		if d.base.State != wire.Live {
			return noGraph(graph)
		}
		return plan(d)
	})
	return err
}

// createGraph takes a graph step by step to LIVE, from wherever a Server that
// died left it. Of several that race, the one that takes the last step wins.
func createGraph(ctx context.Context, c catalog, graph string) error {
	next := map[wire.State]wire.State{"": wire.Creating, wire.Dropping: wire.Dropped, wire.Dropped: wire.Creating, wire.Creating: wire.Live}
	for {
		record, err := change(ctx, c, graph, func(d *draft) error {
			if d.txn.Become = next[d.base.State]; d.txn.Become == "" {
				return existed("graph", graph)
			}
			return nil
		})
		if err != nil || record.State == wire.Live {
			return err
		}
	}
}

// dropGraph ends the graph with its first step, and deletes its keys with the
// second. That names the incarnation, so it cannot touch a later graph.
func dropGraph(ctx context.Context, c catalog, graph string) error {
	record, err := change(ctx, c, graph, func(d *draft) error {
		d.txn.Become = wire.Dropping
		if d.base.State != wire.Live {
			return noGraph(graph)
		}
		return nil
	})
	if err == nil {
		_, err = c.commit(ctx, wire.Txn{Graph: graph, Incarnation: record.Incarnation, State: record.State, Become: wire.Dropped})
	}
	return err
}

// newID returns an id that no element of any graph has had.
func (s *server) newID(ctx context.Context) (uint64, error) {
	if err := s.idLock.Acquire(ctx, 1); err != nil {
		return 0, unavailable(err)
	}
	defer s.idLock.Release(1)
	if s.idsLeft == 0 {
		id, settle := s.pd.NewID()
		defer settle()
		s.counters.Add(node.KVWrites, 1)
		outcome, err := pdclient.Call(ctx, s.pd, wire.AllocateIDs, wire.Allocate{ID: id, Count: idBlock})
		if err != nil {
			return 0, unavailable(err)
		}
		s.nextID, s.idsLeft = outcome.FirstID, idBlock
	}
	s.nextID, s.idsLeft = s.nextID+1, s.idsLeft-1
	return s.nextID - 1, nil
}
