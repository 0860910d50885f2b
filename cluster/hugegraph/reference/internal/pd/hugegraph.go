package pd

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/raft"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/pdclient"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// This file answers the calls of HugeGraph's own PD that clients make.

func (m *member) registerHugeGraph(server *grpc.Server) {
	method := func(name string) wire.Method[pdrpc.Message, pdrpc.Message] {
		return wire.Method[pdrpc.Message, pdrpc.Message]{Name: name}
	}
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "kv.KvService", Methods: []grpc.MethodDesc{
		method("put").Serve(func(ctx context.Context, request pdrpc.Message) (pdrpc.Message, error) {
			return nil, m.writeKV(ctx, wire.Pair{Key: request.Text(2), Value: new(request.Text(3))})
		}),
		method("delete").Serve(func(ctx context.Context, request pdrpc.Message) (pdrpc.Message, error) {
			return nil, m.writeKV(ctx, wire.Pair{Key: request.Text(2)})
		}),
		method("get").Serve(m.getKV),
		method("scanPrefix").Serve(m.scanKV),
	}, Streams: []grpc.StreamDesc{method("watchPrefix").ServeStream(m.watchKV)}}, nil)
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "pdpb.PD", Methods: []grpc.MethodDesc{method("updatePdRaft").Serve(m.transfer)}}, nil)
}

func encodePair(pair wire.Pair) string {
	encoded := pdrpc.Message{}.With(1, pair.Key)
	if pair.Value != nil {
		encoded = encoded.With(2, *pair.Value)
	}
	return string(encoded)
}

func (m *member) writeKV(ctx context.Context, pair wire.Pair) error {
	applied, err := m.leader.Write(ctx, pair)
	if err == nil && !applied {
		return status.Error(codes.FailedPrecondition, "a graph's keys change only by transaction")
	}
	return err
}

func (m *member) getKV(ctx context.Context, request pdrpc.Message) (pdrpc.Message, error) {
	found, err := pdclient.Call(ctx, m.leader, wire.ScanKeys, wire.Scan{Prefix: request.Text(2), Exact: true})
	if err != nil || found.Pairs[0].Value == nil {
		return nil, err
	}
	return pdrpc.Message{}.With(2, *found.Pairs[0].Value), nil
}

func (m *member) scanKV(ctx context.Context, request pdrpc.Message) (reply pdrpc.Message, err error) {
	found, err := pdclient.Call(ctx, m.leader, wire.ScanKeys, wire.Scan{Prefix: request.Text(2)})
	for _, pair := range found.Pairs {
		reply = reply.With(2, encodePair(pair))
	}
	return reply, err
}

// watchKV sends the latest value of each key that changes. Rather than lose an
// event, to a gap or a change of leader, it ends the stream.
func (m *member) watchKV(conn grpc.BidiStreamingServer[pdrpc.Message, pdrpc.Message]) error {
	request, err := conn.Recv()
	if err != nil {
		return err
	}
	r, err := m.leading()
	if err != nil {
		return err
	}
	ctx, cancel := node.Both(conn.Context(), r.ctx)
	defer cancel()
	prefix, cursor := request.Text(3), m.state.cursor()
	for frame := new(pdrpc.Message); ; {
		if err := conn.Send(frame); err != nil {
			return err
		}
		keys, err := m.awaitKeys(ctx, prefix, &cursor)
		if err != nil {
			return err
		}
		frame = new(pdrpc.Message)
		for _, pair := range m.state.get(keys) {
			event := pdrpc.Message{}.With(1, encodePair(pair))
			if pair.Value == nil {
				event = protowire.AppendVarint(protowire.AppendTag(event, 3, protowire.VarintType), pdrpc.DeleteEvent)
			}
			*frame = frame.With(2, string(event))
		}
	}
}

func (m *member) awaitKeys(ctx context.Context, prefix string, cursor *uint64) (keys []string, err error) {
	var gap error
	err = m.state.changed.Await(ctx, func() bool {
		changes, whole := m.state.changes(cursor)
		if !whole {
			gap = status.Error(codes.DataLoss, "the watch fell behind")
		}
		for _, change := range changes {
			keys = append(keys, change.Keys...)
		}
		keys = slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, prefix) })
		return len(keys) > 0 || !whole
	})
	return keys, errors.Join(err, gap)
}

// transfer takes a list such as A/leader,B/follower. It never changes the members.
func (m *member) transfer(ctx context.Context, request pdrpc.Message) (pdrpc.Message, error) {
	roles := strings.Split(request.Text(3), ",")
	for _, peer := range m.group.others {
		if !slices.Contains(roles, string(peer.Address)+"/leader") {
			continue
		}
		if _, err := m.leading(); err != nil {
			return nil, err
		}
		// An attempt gives up after one election time-out, and may work even so.
		for m.group.State() == raft.Leader && m.group.LeadershipTransferToServer(peer.ID, peer.Address).Error() != nil {
			if err := pace.Sleep(ctx, wire.Redial); err != nil {
				return nil, err
			}
		}
		return nil, nil
	}
	return nil, status.Error(codes.InvalidArgument, "the list makes no other member the leader")
}
