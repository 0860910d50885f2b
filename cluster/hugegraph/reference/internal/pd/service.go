package pd

import (
	"context"
	"encoding/json"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// register adds the services that Servers and other PDs call.
func (m *member) register(server *grpc.Server) {
	server.RegisterService(&grpc.ServiceDesc{ServiceName: wire.BaseService, Methods: []grpc.MethodDesc{
		wire.AwaitLead.Serve(m.awaitLead),
		wire.ScanKeys.Serve(m.scan),
		wire.WriteKey.Serve(func(_ context.Context, w wire.Write) (wire.Outcome, error) { return m.propose(command{Write: &w}) }),
		wire.AllocateIDs.Serve(func(_ context.Context, a wire.Allocate) (wire.Outcome, error) {
			return m.propose(command{Allocate: &a})
		}),
	}}, nil)
	if m.state.old {
		return
	}
	server.RegisterService(&grpc.ServiceDesc{ServiceName: wire.LeaseService, Methods: []grpc.MethodDesc{
		wire.Supports.Serve(func(context.Context, wire.Empty) (wire.Empty, error) { return wire.Empty{}, nil }),
		wire.Commit.Serve(m.commit),
		wire.FetchChanges.Serve(m.fetch),
	}, Streams: []grpc.StreamDesc{wire.Watch.ServeStream(m.watch)}}, nil)
}

func (m *member) leading() (*leadership, error) {
	if r := m.leadership.Load(); r != nil {
		return r, nil
	}
	return nil, errNotLeader
}

// confirm returns nil once this member's state is shown to be current.
func (m *member) confirm(ctx context.Context) error {
	r, err := m.leading()
	if err == nil {
		_, err = r.confirm(ctx)
	}
	return err
}

func (m *member) awaitLead(ctx context.Context, after wire.Term) (won wire.Term, err error) {
	err = m.elected.Await(ctx, func() bool {
		if r := m.leadership.Load(); r != nil {
			won.Term = r.term
		}
		return won.Term > after.Term
	})
	return won, err
}

// propose returns once the entry is applied here. After an error it still may be.
func (m *member) propose(c command) (wire.Outcome, error) {
	entry, err := json.Marshal(c)
	if err != nil {
		return wire.Outcome{}, err
	}
	future := m.group.Apply(entry, 0)
	if err := future.Error(); err != nil {
		return wire.Outcome{}, status.Error(codes.Unavailable, err.Error())
	}
	m.counters.Add(node.KVWrites, 1)
	return future.Response().(wire.Outcome), nil
}

func (m *member) commit(_ context.Context, txn wire.Txn) (wire.Outcome, error) {
	if _, err := m.leasing(); err != nil {
		return wire.Outcome{}, err
	}
	return m.propose(command{Txn: &txn})
}

func (m *member) scan(ctx context.Context, request wire.Scan) (wire.Contents, error) {
	if err := m.confirm(ctx); err != nil {
		return wire.Contents{}, err
	}
	m.counters.Add(node.KVReads, 1)
	if request.Exact {
		return wire.Contents{Pairs: m.state.get([]string{request.Prefix})}, nil
	}
	return wire.Contents{Full: true, Pairs: m.state.scan(request.Prefix)}, nil
}

// fetch needs no quorum for a revision that the Server names: what is applied
// is committed, so the revision in the answer is its own proof.
func (m *member) fetch(ctx context.Context, request wire.Fetch) (wire.Contents, error) {
	if request.Current {
		if err := m.confirm(ctx); err != nil {
			return wire.Contents{}, err
		}
	}
	m.counters.Add(node.KVReads, 1)
	contents := m.state.fetch(request)
	if contents.Record.Rev < request.AtLeast {
		return wire.Contents{}, status.Errorf(codes.Unavailable, "revision %d is not applied here yet", request.AtLeast)
	}
	return contents, nil
}
