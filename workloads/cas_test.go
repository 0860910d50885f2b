package workloads

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

var (
	getVerb = cluster.Verb{Name: "get", Operands: cluster.Key}
	putVerb = cluster.Verb{Name: "put", Operands: cluster.KeyValue}
	casVerb = cluster.Verb{Name: "cas", Operands: cluster.KeyValue}
)

// registers is a cluster with one copy of each key, 5 ms away.
type registers struct {
	cluster.Cluster
	ignoresFrom bool

	mu     sync.Mutex
	values map[string]*string
}

func (r *registers) Do(_ context.Context, req cluster.Request) cluster.Reply {
	time.Sleep(5 * time.Millisecond)
	defer time.Sleep(time.Millisecond)
	r.mu.Lock()
	defer r.mu.Unlock()
	held, absent := r.values[req.Key], new("absent")
	switch {
	case req.Kind == history.Get:
		return cluster.Reply{Outcome: history.OK, Value: held}
	case req.Kind == history.CAS && !r.ignoresFrom && *cmp.Or(held, absent) != *cmp.Or(req.From, absent):
		return cluster.Reply{Outcome: history.Fail, Error: "the key holds another value"}
	}
	r.values[req.Key] = req.Value
	return cluster.Reply{Outcome: history.OK}
}

// judge records a scenario's run, and checks that it is linearizable.
func (r *registers) judge(t *testing.T, steps func(*Client)) checker.Result {
	t.Helper()
	r.values = map[string]*string{}
	var file bytes.Buffer
	synctest.Test(t, func(*testing.T) {
		recorder, _ := history.NewRecorder(&file, history.Header{Scenario: "cas"})
		defer recorder.Close()
		steps(&Client{Cluster: r, Recorder: recorder, Timeout: time.Hour, Watch: func() func() bool { return func() bool { return false } }})
		recorder.Mark(history.Op{Kind: history.End, Outcome: history.OK})
	})
	h, err := history.Read(&file, "history")
	if err != nil {
		t.Fatal(err)
	}
	checks, _ := checker.ParseChecks([]string{"linearizable"})
	return checker.Check(t.Context(), h, checker.Options{Checks: checks})
}

func parseParams(t *testing.T, allowed []cluster.Param, words string) (params cluster.Params) {
	t.Helper()
	for word := range strings.FieldsSeq(words) {
		name, text, _ := strings.Cut(word, "=")
		value, err := allowed[slices.IndexFunc(allowed, func(p cluster.Param) bool { return p.Name == name })].Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		params = append(params, value)
	}
	return params
}

func TestCASWorkload(t *testing.T) {
	offers := Offers([]cluster.Verb{getVerb, casVerb})
	if len(offers) != 1 || slices.ContainsFunc(Offers([]cluster.Verb{getVerb, putVerb}), func(o Offer) bool { return o.Name == "cas" }) {
		t.Fatalf("cas must be offered to just the systems that have the verb: %v", offers)
	}
	for _, words := range []string{"rate=800/s", "rate=800/s value-size=100 read-rate=0"} {
		load, err := offers[0].Plan(parseParams(t, offers[0].Params, words), []history.Node{{Name: "n"}})
		if err != nil {
			t.Fatal(err)
		}
		run := func(c *Client) {
			defer load.Start(context.Background(), c, 1)()
			time.Sleep(time.Second / 2)
		}
		sound := new(registers).judge(t, run)
		if swaps := sound.Latency[0]; sound.Verdict != checker.Held || len(sound.Warnings) > 0 || swaps.OK < 50 || swaps.Failed < 20 {
			t.Errorf("%s: %s %q %q, with %d won and %d lost", words, sound.Verdict, sound.Reasons, sound.Warnings, swaps.OK, swaps.Failed)
		}
		flawed := (&registers{ignoresFrom: true}).judge(t, run)
		if len(flawed.Findings) != 1 || flawed.Findings[0].Kind != "not-linearizable" {
			t.Errorf("%s, ignoring from: %s %+v", words, flawed.Verdict, flawed.Findings)
		}
	}
}

func TestCASStep(t *testing.T) {
	step := func(c *Client, v cluster.Verb, words string) history.Op {
		return c.Step(context.Background(), 0, Call{Verb: v, Node: "n", Args: []string{"k"}, Params: parseParams(t, StepParams(v), words)})
	}
	for _, c := range []struct {
		ignoresFrom bool
		raced, want string
	}{{false, "", ""}, {true, "", "not-linearizable"}, {false, "expect=ok", "wrong-outcome"}} {
		result := (&registers{ignoresFrom: c.ignoresFrom}).judge(t, func(client *Client) {
			first, put, second := step(client, casVerb, ""), step(client, putVerb, "value-size=50"), step(client, casVerb, "")
			if first.From != nil || *second.From != *put.Value || first.Outcome != history.OK || second.Outcome != history.OK {
				t.Errorf("each cas must succeed from the last acknowledged value: %+v, %+v", first, second)
			}
			var race sync.WaitGroup
			for range 2 {
				race.Go(func() { step(client, casVerb, c.raced) })
			}
			race.Wait()
		})
		var kinds string
		for _, f := range result.Findings {
			kinds += f.Kind
		}
		if kinds != c.want || result.Verdict == checker.Inconclusive {
			t.Errorf("%+v: %s %q %q", c, result.Verdict, kinds, result.Reasons)
		}
	}
}
