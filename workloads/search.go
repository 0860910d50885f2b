package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/values"
)

const (
	// searchPrecision is how close a rate that held and one that did not must be, to end a search.
	searchPrecision = 1.1
	// maxHalvings is how far a search goes down from its first rate, and maxTrials ends it in any case.
	maxHalvings = 4
	maxTrials   = 32
	// trialKeys cuts a fast trial short, so that the checker can hold a whole search.
	trialKeys        = 400_000
	defaultTrialTime = 2 * time.Second
	// usualTrials is for a guess at how long a search takes.
	usualTrials = 12
)

var (
	p99Param   = cluster.Param{Name: "within", Help: "the limit on each verb's p99, on each node", Type: cluster.Duration, Min: 1, Max: float64(time.Hour)}
	trialParam = timeLimitParam("each", "how long to try each rate")
)

// SearchParams returns the parameters that a search takes beside its workload's.
func SearchParams() []cluster.Param { return []cluster.Param{p99Param, trialParam} }

// Search looks for the highest rate= at which a workload keeps p99 within a limit.
type Search struct {
	load *Workload
	// first is the rate that is tried first.
	first       float64
	limit, each time.Duration
}

// PlanSearch checks the parameters, by which the workload too was planned.
func PlanSearch(load *Workload, params cluster.Params) (*Search, error) {
	s := &Search{load, params.Float("rate", defaultRate), params.Duration(p99Param.Name, 0), params.Duration(trialParam.Name, defaultTrialTime)}
	switch {
	case s.limit == 0:
		return nil, errors.New("give the limit, as in within=5ms")
	case slices.ContainsFunc(load.streams, stream.closedLoop):
		return nil, errors.New("a rate of max has nothing to search for; rate= is the first rate to try")
	case load.polls != nil || !slices.ContainsFunc(load.streams, func(s stream) bool { return s.share > 0 }):
		return nil, errors.New("a search varies the rate= of readers and writers, and here that sets neither's rate")
	case slices.ContainsFunc(load.streams, func(s stream) bool { return s.length() < maxOperations }):
		return nil, errors.New("this workload ends once it has written each key, so it cannot be tried at several rates")
	}
	return s, nil
}

// Length is a guess at how long the search takes.
func (s *Search) Length() time.Duration { return s.load.warmup + usualTrials*s.each }

// Run tries rates, and tells progress of each. Their operations are marked as a warm-up. It ends
// with a run that does count, at the highest rate that held or else at the lowest that was tried.
func (s *Search) Run(ctx context.Context, c *Client, seed uint64, progress func(string)) {
	id, runs := strconv.Itoa(c.NewID()), 0
	runAt := func(rate float64, length time.Duration, word string) (held bool) {
		runs++
		return s.runAt(ctx, c, values.Mix(seed+uint64(runs)), rate, length, []string{history.Search + id, word})
	}
	if s.load.warmup > 0 {
		runAt(s.first, s.load.warmup, "")
	}
	rate := bisect(s.first, func(rate float64) (held, more bool) {
		progress(fmt.Sprintf("trying %.0f/s", rate))
		return runAt(rate, s.trialTime(rate), history.Trial), ctx.Err() == nil
	})
	if ctx.Err() == nil {
		progress(fmt.Sprintf("measuring at %.0f/s", rate))
		runAt(rate, s.trialTime(rate), history.Settled)
	}
}

// bisect doubles or halves the rate until one holds and another does not, and then closes in. A
// rate that fails is tried once more, since one hiccup of the machine would end the search too low.
func bisect(rate float64, try func(rate float64) (held, more bool)) float64 {
	holds, fails, lowest, again := 0.0, math.Inf(1), rate/(1<<maxHalvings), true
	for range maxTrials {
		held, more := try(rate)
		switch {
		case held:
			holds = rate
		case again && more:
			again = false
			continue
		default:
			fails = rate
		}
		next := math.Sqrt(holds * fails)
		if holds == 0 {
			next = rate / 2
		} else if math.IsInf(fails, 1) {
			next = min(2*rate, maxRate)
		}
		if !more || fails <= holds*searchPrecision || next == rate || next < lowest {
			break
		}
		rate, again = threeDigits(next), true
	}
	return cmp.Or(holds, rate)
}

func threeDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return rounded
}

func (s *Search) trialTime(rate float64) time.Duration {
	var keysPerSecond float64
	for _, st := range s.load.streams {
		keysPerSecond += cmp.Or(st.share*rate, st.rate) / float64(st.of) * float64(max(1, st.width))
	}
	return time.Duration(min(s.each.Seconds(), trialKeys/keysPerSecond) * float64(time.Second))
}

// runAt runs the workload at a rate, and reports whether p99 was within the limit. Unless the
// last of words is empty, it writes a line with them for each verb on each node.
func (s *Search) runAt(ctx context.Context, c *Client, seed uint64, rate float64, length time.Duration, words []string) (held bool) {
	w, word := *s.load, words[len(words)-1]
	w.streams, w.warmup = slices.Clone(w.streams), 0
	if word != history.Settled {
		w.warmup = endless
	}
	if _, embedded := c.Cluster.(hoster); embedded && w.placement == byNodeIfBenchmark { // at low rates too, so that the curve is of one thing
		w.placement = byNode
	}
	tally := trialTally{limit: int64(s.limit), series: map[series]*seriesTally{}}
	for i := range w.streams {
		st := &w.streams[i]
		st.rate, st.call.tally = cmp.Or(st.share*rate, st.rate), &tally
		for call := &st.call; call != nil; call = call.readFirst {
			tally.series[series{history.Kind(call.Verb.Name), st.call.Node}] = &seriesTally{}
		}
	}
	began := c.Recorder.Now()
	stop := w.Start(ctx, c, seed)
	interrupted := c.Recorder.Sleep(ctx, length) != nil
	stop()
	if interrupted || word == "" {
		return false
	}
	words = append(words, history.Rate+strconv.FormatFloat(rate, 'f', -1, 64), history.P99Limit+strconv.FormatInt(tally.limit, 10))
	ended, held := c.Recorder.Now(), true
	for of, t := range tally.series {
		held = held && 100*t.slow.Load() <= t.all.Load()
		line := history.Op{Node: of.node, Kind: history.Workload, Outcome: history.OK, Args: append([]string{string(of.kind)}, words...)}
		c.Recorder.Span(line, began, ended)
	}
	return held
}

// endless is a warm-up that no workload outlasts.
const endless = time.Duration(1 << 61)

type series struct {
	kind history.Kind
	node string
}

// trialTally counts a trial's operations, and those that were too slow, failed or were never
// sent. It only steers the search: the result's figures come from the history. A nil one does nothing.
type trialTally struct {
	limit  int64
	series map[series]*seriesTally
}

type seriesTally struct{ all, slow atomic.Int64 }

func (t *trialTally) add(op *history.Op) {
	if t == nil {
		return
	}
	start := op.Call
	if op.Due != nil {
		start = min(start, *op.Due)
	}
	answered := op.Outcome == history.OK || op.Kind == history.CAS && op.Outcome == history.Fail
	t.count(series{op.Kind, op.Node}, 1, !answered || *op.Return-start > t.limit)
}

func (t *trialTally) count(of series, n int, slow bool) {
	if t == nil || t.series[of] == nil { // a system may give an operation another kind
		return
	}
	t.series[of].all.Add(int64(n))
	if slow {
		t.series[of].slow.Add(int64(n))
	}
}
