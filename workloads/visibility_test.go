package workloads_test

import (
	"context"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workloads"
)

// lagging is a register that each node shows late by its own lag.
type lagging struct {
	cluster.Cluster
	lag map[string]time.Duration

	mu     sync.Mutex
	values []*string
	times  []time.Time
	done   []history.Op
}

func (l *lagging) Do(_ context.Context, req cluster.Request) cluster.Reply {
	l.mu.Lock()
	defer l.mu.Unlock()
	reply := cluster.Reply{Outcome: history.OK}
	if req.Value != nil {
		l.values, l.times = append(l.values, req.Value), append(l.times, time.Now())
	}
	for i, at := range l.times {
		if time.Since(at) >= l.lag[req.Node] {
			reply.Value = l.values[i]
		}
	}
	return reply
}

// load runs a workload on nodes a, b and c while during does.
func (l *lagging) load(t *testing.T, name string, given map[string]string, during func(fault func(history.Kind))) {
	verbs := []cluster.Verb{
		{Name: "put", Operands: cluster.KeyValue}, {Name: "create", Operands: cluster.KeyValue}, {Name: "append", Operands: cluster.KeyValue},
		{Name: "get", Operands: cluster.Key}, {Name: "scan", Operands: cluster.Prefix},
	}
	offers := workloads.Offers(verbs)
	offer := offers[slices.IndexFunc(offers, func(o workloads.Offer) bool { return o.Name == name })]
	var params cluster.Params
	for _, p := range offer.Params {
		if text, ok := given[p.Name]; ok {
			value, _ := p.Parse(text)
			params = append(params, value)
		}
	}
	w, err := offer.Plan(params, []history.Node{{Name: "a"}, {Name: "b"}, {Name: "c"}})
	if err != nil || len(params) != len(given) {
		t.Fatal(err, params)
	}
	recorder, _ := history.NewRecorder(io.Discard, history.Header{})
	defer recorder.Close()
	recorder.Tap = func(op history.Op) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if op.Return != nil {
			l.done = append(l.done, op)
		}
	}
	var tell func(history.Op)
	client := &workloads.Client{Cluster: l, Recorder: recorder, Timeout: time.Minute, OnFault: func(f func(history.Op)) func() { tell = f; return func() {} }}
	defer w.Start(t.Context(), client, 1)()
	during(func(kind history.Kind) { tell(history.Op{Kind: kind, Return: new(recorder.Now())}) })
}

func TestVisibilityMeasuresEachReadersLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &lagging{lag: map[string]time.Duration{"b": 100 * time.Millisecond, "c": time.Hour}}
		l.load(t, "visibility", map[string]string{"rate": "1/s", "within": "3s"}, func(fault func(history.Kind)) {
			time.Sleep(2030 * time.Millisecond)
			fault("unstall")
			time.Sleep(time.Second / 2)
		})
		type series struct {
			kind    history.Kind
			node    string
			outcome history.Outcome
		}
		type expected struct {
			count int
			took  time.Duration
		}
		want := map[series]*expected{
			{"visible", "b", history.OK}:               {3, 100 * time.Millisecond},
			{"visible", "c", history.Fail}:             {3, 3 * time.Second},
			{"fresh-after-unstall", "b", history.OK}:   {1, 70 * time.Millisecond},
			{"fresh-after-unstall", "c", history.Fail}: {1, 3 * time.Second},
		}
		for _, op := range l.done {
			if op.Kind == history.Get || op.Kind == history.Put {
				continue
			}
			e, took := want[series{op.Kind, op.Node, op.Outcome}], time.Duration(*op.Return-op.Call)
			if e == nil || took < e.took || took > e.took*11/10 {
				t.Fatalf("%s on %s: %s after %s", op.Kind, op.Node, op.Outcome, took)
			}
			e.count--
		}
		for s, e := range want {
			if e.count != 0 {
				t.Errorf("%v: %d too few", s, e.count)
			}
		}
	})
}

func TestRacersWriteEachKeyAtTheSameMoment(t *testing.T) {
	for name, kind := range map[string]history.Kind{"create-race": history.Create, "put-race": history.Put, "append": history.Append} {
		synctest.Test(t, func(t *testing.T) {
			l := &lagging{}
			l.load(t, name, map[string]string{"keys": "4", "clients": "2", "write-rate": "1/s", "read-rate": "0"}, func(func(history.Kind)) {
				time.Sleep(3500 * time.Millisecond)
			})
			calls := map[string][]int64{}
			for _, op := range l.done {
				if op.Kind == kind {
					calls[op.Key] = append(calls[op.Key], op.Call)
				}
			}
			for key, times := range calls {
				if len(calls) != 4 || len(times) != 6 || slices.Min(times) != slices.Max(times) {
					t.Errorf("%s wrote %s, one of %d keys, at %v", name, key, len(calls), times)
				}
			}
			if len(calls) == 0 {
				t.Errorf("%s wrote nothing", name)
			}
		})
	}
}
