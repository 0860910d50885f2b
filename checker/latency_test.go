package checker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/history"
)

// everyCheck turns them all on; latency has no meaning without a limit.
var everyCheck = func() (list []string) {
	values := map[string]string{"latency": "{p50: 1s}", "leaderless": "1s", "counters": "{name: frames, max: 0}"}
	for _, info := range List() {
		if !info.Always {
			list = append(list, info.Name+"="+values[info.Name])
		}
	}
	return list
}()

// pacedGets is n gets on a, 1 ms apart; get i takes i µs.
func pacedGets(n int) string {
	steps := make([]string, n)
	for i := range steps {
		at := (i + 1) * 1_000_000
		steps[i] = fmt.Sprintf("a get k - due:%d @%d-%d", at, at, at+(i+1)*1000)
	}
	return strings.Join(steps, ";")
}

func TestLatencyLimits(t *testing.T) {
	for _, c := range []struct {
		gets         int
		limits, want string
	}{
		{200, "{p99: 198us}", "held"},
		{200, "{p99: 197us}", "too-slow@a"},
		{200, "[{op: get, nodes: [A], P50: 100us, max: 200us}]", "held"},
		{200, "[{p50: 1s}, {max: 199us}]", "too-slow@a"},
		{200, "{p99.9: 1s}", "inconclusive"},
		{99, "{p99: 1s}", "inconclusive"},
		{200, "[{p50: 1s}, {op: gte, p50: 1s}]", "inconclusive"},
		{200, "{nodes: [a, b], p50: 1s}", "inconclusive"},
	} {
		if r := judge(t, pacedGets(c.gets), "latency="+c.limits); summary(r) != c.want {
			t.Errorf("%d gets under %s: %s, want %s", c.gets, c.limits, summary(r), c.want)
		}
	}
	f := judge(t, pacedGets(200), "latency={p90: 100us}").Findings[0]
	if fmt.Sprint(f.Count, f.Ops) != "100 [180 200]" {
		t.Errorf("%d offenders, with witness %v: %s", f.Count, f.Ops, f.Message)
	}
	for _, bad := range []string{"true", "[]", "{op: get}", "{p98: 1s}", "{p99: fast}", "{p99: -1s}", "{p99: 1s, op: []}"} {
		if _, err := ParseChecks([]string{"latency=" + bad}); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestLatencyCountsEveryOutcome(t *testing.T) {
	l := judge(t, `a get k - @0-10 inside:4; a get k !refused due:5 @20-30; a get k !fail @40-50; a get k !unknown @60-900;`+
		`a get k - warmup:true @70-9999; a get k @80-; a unsent args:["get","2"] due:0 @2000-2000 !fail`).Latency[0]
	got := fmt.Sprint(l.Count, l.OK, l.Refused, l.Failed, l.Unknown, l.Unsent, l.Warmup, l.Unfinished, l.P50NS, l.MaxNS,
		l.Service.Count, l.Service.P50NS, l.Inside.MaxNS, l.Trip.MaxNS, l.TooFew)
	if want := "6 1 1 1 1 2 1 1 2000 9994 4 9939 4 6 [p50 p90 p99 p99.9]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLatencyAroundFaults(t *testing.T) {
	r := judge(t, pacedGets(100)+`; a kill fault:true @20500000-20600000; a restart fault:true undoes:101 opens:true @30500000-30600000;`+
		`a open opens:true @30700000-40500000; a remove fault:true @90500000-90600000`)
	var got []string
	for _, f := range r.FaultLatency {
		got = append(got, fmt.Sprint(f.Fault, f.Before.Count, f.During.Count, f.During.MaxNS, f.After != nil && f.After.Count == 50))
	}
	if want := "[101 20 20 40000 true 104 50 10 100000 false]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGeneratorTellsItsOwnDelayFromQueueing(t *testing.T) {
	const slow = "a get k - client:1 due:0 @0-50000000;"
	for steps, want := range map[string]string{
		slow + "a get k - client:2 due:1000 @2000-3000":         "1000 0 false",
		slow + "a get k - client:1 due:1000 @50000007-50000009": "7 1 true",
		slow + "a get k - client:2 due:1000 @50001000-50002000": "50000000 0 true",
	} {
		r := judge(t, steps)
		if g := r.Generator; fmt.Sprint(g.Lag.MaxNS, g.Queued, g.Behind) != want || g.Behind != (len(r.Warnings) > 0) {
			t.Errorf("%s: got %+v and %q, want %s", steps, g, r.Warnings, want)
		}
	}
}

func TestFailingNeverMakesAPercentileBetter(t *testing.T) {
	// Each millisecond has a call, which takes 800 µs or fails in 1. Those from 20 ms on fail.
	calls := func(verb string, failUntil int) string {
		steps := make([]string, 100)
		for i := range steps {
			steps[i] = fmt.Sprintf("a %s @%d-%d", verb, i*1e6, i*1e6+800e3)
			if i >= 20 && i < failUntil {
				steps[i] = fmt.Sprintf("a %s !fail @%d-%d", verb, i*1e6, i*1e6+1e3)
			}
		}
		return strings.Join(steps, ";")
	}
	for failUntil, want := range map[int]Percentiles{
		20:  {P50NS: 800e3, MaxNS: 800e3},
		90:  {P50NS: 20_800e3, MaxNS: 70_800e3, Unanswered: 70},
		100: {P50NS: 29e6, MaxNS: 79e6, Unanswered: 80},
	} {
		r := judge(t, calls("get k -", failUntil), "latency={p50: 1ms}")
		l := r.Latency[0]
		if l.P50NS != want.P50NS || l.MaxNS != want.MaxNS || l.Unanswered != want.Unanswered || (r.Verdict == Violated) != (want.Unanswered > 0) {
			t.Errorf("failing until %d ms: %s, with %+v", failUntil, summary(r), l.Percentiles)
		}
	}
}

func TestCostsLeaveOutWhatCameBeforeTheLoad(t *testing.T) {
	var lines strings.Builder
	for i := range 1000 {
		for j, op := range []string{`"get","key":"k","value":null`, `"catch-up"`} {
			fmt.Fprintf(&lines, `{"id":%d,"client":1,"node":"a","op":%s,"call":%d,"return":%[3]d,"outcome":"ok"}`+"\n", 2*i+j+1, op, int64(1e9+i*1e6))
		}
	}
	h, err := history.Read(strings.NewReader(lines.String()), "history")
	if err != nil {
		t.Fatal(err)
	}
	samples := []history.Sample{
		{At: 0, Node: "a", RSSBytes: 900}, {At: 1.1e9, Node: "a", CPUNS: 5e9, RSSBytes: 7}, {At: 1.9e9, Node: "a", CPUNS: 5.08e9, RSSBytes: 5},
		{At: 1.1e9, Node: "restarted", PID: 1}, {At: 1.9e9, Node: "restarted", PID: 2},
	}
	if got := fmt.Sprint(Costs(h, samples)); got != "[{a 100000 7}]" {
		t.Errorf("got %s", got)
	}
}

func TestAFaultOnSeveralNodesHasOneBeforeAndAfter(t *testing.T) {
	const faults = "a kill fault:true @50000000-50100000; b kill fault:true @52000000-52100000; " +
		"a restart fault:true undoes:1 @100000000-100100000; b restart fault:true undoes:2 @120000000-120100000; "
	phases := judge(t, faults+pacedGets(200), "latency={p50: 1s}").FaultLatency
	if len(phases) != 1 || fmt.Sprint(phases[0].Before.Count, phases[0].During.Count, phases[0].After.Count) != "49 71 80" {
		t.Errorf("got %+v", phases)
	}
}
