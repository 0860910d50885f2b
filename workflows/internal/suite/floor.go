package suite

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/stalemate-dev/stalemate/compare"
)

// mostUp is how many sides may be up at once. With more, each runs whole in its turn.
const mostUp = 8

// floor lets the sides of one round run one at a time. Each is a goroutine, and only the one that
// has the floor may touch it or the Runner.
type floor struct {
	// round names the runs that share it.
	round   string
	waiting []chan struct{}
}

func (f *floor) queue() <-chan struct{} {
	turn := make(chan struct{})
	f.waiting = append(f.waiting, turn)
	return turn
}

func (f *floor) callNext() {
	next := f.waiting[0]
	f.waiting = f.waiting[1:]
	close(next)
}

// pass returns once every other side has had a turn.
func (f *floor) pass() {
	turn := f.queue()
	f.callNext()
	<-turn
}

// share runs some sides, and returns when all have. A side may itself call it.
func (f *floor) share(sides []*Job, run func(*Job)) {
	left, done := len(sides), make(chan struct{})
	for _, j := range sides {
		turn := f.queue()
		go func() {
			<-turn
			run(j)
			left--
			if left == 0 {
				close(done)
			} else {
				f.callNext()
			}
		}()
	}
	f.callNext()
	<-done
}

// canSlice reports whether some jobs are benchmarks that can all be up at once, with the sides that they run against.
func (r *Runner) canSlice(jobs []*Job) bool {
	up := 0
	for _, j := range jobs {
		if j.Obstacle != nil {
			continue
		}
		if e := j.Source.Entry; !j.Script.Sliceable || !j.Script.Measures && j.Variant.Number == 0 || e.Reuse || e.Sweep != nil || j.Scenario.LimitsLatency() {
			return false
		}
		up++
		if j.Other != nil {
			up++
		}
	}
	return up > 1 && up <= mostUp && r.Coverage == nil
}

// takeTurns is compare.TakeTurns. If sliced, the sides of a round are all up, and take turns in slices.
func (r *Runner) takeTurns(ctx context.Context, sides []*Job, sliced bool, run func(j *Job, round int), more func(compare.Effort) bool) {
	if !sliced {
		compare.TakeTurns(ctx, sides, run, more)
		return
	}
	compare.TakeTurns(ctx, [][]*Job{slices.Clone(sides)}, func(order []*Job, round int) {
		if r.floor == nil {
			r.floor = &floor{round: rand.Text()[:12]}
			defer func() { r.floor = nil }()
		}
		r.floor.share(order, func(j *Job) {
			if ctx.Err() == nil {
				run(j, round)
			}
		})
		slices.Reverse(order)
	}, more)
}
