package workflows

import (
	"context"
	"io"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/up"
)

// Console is the user's end of a cluster that is left running.
type Console interface {
	// Ready is told of the nodes once they serve, and of the run's folder.
	Ready(nodes []Endpoint, dir string)
	// Done is told of each step's operations and faults as they end, and of
	// crashes. It may be called concurrently.
	Done(op history.Op)
	// Failed is told of a step that was rejected, or that could not be taken.
	Failed(err error)
	// Result is told the verdict, once the cluster has ended.
	Result(run reports.Run)
}

// Endpoint says where a running node is.
type Endpoint struct {
	Name, Data string
	PID        int
	Addresses  []string
}

// Up starts a system's cluster and takes steps, one a line, until ctx ends or a
// line says "quit". The run's folder gets the history, its result, and the steps as a
// scenario. err is a mistake in the input, and means that nothing was started;
// failure is what went wrong after that.
func (r *Runner) Up(ctx context.Context, name string, steps io.Reader, console Console) (failure, err error) {
	ready := func(c cluster.Cluster, nodes []history.Node, dir string) {
		console.Ready(convert(nodes, func(n history.Node) Endpoint { return endpoint(c, n.Name) }), dir)
	}
	inner := up.Console{Ready: ready, Done: console.Done, Failed: console.Failed, Result: console.Result}
	return up.Run(ctx, r.inner(), name, steps, inner)
}

func endpoint(c cluster.Cluster, name string) Endpoint {
	node := c.Node(name)
	e := Endpoint{Name: name, Data: node.Data()}
	if p := node.Process(); p != nil {
		e.PID = p.PID
	}
	if reachable, ok := c.(cluster.Addresser); ok {
		e.Addresses = reachable.Addresses(name)
	}
	return e
}
