package workflows

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	samplesFile    = "samples.jsonl"
	sampleInterval = 250 * time.Millisecond
	// The interval grows to this part of the time so far, which bounds the file.
	sampleFraction = 1000
)

// sampleNodes records what the nodes and the harness use: now, at intervals,
// and at the stop. Samples serve only reports, so a failure just leaves a gap.
func sampleNodes(ctx context.Context, dir string, c cluster.Cluster, nodes []history.Node, recorder *history.Recorder) (stop func()) {
	file, err := os.Create(filepath.Join(dir, samplesFile))
	if err != nil {
		return func() {}
	}
	out := json.NewEncoder(file)
	take := func(name string, pid int) {
		if s, err := sampleProcess(pid); err == nil {
			s.At, s.Node = recorder.Now(), name
			_ = out.Encode(s)
		}
	}
	takeAll := func() {
		for _, n := range nodes {
			if node := c.Node(n.Name); node != nil {
				if p := node.Process(); p.Running() && p.PID > 0 {
					take(n.Name, p.PID)
				}
			}
		}
		take(history.Harness, os.Getpid())
	}
	takeAll()
	ctx, cancel := context.WithCancel(ctx)
	var sampling sync.WaitGroup
	sampling.Go(func() {
		for pace.Sleep(ctx, max(sampleInterval, time.Duration(recorder.Now()/sampleFraction))) == nil {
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

func sampleProcess(pid int) (s history.Sample, err error) {
	p := &process.Process{Pid: int32(pid)}
	times, err := p.Times()
	if err != nil {
		return s, err
	}
	memory, err := p.MemoryInfo()
	if err != nil {
		return s, err
	}
	threads, _ := p.NumThreads()
	files, _ := p.NumFDs() // a container's may be closed to us
	return history.Sample{
		PID: pid, CPUNS: int64(time.Duration((times.User + times.System) * float64(time.Second)).Round(time.Microsecond)),
		RSSBytes: int64(memory.RSS), Threads: int(threads), OpenFiles: int(files),
	}, nil
}
