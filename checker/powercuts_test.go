package checker

import (
	"fmt"
	"strings"
	"testing"
)

// afterCut is a history in which node n takes a write, some node loses power, and n is read.
func afterCut(write, loss, read string) string {
	return fmt.Sprintf(`{"id":1,"node":"n","key":"k","call":10,"return":20,"outcome":"ok",%s}
{"op":"power-loss","call":30,"return":30,"outcome":"ok",%s}
{"node":"n","op":"get","key":"k","call":50,"return":60,"outcome":"ok",%s}
`, write, loss, read)
}

func TestAPowerCutMustHaveSeenTheWrites(t *testing.T) {
	const put, kept = `"op":"put","value":"1"`, `"value":"1"`
	for name, c := range map[string]struct {
		history string
		want    Verdict
	}{
		"the write reached the folder":        {afterCut(put, `"node":"n","args":["last-write=15"]`, kept), Held},
		"only the start wrote there":          {afterCut(put, `"node":"n","args":["last-write=5"]`, kept), Inconclusive},
		"the node could not be inspected":     {afterCut(put, `"node":"n","args":["last-write=15"],"error":"no"`, kept), Inconclusive},
		"the write was lost all the same":     {afterCut(put, `"node":"n"`, `"value":null`), Violated},
		"the system may lose it":              {afterCut(put, `"node":"n","error":"no"`, kept+`,"revokes":[1]`), Held},
		"a delete had nothing to do":          {afterCut(`"op":"delete"`, `"node":"n"`, `"value":null`), Held},
		"another node has yet to hear of it":  {afterCut(put, `"node":"other","args":["last-write=5"]`, kept), Held},
		"another node never wrote its folder": {afterCut(put, `"node":"other"`, kept), Inconclusive},
	} {
		if r := Check(t.Context(), mustRead(t, c.history), Options{Checks: mustParse(t, "linearizable")}); r.Verdict != c.want {
			t.Errorf("%s: got %s, want %s: %v", name, r.Verdict, c.want, r.Reasons)
		}
	}
}

func TestAFindingSaysWhetherItNeedsTheRuleForFolders(t *testing.T) {
	for args, want := range map[string]string{
		`"kept-by-ext4=log","lost-more=false"`: "This needs POSIX's rule",
		`"kept-by-ext4=log","lost-more=true"`:  "This may need POSIX's rule",
		`"last-write=15"`:                      "",
	} {
		h := mustRead(t, afterCut(`"op":"put","value":"1"`, `"node":"n","args":[`+args+`]`, `"value":null`))
		message := Check(t.Context(), h, Options{Checks: mustParse(t, "linearizable")}).Findings[0].Message
		if !strings.Contains(message, want) || strings.Contains(message, "ext4") != (want != "") {
			t.Errorf("with %s: %s", args, message)
		}
	}
	h := mustRead(t, `{"node":"n","op":"power-loss","args":["kept-by-ext4=log","lost-more=false"],"call":1,"return":1,"outcome":"ok"}
{"node":"n","op":"get","key":"k","call":2,"return":3,"outcome":"unknown","expect":"ok"}
`)
	if message := Check(t.Context(), h, Options{}).Findings[0].Message; !strings.Contains(message, "This may need POSIX's rule") {
		t.Errorf("a get with no answer: %s", message)
	}
}

func TestAFailureThatTheHarnessMayHaveCausedIsNoFinding(t *testing.T) {
	const (
		start = `{"node":"n","op":"put","key":"k","value":"1","call":1,"return":2,"outcome":"ok"}
{"node":"n","op":"side-effect","call":10,"return":20,"outcome":"ok","error":"a call was interrupted"}
`
		served    = `{"node":"n","op":"get","key":"k","value":"1","call":12,"return":13,"outcome":"ok"}` + "\n"
		lost      = `{"node":"n","op":"get","key":"k","value":null,"call":12,"return":13,"outcome":"ok"}` + "\n"
		restarted = `{"node":"n","op":"restart","fault":true,"opens":true,"call":14,"return":14,"outcome":"ok"}` + "\n"
	)
	exit := func(node string, at int) string {
		return fmt.Sprintf(`{"node":%q,"op":"exit","call":%d,"return":%[2]d,"outcome":"fail","error":"exit status 1"}`+"\n", node, at)
	}
	for name, c := range map[string]struct {
		lines string
		want  Verdict
	}{
		"nothing failed":                    {served, Held},
		"a crash during it":                 {served + exit("n", 15), Inconclusive},
		"a crash before the node served":    {exit("n", 90), Inconclusive},
		"a crash after the node had served": {served + exit("n", 90), Violated},
		"a crash before it":                 {served + exit("n", 5), Violated},
		"a crash of a later process":        {served + restarted + exit("n", 15), Violated},
		"a crash of another node":           {served + exit("other", 15), Violated},
		"a wrong answer":                    {lost + exit("n", 15), Violated},
	} {
		r := Check(t.Context(), mustRead(t, start+c.lines), Options{Checks: mustParse(t, "linearizable")})
		if r.Verdict != c.want || c.want == Inconclusive && !strings.Contains(r.Reasons[0], "a call was interrupted") {
			t.Errorf("%s: got %s, want %s: %v", name, r.Verdict, c.want, r.Reasons)
		}
	}
}
