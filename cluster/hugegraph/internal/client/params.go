package client

import "github.com/stalemate-dev/stalemate/cluster"

var (
	freshParam = cluster.Param{Name: "fresh", Type: cluster.Bool}
	viaParam   = cluster.Param{
		Name: "via", Help: "how to reach vertices or edges",
		Choices: []string{
			string(viaID), string(viaLabel), string(viaAll), string(viaSecondary), string(viaRange), string(viaOut), string(viaIn), string(viaGremlin),
		},
	}
	pageParam    = cluster.Param{Name: "page", Help: "fetch vertices or edges in pages of this many", Type: cluster.Count, Min: 1, Max: 100_000}
	limitParam   = cluster.Param{Name: "limit", Help: "ask for at most this many vertices of a set, or edges out of a vertex", Type: cluster.Count, Min: 1, Max: 100_000}
	idParam      = cluster.Param{Name: "id", Help: "also record the element's id, which no other may have", Type: cluster.Bool}
	rebuildParam = cluster.Param{Name: "rebuild", Help: "false leaves out the vertices that are already there, and waits for no job", Type: cluster.Bool}
)

// The parameters of the verbs.
var (
	GetParams         = []cluster.Param{freshParam, viaParam}
	ScanParams        = []cluster.Param{freshParam, viaParam, pageParam, limitParam}
	CreateParams      = []cluster.Param{idParam}
	CreateIndexParams = []cluster.Param{rebuildParam}
)
