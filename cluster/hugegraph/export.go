package hugegraph

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
)

// Export implements cluster.Exporter, with a script of curl calls.
func (p *plan) Export(t cluster.Transcript) (cluster.Program, error) {
	text, err := client.CurlScript(t, p.nodes)
	return cluster.Program{Extension: ".sh", Language: "bash", Text: text}, err
}
