package client

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

// call makes one call to a PD. An error in the reply's header is returned too.
func (c *Client) call(ctx context.Context, m *topology.Member, method string, request pdrpc.Message) (reply pdrpc.Message, err error) {
	var reached peer.Peer
	switch err := c.grpc[m].Invoke(ctx, method, &request, &reply, grpc.Peer(&reached)); {
	case err == nil:
		return reply, reply.Problem()
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case status.Code(err) == codes.DeadlineExceeded: // the PD's copy of the deadline can pass first
		return nil, context.DeadlineExceeded
	case reached.Addr == nil:
		return nil, noEffect(err)
	default:
		return nil, err
	}
}
