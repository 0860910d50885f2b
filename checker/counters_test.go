package checker

import (
	"strings"
	"testing"
)

func TestCounters(t *testing.T) {
	head := `{"format":1,"nodes":[{"name":"a","role":"server"},{"name":"b","role":"server"},{"name":"p","role":"pd"}]}` + "\n"
	steps := `a counters counters:{"frames":9}; a counters counters:{"frames":2,"refusals":0}; b counters counters:{"frames":3}`
	for rules, want := range map[string]string{
		"{nodes: server, name: frames, min: 2, max: 3}":         "held",
		"{nodes: server, name: frames, max: 2}":                 "wrong-count@b",
		"{nodes: server, name: frames, min: 3}":                 "wrong-count@a",
		"[{Nodes: [A], Name: Frames, max: 2}]":                  "held",
		"{name: [frames, refusals], max: 3}":                    "held",
		"{name: [frames, refusals], min: 1}":                    "wrong-count@a",
		"{nodes: server, name: refusals, max: 0}":               "inconclusive",
		"{nodes: [a, pd], name: frames, max: 3}":                "inconclusive",
		"{nodes: [a, x], name: frames, max: 3}":                 "inconclusive",
		"[{name: frames, max: 3}, {name: misspelling, max: 0}]": "inconclusive",
	} {
		r := Check(t.Context(), mustRead(t, head+script(steps)), Options{Checks: mustParse(t, "counters="+rules)})
		if got := summary(r); got != want {
			t.Errorf("%s: got %s, want %s: %v %v", rules, got, want, r.Findings, r.Reasons)
		}
	}
}

func TestBadCounterRules(t *testing.T) {
	for rules, want := range map[string]string{
		"":                          "expected a list",
		"true":                      "expected a list",
		"{name: a}":                 `needs "name:", and "min:" or "max:"`,
		"{max: 1}":                  `needs "name:"`,
		"{name: a, max: many}":      `max: "many" is not a whole number`,
		"{name: a, min: 2, max: 1}": "more than max",
		"{names: a, max: 1}":        `did you mean "name"`,
		"{nodes: [], name: a}":      "the list is empty",
		strings.Repeat("[", 9000):   "more than 500",
	} {
		if _, err := ParseChecks([]string{"counters=" + rules}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", rules, err, want)
		}
	}
}
