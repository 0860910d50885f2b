package suite

import (
	"cmp"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

// take keeps a shard's jobs: longest first, each goes to the shard with the
// least to do. Only the files decide that, so every machine splits alike.
func take(s rundir.Shard, jobs []*Job) []*Job {
	if s.Of <= 1 {
		return jobs
	}
	longest := slices.Clone(jobs)
	slices.SortStableFunc(longest, func(a, b *Job) int { return cmp.Compare(b.expected(), a.expected()) })
	loads, mine := make([]time.Duration, s.Of), map[*Job]bool{}
	for _, j := range longest {
		least := slices.Index(loads, slices.Min(loads))
		loads[least] += j.expected()
		mine[j] = least == s.Index-1
	}
	return slices.DeleteFunc(jobs, func(j *Job) bool { return !mine[j] })
}

// expected is roughly how long a job takes: its sleeps and schedules, a little
// for each step, and the start of its cluster.
func (j *Job) expected() time.Duration {
	if j.Obstacle != nil {
		return 0
	}
	e := j.Source.Entry
	startup := e.Startup(j.Scenario.System, j.Want.Release)
	if e.Sweep != nil { // some hundreds of cases, on nodes that are reused
		startup += time.Duration(j.Script.Steps*len(e.Sweep)) * 2 * time.Second
	}
	return (startup + j.Script.Time + time.Duration(j.Script.Steps)*5*time.Millisecond) * time.Duration(max(1, e.Repeat))
}
