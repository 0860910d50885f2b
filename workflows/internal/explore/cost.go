package explore

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v3/cpu"

	"github.com/stalemate-dev/stalemate/internal/memory"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// A cluster that gets through a case in less than cheapCase is too light to crowd another.
	cheapCase = time.Second
	// Clusters may take memoryShare of what was free.
	memoryShare = 0.7
	costSample  = 100 * time.Millisecond
)

// clusterCost is what the machine used while one cluster ran one case. That takes in containers and
// drivers, and also other work, which leaves as little for a second cluster.
type clusterCost struct {
	took  time.Duration
	cores float64
	// bytes is the most memory that it took, of free.
	bytes, free int64
}

// measureCost samples the machine until stop is called.
func measureCost() (stop func() clusterCost) {
	began, busy := time.Now(), busySeconds()
	cost := clusterCost{free: memory.Left().Bytes}
	ctx, cancel := context.WithCancel(context.Background())
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for pace.Sleep(ctx, costSample) == nil {
			cost.bytes = max(cost.bytes, cost.free-memory.Left().Bytes)
		}
	})
	return func() clusterCost {
		cancel()
		sampler.Wait()
		cost.took = time.Since(began)
		cost.cores = (busySeconds() - busy) / cost.took.Seconds()
		return cost
	}
}

func busySeconds() (total float64) {
	times, _ := cpu.Times(false) // with none, only memory limits the jobs
	for _, t := range times {
		total += t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
	}
	return total
}

// jobs returns how many such clusters fit on so many cores, up to most.
func (c clusterCost) jobs(cores, most int) int {
	fit := float64(most)
	if c.took >= cheapCase && c.cores > 0 {
		fit = min(fit, math.Round(float64(cores)/c.cores))
	}
	if c.bytes > 0 {
		fit = min(fit, memoryShare*float64(c.free)/float64(c.bytes))
	}
	return max(1, int(fit))
}
