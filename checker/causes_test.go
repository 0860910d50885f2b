package checker

import (
	"fmt"
	"strings"
	"testing"
)

func actions(f Finding) string {
	var list []string
	for _, w := range f.Witness {
		list = append(list, w.Node+" "+w.Action)
	}
	return strings.Join(list, "; ")
}

func TestWitnessHasCausesAndNoBystanders(t *testing.T) {
	const nodes = `{"name":"p","role":"primary"},{"name":"s","role":"reader"},{"name":"t","role":"reader"}`
	for _, c := range []struct{ checks, steps, want string }{
		{"staleness=0s", `p compact; p put k 1; p put k 2; p flush; p flush; p stats counters:{"n":1}; t reopen; t pause fault:true; s get k 1; p compact`,
			"p put k = 1; p put k = 2; p flush; s get k"},
		{"lost-reads", `s put k 1; s get k 1; a kill fault:true; a remove fault:true args:["CURRENT"]; a restart fault:true opens:true undoes:3;` +
			`a open opens:true; b kill fault:true; c kill fault:true; b restart fault:true opens:true undoes:7; b open opens:true; s get k -`,
			"s put k = 1; s get k; a remove CURRENT; s get k"},
		{"staleness=0s", `p pause fault:true; p resume fault:true undoes:1; s stall fault:true peer:"p"; p put k 1; s get k -`,
			"s stall p; p put k = 1; s get k"},
		{"staleness=0s", `p skew fault:true args:["+1h"]; p put k 1; p unskew fault:true undoes:1 args:["+1h"]; p put k 2; p kill fault:true; s get k 1`,
			"p put k = 1; p unskew +1h; p put k = 2; p kill; s get k"},
		{"staleness=0s", `p skew fault:true args:["+1h"]; p put k 1; p kill fault:true; s get k -`, "p skew +1h; p put k = 1; p kill; s get k"},
		{"staleness=0s", "p commit; p batch k=1 part_of:1; s get k -", "p commit; p batch k = 1; s get k"},
		{"", `p compact; s catch-up; p create-family; s catch-up !fail expect:"ok"`, "p create-family; s catch-up"},
	} {
		f := judgeRun(t, nodes, c.steps, strings.Fields(c.checks)...).Findings[0]
		if got := actions(f); got != c.want || f.Op != f.Ops[len(f.Ops)-1] {
			t.Errorf("got %s, offender %d\nwant %s", got, f.Op, c.want)
		}
	}
}

func TestShortScanHasItsSize(t *testing.T) {
	// The long run of short scans is folded, and the first of them is the example.
	steps := "p batch a=1 b=1 c=1 d=1 e=1; s scan a=1 b=1 c=1 d=1 e=1" + strings.Repeat("; s scan a=1 b=1", 50)
	for _, check := range []string{"lost-reads", "staleness=0s", "linearizable"} {
		f := judge(t, steps, check).Findings[0]
		last := f.Witness[len(f.Witness)-1]
		if got := fmt.Sprint(f.Count, f.MissingKeys, f.OfKeys, "|", last.Result, "|", last.Note); got != "50 3 5|2 keys, c absent|expected at least 5 keys" {
			t.Errorf("%s: %s", check, got)
		}
	}
	if f := judge(t, "p batch a=1 b=1; s scan a=1", "staleness=0s").Findings[0]; f.MissingKeys != 0 {
		t.Errorf("one missing key is sized as %d", f.MissingKeys)
	}
}

func TestDistinctViolationsStayDistinct(t *testing.T) {
	fails := func(verb, text string) string { return fmt.Sprintf(`; s %s !fail expect:"ok" error:%q`, verb, text) }
	const works = `; s reopen expect:"ok"`
	var many string
	for i := range 26 {
		many += fails("flush", string(rune('a'+i))) + works
	}
	for _, c := range []struct{ name, steps, want string }{
		{"two steps", `; p flush; s get k - expect:"ok"; s scan expect:"ok"; s get k 1; p put j 1; p compact; s get j - expect:"ok"`, "[2 1]"},
		{"an update and a delete", `; p put j 1; p delete j; p put k 2; s get k 1 expect:"ok"; s get j 1 expect:"ok"`, "[1 1]"},
		{"a load", strings.Repeat("; p flush; s get k -; p put j 1; p compact; s get k -", 50), "[100]"},
		{"two errors", fails("flush", "x") + works + fails("flush", "y"), "[1 1]"},
		{"one error", fails("flush", "1.log") + works + fails("flush", "2.log"), "[2]"},
		{"consequences", fails("reopen", "x") + fails("flush", "y"), "[2]"},
		{"bounded", many, "[1 1 1 1 1 1 1 19]"},
	} {
		var sizes []int
		for _, f := range judge(t, "p put k 1"+c.steps, "staleness=0s").Findings {
			sizes = append(sizes, f.Count)
		}
		if fmt.Sprint(sizes) != c.want {
			t.Errorf("%s: findings of sizes %v, want %s", c.name, sizes, c.want)
		}
	}
}

func TestAnotherSidesTurnExcusesNoFailure(t *testing.T) {
	const lines = `{"format":3,"scenario":"s","system":"s","seed":1,"no_audit":true}
{"id":1,"client":1,"op":"put","key":"k","value":"1","call":1,"return":2,"outcome":"ok"}
{"id":2,"op":"suspended","args":[%s],"call":10,"return":1000,"outcome":"ok"}
{"id":3,"client":1,"op":"get","key":"k","call":1001,"return":1002,"outcome":"fail","error":"no"}
{"id":4,"op":"end","call":2000,"return":2000,"outcome":"ok"}`
	for args, want := range map[string]Verdict{"": Held, `"others-turn"`: Inconclusive} {
		if r := Check(t.Context(), mustRead(t, fmt.Sprintf(lines, args)), Options{}); r.Verdict != want || (r.SuspendedNS > 0) != (want == Held) {
			t.Errorf("with %s: %+v", args, r)
		}
	}
}
