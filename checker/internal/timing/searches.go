package timing

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

// maxSearchLines is how many lines of searches are looked at. A search has under a hundred for each node.
const maxSearchLines = 10_000

// RateSearch is a search for the highest rate at which a workload keeps p99 within a limit.
type RateSearch struct {
	P99LimitNS int64 `json:"p99_limit_ns"`
	// Rate is the highest that held in a trial, in operations a second, or nil if none did.
	Rate *float64 `json:"rate"`
	// AtLeast says that no higher rate failed.
	AtLeast bool `json:"at_least,omitempty"`
	// Trials are in the order in which they ran.
	Trials []RateTrial `json:"trials"`
}

// RateTrial is a workload's run at one rate.
type RateTrial struct {
	// Rate was asked for. PerSecond is that of the operations which were answered, of every kind.
	Rate      float64 `json:"rate"`
	PerSecond float64 `json:"per_second"`
	// Held says that of each kind of operation on each node, at most 1% were over the limit,
	// unanswered or unsent.
	Held bool `json:"held"`
	// Settled marks the last run, which is the one that the result's other latencies are of.
	Settled bool           `json:"settled,omitempty"`
	Latency []TrialLatency `json:"latency"`
}

// TrialLatency sums up a trial's operations of one kind on one node.
type TrialLatency struct {
	Op   string `json:"op"`
	Node string `json:"node"`
	Percentiles
}

// trialLine is a line that spans one kind of operation in a trial, and what is found in that span.
type trialLine struct {
	history.Op
	search  string
	rate    float64
	limit   int64
	settled bool

	total          latency.Distribution
	answered, slow int
	first, last    int64
}

func parseTrial(op history.Op) (l *trialLine, isTrial bool) {
	l = &trialLine{Op: op, first: math.MaxInt64}
	for _, word := range op.Args[min(1, len(op.Args)):] {
		switch name, value, _ := strings.Cut(word, "="); name + "=" {
		case history.Search:
			l.search = value
		case history.Rate:
			l.rate, _ = strconv.ParseFloat(value, 64)
		case history.P99Limit:
			l.limit, _ = strconv.ParseInt(value, 10, 64)
		}
		l.settled = l.settled || word == history.Settled
	}
	return l, l.search != "" && l.rate > 0 && !math.IsInf(l.rate, 1) && l.limit > 0 && op.Return != nil
}

func (l *trialLine) add(s *latency.Sample) {
	answered := !s.Unsent && !s.Unanswered
	if answered {
		l.answered++
	}
	if !answered || s.NS() > l.limit {
		l.slow += s.Count
	}
	l.total.Add(s.NS(), s.Count)
	l.first, l.last = min(l.first, s.Start), max(l.last, s.End)
}

// summarizeSearches takes a history's workload lines, in order of call.
func (sum *Summary) summarizeSearches(workloads []history.Op) (searches []RateSearch) {
	var lines []*trialLine
	for _, op := range workloads {
		if l, isTrial := parseTrial(op); isTrial && len(lines) < maxSearchLines {
			lines = append(lines, l)
		}
	}
	if lines == nil {
		return nil
	}
	sum.timeTrials(lines)
	var order []string
	bySearch := map[string][]*trialLine{}
	for _, l := range lines {
		if bySearch[l.search] == nil {
			order = append(order, l.search)
		}
		bySearch[l.search] = append(bySearch[l.search], l)
	}
	for _, id := range order {
		searches = append(searches, sum.summarizeSearch(bySearch[id]))
	}
	return searches
}

// timeTrials gives each line the operations of its kind, on its node, that were called in its span.
func (sum *Summary) timeTrials(lines []*trialLine) {
	left := make([][]*trialLine, len(sum.Series))
	for i, t := range sum.Series {
		for _, l := range lines {
			if l.Args[0] == t.Op && l.Node == t.Node {
				left[i] = append(left[i], l)
			}
		}
	}
	sum.suspensions.Each(sum.h, func(s *latency.Sample) {
		own := left[s.Series]
		for len(own) > 0 && *own[0].Return < s.Row.Call {
			own = own[1:]
		}
		left[s.Series] = own
		if len(own) > 0 && own[0].Call <= s.Row.Call && s.End != history.NoTime {
			own[0].add(s)
		}
	})
}

func (sum *Summary) summarizeSearch(lines []*trialLine) RateSearch {
	search := RateSearch{P99LimitNS: lines[0].limit}
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n].Call == lines[0].Call {
			n++
		}
		t := sum.summarizeTrial(lines[:n])
		if t.Held && !t.Settled && (search.Rate == nil || t.Rate > *search.Rate) {
			search.Rate = new(t.Rate)
		}
		search.Trials, lines = append(search.Trials, t), lines[n:]
	}
	search.AtLeast = search.Rate != nil && !slices.ContainsFunc(search.Trials, func(t RateTrial) bool { return t.Rate > *search.Rate })
	return search
}

func (sum *Summary) summarizeTrial(lines []*trialLine) RateTrial {
	t := RateTrial{Rate: lines[0].rate, Settled: lines[0].settled, Held: true, Latency: []TrialLatency{}}
	answered, first, last := 0, int64(math.MaxInt64), int64(0)
	for _, l := range lines {
		if p := summarize(&l.total); p != nil {
			t.Latency, t.Held = append(t.Latency, TrialLatency{l.Args[0], l.Node, *p}), t.Held && 100*l.slow <= p.Count
			answered, first, last = answered+l.answered, min(first, l.first), max(last, l.last)
		}
	}
	t.Held = t.Held && answered > 0
	if answered > 1 && sum.suspensions.Ran(first, last) > 0 {
		t.PerSecond = math.Round(float64(answered)/float64(sum.suspensions.Ran(first, last))*1e10) / 10
	}
	slices.SortFunc(t.Latency, func(a, b TrialLatency) int { return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Node, b.Node)) })
	return t
}
