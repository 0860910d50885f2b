package checker

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParseChecks(t *testing.T) {
	// Node a fails for 2 s, and node b takes 1.5 s to answer.
	const steps = "a get k !fail @0-2000000000; b get k - @0-1500000000"
	for list, want := range map[string]string{
		"Lost-Reads":                     "[lost-reads]",
		"staleness=12S|staleness=\"1m\"": "[staleness 1m0s]",
		"staleness=0":                    "[staleness 0s]",
		"staleness=Catch-Up\n":           "[staleness catch-up]",
		"atomic|atomic=FALSE":            "[]",
		"availability":                   "[availability a:0s:1 b:0s:1]",
		"availability=3s":                "[availability a:3s:1 b:3s:0]",
		"availability=[{Nodes: [b], max: 0, HANG: 2s}]":   "[availability b:0s:0]",
		"availability=- nodes: b\n  max: 2s\n- hang: 5ns": "[availability a:0s:1 b:2s:0 b:0s:1]",
	} {
		r, got := judge(t, steps, strings.Split(list, "|")...), []string{}
		for _, c := range r.Checks {
			if !c.Always {
				got = append(got, strings.TrimSpace(c.Name+" "+c.Value))
			}
		}
		for _, a := range r.Availability {
			got = append(got, fmt.Sprintf("%s:%s:%d", a.Node, time.Duration(a.MaxNS), a.Outages))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q: got %s, want %s", list, got, want)
		}
	}
	if nodes := mustParse(t, "availability=[{nodes: [b, a]}, {nodes: a}]").Nodes(); !slices.Equal(nodes, []string{"a", "b"}) {
		t.Errorf("nodes %q", nodes)
	}
}

func TestBadChecks(t *testing.T) {
	for entry, want := range map[string]string{
		"stalenes=1s":                               `did you mean "staleness"`,
		"staleness=12":                              `"12" is not a duration`,
		"staleness=-1s":                             "not a duration",
		"crash=false":                               "unknown check",
		"availability={max: 1s, MAX: 1h}":           "max is given twice",
		"latency={p99: 1s, P99: 1h}":                "p99 is given twice",
		"counters={name: a, Name: b, max: 0}":       "name is given twice",
		"atomic=maybe":                              "not true or false",
		"availability=[]":                           "expected a list",
		"availability=[{node: a}]":                  `did you mean "nodes"`,
		"availability={max: soon}":                  `max: "soon" is not a duration`,
		"availability={nodes: []}":                  "the list is empty",
		"availability=" + strings.Repeat("[", 9000): "more than 500",
	} {
		if _, err := ParseChecks([]string{entry}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", entry, err, want)
		}
	}
}

func TestACopyOfChecksIsIndependent(t *testing.T) {
	original := mustParse(t, "atomic", "availability={nodes: a}")
	for name, value := range map[string]string{"atomic": "false", "monotonic": "", "availability": "{nodes: b}"} {
		changed := original
		if err := changed.Set(name, value); err != nil || reflect.DeepEqual(changed, original) {
			t.Errorf("setting %s left the two alike: %v", name, err)
		}
	}
	if want := mustParse(t, "atomic", "availability={nodes: a}"); !reflect.DeepEqual(original, want) {
		t.Errorf("the original became %v", original)
	}
}

func TestEveryCheckIsFullyDeclared(t *testing.T) {
	for _, c := range mustParse(t, everyCheck...).enabled() {
		runs := c.judge != nil || c.byKey != nil
		if c.help == "" || len(c.finds) == 0 && c.name != auditCheck.name && c.name != listsCheck.name || !c.always && (c.nothingToJudge == "" || !runs) {
			t.Errorf("%s needs help, finds, nothingToJudge, and judge or byKey", c.name)
		}
	}
	if kinds := FindingKinds(); len(Headlines()) != len(kinds) {
		t.Errorf("a kind of finding is declared twice: %v", kinds)
	}
}

func FuzzSet(f *testing.F) {
	f.Add("availability", "[{nodes: [a], max: 1s}]")
	f.Add("staleness", "12s")
	f.Fuzz(func(t *testing.T, name, value string) {
		var c Checks
		if c.Set(name, value) != nil && len(c.values) != 0 {
			t.Fatal("a refused value took effect")
		}
	})
}
