package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxShards = 256

// Shard is one of several parts of a run, counted from 1. The zero value is
// the whole.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// ParseShard reads "I/N".
func ParseShard(text string) (s Shard, err error) {
	index, of, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
	s.Index, _ = strconv.Atoi(index)
	s.Of, _ = strconv.Atoi(of)
	if s.Index < 1 || s.Index > s.Of || s.Of > maxShards {
		return s, fmt.Errorf("--shard is %.40q; write I/N, such as 1/4, with I from 1 to N and N at most %d", text, maxShards)
	}
	return s, nil
}

// take keeps this shard's jobs: longest first, each goes to the shard with the
// least to do. Only the files decide that, so every machine splits alike.
func (s Shard) take(jobs []*job) []*job {
	if s.Of <= 1 {
		return jobs
	}
	longest := slices.Clone(jobs)
	slices.SortStableFunc(longest, func(a, b *job) int { return cmp.Compare(b.expected(), a.expected()) })
	loads, mine := make([]time.Duration, s.Of), map[*job]bool{}
	for _, j := range longest {
		least := slices.Index(loads, slices.Min(loads))
		loads[least] += j.expected()
		mine[j] = least == s.Index-1
	}
	return slices.DeleteFunc(jobs, func(j *job) bool { return !mine[j] })
}

// expected is roughly how long a job takes: its sleeps and schedules, a little
// for each step, and the start of its cluster.
func (j *job) expected() time.Duration {
	if j.obstacle != nil {
		return 0
	}
	e, startup := j.scenario.source.entry, time.Second
	if e.suite != nil {
		startup = cmp.Or(ofSystem(e.suite.Startup, j.scenario.System+"="+j.want.Release), ofSystem(e.suite.Startup, j.scenario.System), startup)
	}
	return (startup + j.script.Time + time.Duration(j.script.Steps)*5*time.Millisecond) * time.Duration(max(1, e.Repeat))
}
