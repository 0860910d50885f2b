package compare

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
)

// timed gives a run for each p50, in µs, with ten times that as its p99.
func timed(p50s ...float64) (all []checker.Result) {
	for _, p50 := range p50s {
		get := checker.Latency{Op: "get", Node: "primary", Percentiles: checker.Percentiles{Count: 5000, P50NS: int64(p50 * 1e3), P99NS: int64(p50 * 1e4)}}
		all = append(all, checker.Result{Verdict: checker.Held, Latency: []checker.Latency{get}})
	}
	return all
}

func topicsOf(table Table) (topics []Topic) {
	for _, row := range table {
		topics = append(topics, row.Topic)
	}
	return topics
}

func TestSidesTakeTurns(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var order []string
	run := func(side string, round int) {
		order = append(order, fmt.Sprint(side, round))
		if len(order) == 7 {
			stop()
		}
	}
	TakeTurns(ctx, []string{"a", "b", "c"}, run, func(Effort) bool { return true })
	if got := fmt.Sprint(order); got != "[a0 b0 c0 c1 b1 a1 a2]" {
		t.Errorf("got %s", got)
	}
}

func TestSlower(t *testing.T) {
	for factor, want := range map[float64]string{0.7: "[]", 1: "[]", 1.3: "[p50 p99]"} {
		table := Timings(timed(99, 100, 101), timed(99*factor, 100*factor, 101*factor))
		if got := fmt.Sprint(topicsOf(table.Slower())); got != want {
			t.Errorf("at %v times as long: got %s, want %s", factor, got, want)
		}
	}
}

func TestAPacedSideThatAnswersLessIsSlower(t *testing.T) {
	here, there := timed(99, 100, 101), timed(99, 100, 101)
	for failed, side := range map[int][]checker.Result{2500: here, 0: there} {
		for _, r := range side {
			l := &r.Latency[0]
			l.Service, l.Failed, l.PerSecond = &l.Percentiles, failed, float64(l.Count-failed)
		}
	}
	if got := topicsOf(Timings(there, here).Slower()); !slices.Equal(got, []Topic{Rate}) {
		t.Errorf("got %q", got)
	}
}

func TestTimingsSinceABaseline(t *testing.T) {
	for name, c := range map[string]struct {
		before, now []checker.Result
		want        string
	}{
		"within a night's drift":  {timed(100, 101, 102, 103, 104), timed(125), "[]"},
		"slower":                  {timed(100, 101, 102, 103, 104), timed(130, 140), "[p50]"},
		"much slower":             {timed(100, 101, 102, 103, 104), timed(160), "[p50 p99]"},
		"slower in several runs":  {timed(100, 101, 102, 103, 104), timed(138, 139, 140, 141, 142), "[p50]"},
		"slower only once":        {timed(100, 102, 104), timed(900, 110), "[]"},
		"within the noise":        {timed(100, 102, 150), timed(220), "[]"},
		"far beyond the noise":    {timed(100, 102, 150), timed(900), "[p50 p99]"},
		"the noise is not known":  {timed(100), timed(190), "[]"},
		"beyond any likely noise": {timed(100), timed(210), "[p50]"},
	} {
		table := TimingsSince(c.before, c.now)
		if got := fmt.Sprint(topicsOf(table.Slower())); got != c.want || len(table) != 2 {
			t.Errorf("%s: got %s of %d rows, want %s", name, got, len(table), c.want)
		}
	}
}

// showsADifference takes rounds as --vary does, on a machine where runs vary by 5%, drift, and
// are twice as slow one time in twenty.
func showsADifference(ctx context.Context, random *rand.Rand, slowdown float64) bool {
	var sides [2][]checker.Result
	drift := 0.0
	run := func(side, _ int) {
		drift += 0.01 * random.NormFloat64()
		level := math.Pow(slowdown, float64(side)) * math.Exp(drift+0.05*random.NormFloat64())
		if random.IntN(20) == 0 {
			level *= 2
		}
		r := timed(100 * level)[0]
		r.Latency[0].P99NS = int64(1e6 * level * math.Exp(0.4*random.ExpFloat64()))
		r.Benchmark = &checker.Benchmark{DiskBytes: new(1e6 + random.Int64N(1000))}
		sides[side] = append(sides[side], r)
	}
	TakeTurns(ctx, []int{0, 1}, run, func(e Effort) bool { return e.Rounds < MostRounds && Timings(sides[:]...).NeedsRound(e) })
	return slices.ContainsFunc(Timings(sides[:]...), func(row Row) bool { return row.Winner() >= 0 })
}

func TestFalseAlarmsAreRareAndSlowdownsShow(t *testing.T) {
	const tries = 500
	random, alarms, shown := rand.New(rand.NewPCG(1, 1)), 0, 0
	for range tries {
		if showsADifference(t.Context(), random, 1) {
			alarms++
		}
		if showsADifference(t.Context(), random, 1.3) {
			shown++
		}
	}
	t.Logf("of %d tries, equal sides differ in %d, and a slowdown of 30%% shows in %d", tries, alarms, shown)
	if alarms > tries/50 || shown < tries-tries/50 {
		t.Error("that is off in over 2%")
	}
}

// Each round has a speed of its own, which may be half or twice the last one's. Within it, two processes differ by about 2%.
func TestPairedRoundsShowATenthOnANoisyMachine(t *testing.T) {
	const tries = 200
	random := rand.New(rand.NewPCG(1, 1))
	count := func(slowdown float64, paired bool) (shown int) {
		for range tries {
			var sides [2][]checker.Result
			for round := 0; round == 0 || round < MostRounds && Timings(sides[:]...).NeedsRound(Effort{Rounds: round}); round++ {
				level := 100 * math.Exp(0.5*random.NormFloat64())
				for side := range sides {
					r := timed(level * math.Pow(slowdown, float64(side)) * math.Exp(0.015*random.NormFloat64()))[0]
					if paired {
						r.Round = fmt.Sprint(round)
					}
					sides[side] = append(sides[side], r)
				}
			}
			slices.Reverse(sides[1]) // the order of stored runs says nothing
			if slices.ContainsFunc(Timings(sides[:]...), func(row Row) bool { return row.Winner() >= 0 }) {
				shown++
			}
		}
		return shown
	}
	if alarms, shown, unpaired := count(1, true), count(1.1, true), count(1.1, false); alarms > tries/50 || shown < tries-tries/50 || unpaired > tries/10 {
		t.Errorf("of %d tries, equal sides differ in %d, and a slowdown shows in %d, or %d without pairs", tries, alarms, shown, unpaired)
	}
}
