package client

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

const kvService = "/kv.KvService/"

// doKV works on PD's key-value store, where a key is stored as it is written.
func (c *Client) doKV(ctx context.Context, m *topology.Member, k key, req cluster.Request) (reply cluster.Reply, err error) {
	if k.kind == watched {
		if err := c.mirror.open(ctx, c); err != nil {
			return reply, noEffect(err)
		}
		if !req.Fresh && (req.Kind == history.Get || req.Kind == history.Scan) {
			return c.mirror.read(req)
		}
	}
	request := pdrpc.Message{}.With(2, req.Key)
	switch {
	case req.Kind == history.Put:
		_, err = c.call(ctx, m, kvService+"put", request.With(3, *req.Value))
	case req.Kind == history.Delete:
		_, err = c.call(ctx, m, kvService+"delete", request)
	case req.Kind == history.Get:
		var answer pdrpc.Message
		if answer, err = c.call(ctx, m, kvService+"get", request); len(answer.Get(2)) > 0 {
			reply.Value = new(answer.Text(2))
		}
	case k.kind == record:
		reply.Items, err = c.scanRecords(ctx, m)
	default:
		reply.Items, err = c.scanKV(ctx, m, req.Prefix)
	}
	reply.Items = inside(reply.Items, req.Prefix)
	return reply, err
}

func (c *Client) scanKV(ctx context.Context, m *topology.Member, prefix string) (items []history.Item, err error) {
	answer, err := c.call(ctx, m, kvService+"scanPrefix", pdrpc.Message{}.With(2, prefix))
	for _, pair := range answer.All(2) {
		items = append(items, history.Item{Key: pair.Text(1), Value: new(pair.Text(2))})
	}
	return items, err
}
