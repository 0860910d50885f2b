package cluster

import "github.com/stalemate-dev/stalemate/history"

// Annotator is a Cluster whose parameters change what an operation means to the checks.
type Annotator interface {
	// Annotate is given each operation before it is logged; the request stays as it was. It may set a scan's
	// bounds, say, or give another Kind to a put that takes effect only at a commit.
	Annotate(op *history.Op, params Params)
}
