package client

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

// maxPropertyID is the highest id of a property key that a query of Store asks for.
const maxPropertyID = 255

// queryStore reads a vertex: key through Store's query service, from the partitions that it leads.
// Asked for some properties, Store decodes each vertex with a schema cache of its own.
func (c *Client) queryStore(ctx context.Context, store *topology.Member, k key) (reply cluster.Reply, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.grpc[store].NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/QueryService/query")
	if err != nil {
		return reply, err
	}
	// Each further message acknowledges a batch of the answer.
	for request := vertexQuery(k); ; request = (pdrpc.Message{}) {
		if err := stream.SendMsg(&request); err != nil && !errors.Is(err, io.EOF) {
			return reply, err
		}
		var batch pdrpc.Message
		if err := stream.RecvMsg(&batch); err != nil {
			return reply, err
		}
		if batch.Number(2) == 0 {
			return reply, fmt.Errorf("the query failed: %.300s", batch.Text(4))
		}
		for _, row := range batch.All(5) {
			if id := row.Get(1); len(id) > 0 && string(id[1:]) == k.name { // its first byte is its length
				reply.Value = new(onlyProperty(row.Get(2)))
			}
		}
		if batch.Number(3) != 0 {
			return reply, nil
		}
	}
}

// vertexQuery asks for every vertex of the key's graph.
func vertexQuery(k key) pdrpc.Message {
	query := pdrpc.Message{}.With(1, k.String()).With(2, "DEFAULT/"+cmp.Or(k.graph, DefaultGraph)+"/g").With(3, "g+v")
	for id := range maxPropertyID {
		query = query.With(5, string([]byte{0x08, byte(id + 1)}))
	}
	// The share of rows to sample.
	return protowire.AppendFixed64(protowire.AppendTag(query, 31, protowire.Fixed64Type), math.Float64bits(1))
}

// onlyProperty returns the text of a stored vertex that has one property. The row has its label's
// id in two bytes; then the count of properties, the property's id and the text's length; then the text.
func onlyProperty(row []byte) string {
	rest := row[min(2, len(row)):]
	for range 3 {
		_, size := binary.Uvarint(rest) // HugeGraph's numbers end in the same way
		if size <= 0 {
			return fmt.Sprintf("an unreadable row, %.40x", row)
		}
		rest = rest[size:]
	}
	return strings.ToValidUTF8(string(rest), "?")
}
