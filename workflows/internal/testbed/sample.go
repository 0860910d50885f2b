package testbed

import (
	"context"
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	sampleInterval = 250 * time.Millisecond
	sampleTimeout  = 5 * time.Second
	// The interval grows to this part of the time so far, which bounds the file.
	sampleFraction = 1000
)

// Sample records what the nodes and the harness use: now, at intervals,
// and at the stop. Samples serve only reports, so a failure just leaves a gap.
func (t *Testbed) Sample(ctx context.Context, name string) (stop func()) {
	c, nodes, recorder := t.Cluster, t.job.Plan.Layout().Nodes, t.recorder
	file, err := os.Create(name)
	if err != nil {
		return func() {}
	}
	out := json.NewEncoder(file)
	takeAll := func() {
		take := func(name string, s history.Sample, err error) {
			if s.At, s.Node = recorder.Now(), name; err == nil {
				_ = out.Encode(s)
			}
		}
		// The last sample is taken after ctx has ended, and must not wait for ever on a node.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sampleTimeout)
		defer cancel()
		for _, n := range nodes {
			if node := c.Node(n.Name); node != nil {
				s, err := cluster.SampleNode(ctx, node)
				take(n.Name, s, err)
			}
		}
		s, err := cluster.SampleHarness()
		take(history.Harness, s, err)
	}
	takeAll()
	ctx, cancel := context.WithCancel(ctx)
	var sampling sync.WaitGroup
	sampling.Go(func() {
		for recorder.Sleep(ctx, max(sampleInterval, time.Duration(recorder.Now()/sampleFraction))) == nil {
			takeAll()
		}
	})
	return func() {
		cancel()
		sampling.Wait()
		takeAll()
		file.Close()
	}
}
