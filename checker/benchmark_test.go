package checker

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/history"
)

// judgeLoaded checks lines that follow a load of k0=100 to k29=129.
func judgeLoaded(t *testing.T, outcome string, lines ...string) Result {
	t.Helper()
	text := `{"format":2}` + "\n" + `{"id":1,"op":"load-keys","args":["30","100","k"],"call":10,"return":20,"outcome":"` + outcome + `"}` + "\n"
	for i, line := range lines {
		text += fmt.Sprintf(`{%s,"client":1,"call":%d,"return":%d,"outcome":"ok"}`+"\n", line, 100+10*i, 105+10*i)
	}
	h, err := history.Read(strings.NewReader(text), "history")
	if err != nil {
		t.Fatal(err)
	}
	checks, err := ParseChecks([]string{"staleness=0s"})
	if err != nil {
		t.Fatal(err)
	}
	return Check(t.Context(), h, Options{Checks: checks})
}

// A history is inconclusive here if it is legal, but no read had to return anything.
func TestLoadedKeysAreJudged(t *testing.T) {
	const scan = `"op":"scan","lower":"k2","limit":3,"order":"ascending",`
	for _, c := range []struct {
		name, outcome string
		lines         []string
		want          Verdict
	}{
		{"the loaded value", "ok", []string{`"op":"get","key":"k7","value":"107"`}, Held},
		{"another key's value", "ok", []string{`"op":"get","key":"k7","value":"108"`}, Violated},
		{"a lost key", "ok", []string{`"op":"get","key":"k7","value":null`}, Violated},
		{"a key past the load", "ok", []string{`"op":"get","key":"k30","value":null`}, Inconclusive},
		{"a load that was cut short", "unknown", []string{`"op":"get","key":"k7","value":null`, `"op":"get","key":"k8","value":"108"`}, Inconclusive},
		{"a load that failed", "fail", []string{`"op":"get","key":"k8","value":"108"`}, Violated},
		{"a revoked load", "ok", []string{`"op":"open","opens":true,"revokes":[1]`, `"op":"get","key":"k7","value":null`}, Inconclusive},
		{"an overwritten value", "ok", []string{`"op":"put","key":"k7","value":"1"`, `"op":"get","key":"k7","value":"107"`}, Violated},
		{"a full scan", "ok", []string{scan + `"items":{"k2":"102","k20":"120","k21":"121"}`}, Held},
		{"a scan that skips a key which nothing names", "ok", []string{scan + `"items":{"k2":"102","k20":"120","k22":"122"}`}, Violated},
		{"an empty scan", "ok", []string{`"op":"scan","prefix":"k","items":{}`}, Violated},
	} {
		if r := judgeLoaded(t, c.outcome, c.lines...); r.Verdict != c.want {
			t.Errorf("%s is %s, want %s: %v %v", c.name, r.Verdict, c.want, r.Findings, r.Reasons)
		}
	}
}

func TestBenchmarkFiguresAndCaveats(t *testing.T) {
	const hit, miss = `"op":"get","key":"k7","value":"107"`, `"op":"get","key":"x","value":null`
	kinds := func(b *Benchmark) (list []string) {
		for _, c := range b.Caveats {
			list = append(list, c.Kind)
		}
		return list
	}
	b := judgeLoaded(t, "ok", hit, hit, hit, miss, `"op":"counters","counters":{"flushes":1,"disk_bytes":7,"stall_ns":5,`+
		`"bytes_received":10,"bytes_stored":25,"cache_hits":1,"cache_misses":4}`).Benchmark
	if *b.HitRate != 0.75 || *b.DiskBytes != 7 || *b.WriteAmplification != 2.5 || *b.CacheHitRate != 0.2 || *b.StallNS != 5 || kinds(b) != nil {
		t.Errorf("got %+v", b)
	}
	b = judgeLoaded(t, "ok", hit, miss, miss, `"op":"counters","counters":{"flushes":0}`,
		`"op":"workload","args":["get","closed-loop","stopped-at=3","outside=why"]`, `"op":"workload"`).Benchmark
	if want := []string{"mostly-missed", "never-flushed", "closed-loop", "stopped-at-limit", "not-inside"}; !slices.Equal(kinds(b), want) || b.DiskBytes != nil {
		t.Errorf("got %+v", b)
	}
}
