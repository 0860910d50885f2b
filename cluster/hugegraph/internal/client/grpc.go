package client

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

// message is an encoded protocol buffer. The few fields that the client uses
// are picked by number, which needs no generated copy of PD's interface.
type message []byte

func (m message) with(field protowire.Number, text string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), text)
}

// all returns each value of a field: its content, or a number still encoded.
func (m message) all(field protowire.Number) (values []message) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if number == field {
			_, _, tag := protowire.ConsumeTag(m)
			value := m[tag:size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			values = append(values, value)
		}
		m = m[size:]
	}
	return values
}

// get returns a field that is not repeated, or nothing.
func (m message) get(field protowire.Number) message {
	if values := m.all(field); len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}

func (m message) number(field protowire.Number) uint64 {
	n, _ := protowire.ConsumeVarint(m.get(field))
	return n
}

// problem returns the error in a reply's header.
func (m message) problem() error {
	if failed := m.get(1).get(2); failed.number(1) != 0 {
		return fmt.Errorf("PD error %d: %.300s", int32(failed.number(1)), failed.get(2))
	}
	return nil
}

// verbatim is the codec of messages that are already encoded.
type verbatim struct{}

func (verbatim) Name() string                  { return "proto" }
func (verbatim) Marshal(v any) ([]byte, error) { return v.(message), nil }
func (verbatim) Unmarshal(data []byte, v any) error {
	*v.(*message) = append(message(nil), data...)
	return nil
}

func dialPD(m *topology.Member) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///"+m.At(m.Direct).String(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithDisableRetry(),
		// The default would go on failing for seconds after a restart.
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: pollInterval, Multiplier: 1, MaxDelay: pollInterval}, MinConnectTimeout: time.Minute}),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(verbatim{}), grpc.MaxCallRecvMsgSize(maxReply)))
}

func (c *Client) call(ctx context.Context, m *topology.Member, method string, request message) (reply message, err error) {
	var reached peer.Peer
	switch err := c.pds[m].Invoke(ctx, method, request, &reply, grpc.Peer(&reached)); {
	case err == nil:
		return reply, reply.problem()
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case reached.Addr == nil:
		return nil, noEffect(err)
	default:
		return nil, err
	}
}
