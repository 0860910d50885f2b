package client

import (
	"context"
	"net/http"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

// Metrics returns a node's page of Prometheus metrics.
func (c *Client) Metrics(ctx context.Context, m *topology.Member) (string, error) {
	path := "/actuator/prometheus"
	if m.Role == topology.Server {
		path = "/metrics"
	}
	var page plainText
	err := c.REST(ctx, m, http.MethodGet, path, nil, &page)
	return string(page), err
}
