package causes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

func TestAChangeOfLeaderAccountsOnlyForAWrongReadJustAfterIt(t *testing.T) {
	g := grammar.New(script.NewVerbs([]cluster.Verb{{Name: "get", Operands: cluster.Key}, {Name: "transfer"}}, cluster.Layout{}),
		cluster.Space{Unasked: []string{"transfer store-0"}, KindOfKey: func(key string) string { return key[:1] }}, nil)
	listed := &Listed{Grammar: g, Release: "1"}
	s, err := scenario.Parse(scenario.Source{Text: `{system: any, known: [{releases: "1", finds: [lost-read]}],
 steps: [{repeat: 2, steps: ["transfer store-{i%3}", get server-0 vertex]}]}`}, nil)
	if err != nil {
		t.Fatal(err)
	}
	listed.Add("short", s)
	const read = 20 * time.Second
	for name, c := range map[string]struct {
		leader, key string
		elected     time.Duration
		lost, known bool
	}{
		"just after":          {"store-1", "vertex", read - time.Second, false, true},
		"long after":          {"store-1", "vertex", read - 6*time.Second, false, false},
		"long before":         {"store-1", "vertex", read + 2*time.Second, false, false},
		"in another role":     {"pd-1", "vertex", read - time.Second, false, false},
		"another kind of key": {"store-1", "schema", read - time.Second, false, false},
		"a write is lost":     {"store-1", "vertex", read - time.Second, true, false},
	} {
		h, err := history.Read(strings.NewReader(fmt.Sprintf(
			`{"id":1,"node":%q,"op":"leader-change","args":["g"],"call":%d,"return":%[2]d,"outcome":"ok"}
{"id":2,"node":"server-0","op":"get","key":%q,"value":null,"call":%d,"return":%[4]d,"outcome":"ok"}`, c.leader, c.elected, c.key, read)), name)
		if err != nil {
			t.Fatal(err)
		}
		f := cases.Failure{Finding: checker.Finding{Kind: "lost-read", Key: c.key, Lost: c.lost, Ops: []int64{2}}, Symptom: cases.Symptom{Kind: "lost-read", Role: "server"}}
		f.History, f.Draft = h, scenario.NewDraft("any")
		cause, shown := OfElection(g, f)
		if known := shown && listed.Identify(cause, f.Finding).Known; known != c.known {
			t.Errorf("%s: known is %t", name, known)
		}
	}
}
