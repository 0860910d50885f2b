package workloads

import (
	"bytes"
	"context"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// answerer is a cluster that is only a function.
type answerer struct {
	cluster.Cluster
	answer func(cluster.Request) cluster.Reply
}

func (a answerer) Do(_ context.Context, req cluster.Request) cluster.Reply { return a.answer(req) }

// simulate runs "start WORDS" for a length of simulated time.
func simulate(t *testing.T, words string, length time.Duration, answer func(cluster.Request) cluster.Reply) (result checker.Result) {
	t.Helper()
	name, rest, _ := strings.Cut(words, " ")
	var load *Workload
	for _, offer := range Offers([]cluster.Verb{{Name: "put", Operands: cluster.KeyValue}, {Name: "get", Operands: cluster.Key}}) {
		if offer.Name == name {
			load, _ = offer.Plan(parseParams(t, offer.Params, rest), []history.Node{{Name: "n"}})
		}
	}
	var file bytes.Buffer
	synctest.Test(t, func(t *testing.T) {
		recorder, _ := history.NewRecorder(&file, history.Header{})
		defer recorder.Close()
		stop := load.Start(t.Context(), &Client{Cluster: answerer{answer: answer}, Recorder: recorder, Timeout: time.Hour}, 1)
		time.Sleep(length)
		stop()
	})
	h, err := history.Read(&file, "history")
	if err != nil {
		t.Fatal(err)
	}
	return checker.Check(t.Context(), h, checker.Options{})
}

func near(t *testing.T, what string, ns int64, want time.Duration) {
	t.Helper()
	if math.Abs(float64(ns)/float64(want)-1) > 0.02 {
		t.Errorf("%s is %s, want %s", what, time.Duration(ns), want)
	}
}

// A tenth of the gets fall due during a freeze and wait evenly from 0 to 1 s, so
// the slowest hundredth wait over 0.9 s.
func TestFrozenNodeShowsInP99(t *testing.T) {
	r := simulate(t, "register write-rate=0 read-rate=500/s workers=4", 20*time.Second, func(req cluster.Request) cluster.Reply {
		if at := time.Duration(req.Call) % (10 * time.Second); at >= 4*time.Second && at < 5*time.Second {
			time.Sleep(5*time.Second - at)
		}
		time.Sleep(time.Microsecond)
		return cluster.Reply{Outcome: history.OK}
	})
	near(t, "p99", r.Latency[0].P99NS, 900*time.Millisecond)
	near(t, "the p99 of service", r.Latency[0].Service.P99NS, time.Microsecond)
	if g := r.Generator; g.Lag.MaxNS != 0 || g.Queued < 900 || !g.Behind {
		t.Errorf("the generator: %+v", g)
	}
}

func TestBacklogAtTheStopIsCounted(t *testing.T) {
	r := simulate(t, "register write-rate=0 read-rate=100/s workers=2 warmup=1s", 3*time.Second-time.Millisecond, func(cluster.Request) cluster.Reply {
		time.Sleep(time.Minute)
		return cluster.Reply{Outcome: history.Unknown}
	})
	if l := r.Latency[0]; l.Warmup != 2 || l.Unsent != 200 || l.Count != 200 || !r.Generator.Behind {
		t.Errorf("got %+v", l)
	}
	near(t, "p50", r.Latency[0].P50NS, time.Second)
}

func TestWarmupIsLeftOut(t *testing.T) {
	r := simulate(t, "register write-rate=0 read-rate=100/s warmup=1s", 3*time.Second-time.Millisecond, func(cluster.Request) cluster.Reply {
		return cluster.Reply{Outcome: history.OK}
	})
	if l := r.Latency[0]; l.Warmup != 100 || l.OK != 200 || r.Generator.Behind {
		t.Errorf("got %+v", l)
	}
}
