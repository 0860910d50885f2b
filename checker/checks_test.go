package checker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParseChecks(t *testing.T) {
	for list, want := range map[string]string{
		"Lost-Reads":                                      "{2 0s []}",
		"staleness=12S|staleness=\"1m\"":                  "{1 1m0s []}",
		"staleness=0":                                     "{1 0s []}",
		"staleness=Catch-Up\n":                            "{1 catch-up []}",
		"atomic|atomic=FALSE":                             "{0 0s []}",
		"availability":                                    "{128 0s [{[] 0 1000000000}]}",
		"availability=[{Nodes: [a, b], max: 0}]":          "{128 0s [{[a b] 0 1000000000}]}",
		"availability=- nodes: a\n  max: 2s\n- hang: 5ns": "{128 0s [{[a] 2000000000 2000000000} {[] 0 5}]}",
	} {
		c, err := ParseChecks(strings.Split(list, "|"))
		if got := fmt.Sprintf("{%d %s %v}", c.on, c.staleness, c.uptime); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", list, got, err, want)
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

func FuzzSet(f *testing.F) {
	f.Add("availability", "[{nodes: [a], max: 1s}]")
	f.Add("staleness", "12s")
	f.Fuzz(func(t *testing.T, name, value string) {
		var c Checks
		if c.Set(name, value) != nil && c.on != 0 {
			t.Fatal("a refused value took effect")
		}
	})
}
