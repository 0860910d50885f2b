package checker

import (
	"fmt"
	"strings"
	"testing"
)

// leaderLines turns "SECONDS GROUP [NODE]; ..." into a history.
func leaderLines(changes string) string {
	text := `{"format":2,"nodes":[{"name":"p","role":"pd"},{"name":"q","role":"pd"},{"name":"s","role":"store"}]}` + "\n" +
		`{"node":"p","op":"put","key":"k","value":"1","call":0,"return":1,"outcome":"ok"}` + "\n"
	for change := range strings.SplitSeq(changes, ";") {
		if words := strings.Fields(change); len(words) > 0 {
			text += fmt.Sprintf(`{"op":"leader-change","call":%[1]s000000000,"return":%[1]s000000000,"args":[%q],"node":%q,"outcome":"ok"}`+"\n",
				words[0], words[1], strings.Join(words[2:], ""))
		}
	}
	return text
}

func TestLeaderless(t *testing.T) {
	const two = "1 pd p; 1 part s; 2 pd; 3 part; 4 pd q; 9 part s"
	for _, c := range []struct{ rules, changes, want string }{
		{"3s", "1 pd p", "held"},
		{"3s", "1 pd p; 2 pd; 5 pd q", "held"},
		{"3s", "1 pd p; 2 pd; 6 pd q", "no-leader@p"},
		{"3s", "1 pd p; 2 pd; 4 pd; 6 pd q", "no-leader@p"},
		{"3s", "1 pd p; 2 pd; 4 pd q; 5 pd; 8 pd p", "held"},
		{"0s", "1 pd p; 2 pd q", "held"},
		{"3s", "1 pd p; 2 pd; 6 pd", "no-leader@p"},
		{"3s", "1 pd p; 2 pd; 4 pd", "inconclusive"},
		{"3s", "1 pd; 6 pd q", "no-leader@q"},
		{"3s", "", "inconclusive"},
		{"3s", two, "no-leader@s"},
		{"{nodes: PD, max: 3s}", two, "held"},
		{"[{nodes: [q], max: 1s}, {nodes: [store], max: 6s}]", two, "no-leader@p"},
		{"[{max: 9s}, {nodes: [store], max: 9s}]", "1 pd p", "inconclusive"},
	} {
		r := Check(t.Context(), mustRead(t, leaderLines(c.changes)), Options{Checks: mustParse(t, "leaderless="+c.rules)})
		if got := summary(r); got != c.want {
			t.Errorf("%s on %s: got %s, want %s: %v %v", c.rules, c.changes, got, c.want, r.Findings, r.Reasons)
		}
	}
}

func TestLeaderlessLeavesOutSuspensions(t *testing.T) {
	text := leaderLines("1 pd p; 2 pd; 9 pd q") + `{"op":"suspended","call":3000000000,"return":8000000000,"outcome":"ok"}`
	if r := Check(t.Context(), mustRead(t, text), Options{Checks: mustParse(t, "leaderless=3s")}); r.Verdict != Held {
		t.Errorf("got %s: %v %v", r.Verdict, r.Findings, r.Reasons)
	}
}

func TestBadLeaderlessRules(t *testing.T) {
	for rules, want := range map[string]string{
		"true": "expected a duration", "soon": "expected a duration", "{nodes: pd}": `needs "max:"`, "{maxx: 1s}": `did you mean "max"`,
	} {
		if _, err := ParseChecks([]string{"leaderless=" + rules}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", rules, err, want)
		}
	}
}
