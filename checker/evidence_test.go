package checker

import (
	"strings"
	"testing"
)

// judgeRun judges steps as the history of a scenario.
func judgeRun(t *testing.T, nodes, steps string, checks ...string) Result {
	t.Helper()
	head := `{"format":1,"scenario":"x","nodes":[` + nodes + "]}\n"
	text := strings.ReplaceAll(script(steps), "No_space_left_on_device", "No space left on device")
	return Check(t.Context(), mustRead(t, head+text), Options{Checks: mustParse(t, checks...)})
}

func TestAHistoryFromBeforeTheAuditKeepsItsVerdict(t *testing.T) {
	const (
		late     = " @2000000000-2000000001"
		end      = "; p end @9000000000-9000000000"
		full     = ` !fail error:"No_space_left_on_device"`
		pause    = "p put k 1; p pause fault:true; p resume fault:true undoes:2"
		repairer = `{"name":"s","self_refreshing":true}`
	)
	failures := func(n int, when string) string { return strings.Repeat(`; s catch-up !fail error:"broken"`+when, n) }
	for _, c := range []struct{ name, nodes, checks, steps, want, says string }{
		{"ended", "", "", "p put k 1" + end, "held", ""},
		{"killed", "", "", "p put k 1", "inconclusive", "killed"},
		{"killed after a violation", "", "", "p get k 1", "phantom-read@p", "killed"},
		{"failures", "", "", "s catch-up" + failures(3, "") + end, "inconclusive", "3 of 4 catch-up operations on s failed, with no fault to explain it: broken"},
		{"two failures", "", "", "s catch-up" + failures(2, "") + end, "held", "2 operations on s failed"},
		{"rare failures", "", "", "p flush" + strings.Repeat("; s catch-up", 27) + failures(3, "") + end, "held", "3 operations on s failed"},
		{"failures under a fault", "", "", "p put k 1; p pause fault:true" + failures(3, late) + end, "held", ""},
		{"failures just after it", "", "", pause + failures(3, "") + end, "held", ""},
		{"failures long after it", "", "", pause + failures(3, late) + end, "inconclusive", "3 of 3"},
		{"a cluster that repairs itself has longer", repairer, "", pause + failures(3, late) + end, "held", ""},
		{"failures before it", "", "", "p put k 1" + failures(3, "") + "; p pause fault:true" + end, "inconclusive", "3 of 3"},
		{"failures that a rule allows", "", "availability=1s", "s get k -" + strings.Repeat("; s get k !refused", 3) + end, "held", ""},
		{"lost races", "", "", "p create k 1" + strings.Repeat("; p create k 2 !fail", 3) + end, "held", ""},
		{"full disk", "", "", "p put k 1; p flush" + full + end, "inconclusive", "The machine, not the system, failed 1 operation"},
		{"and what follows from it", "", "", `p put k 1; p flush expect:"ok"` + full + `; p exit; p get k !fail expect:"ok"` + end, "inconclusive", "No space"},
		{"but not what came before", "", "", `p put k 1; p exit; p flush` + full + end, "crash@p", "No space"},
		{"injected", "", "", `p put k 1; p fail fault:true args:["write","error=ENOSPC"]; p flush expect:"ok"` + full + end, "wrong-outcome@p", ""},
		{"excused", "", "", "p put k 1; s get k - excused:true" + end, "held", "excused 1 read"},
		{"a system's own verb", "", "", "p put k 1; p touch k" + end, "held", ""},
	} {
		r := judgeRun(t, c.nodes, c.steps, strings.Fields(c.checks)...)
		said := strings.Join(append(r.Reasons, r.Warnings...), "\n")
		if summary(r) != c.want || !strings.Contains(said, c.says) || c.says == "" && said != "" {
			t.Errorf("%s: got %s, saying %q", c.name, summary(r), said)
		}
	}
}

func TestAnOperationThatNoCheckKnowsIsNotHeld(t *testing.T) {
	r := judge(t, `p put k 1; p touch k; p touch j; p flush; p enqueue args:["q"]`)
	if r.Verdict != Inconclusive || !strings.HasSuffix(r.Reasons[0], ": enqueue (1), touch (2).") {
		t.Errorf("%s: %q", r.Verdict, r.Reasons)
	}
}

func TestMachineTrouble(t *testing.T) {
	for text, want := range map[string]bool{
		"IO error: No space left on device: While appending": true, "accept4: too many open files": true,
		"Corruption: bad block": false, "": false,
	} {
		if r := judge(t, `p put k 1 !fail error:"`+strings.ReplaceAll(text, " ", `\u0020`)+`"`); (r.MachineTrouble != "") != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestAPowerCutNeedsAReadAfterIt(t *testing.T) {
	const before = `{"node":"n","op":"put","key":"k","value":"1","call":1,"return":2,"outcome":"ok"}
{"node":"n","op":"power-cut","fault":true,"call":5,"return":6,"outcome":"ok"}
{"node":"n","op":"get","key":"k","value":"1","outcome":"ok",`
	for read, want := range map[string]Verdict{`"call":3,"return":4}`: Inconclusive, `"call":7,"return":8}`: Held} {
		if r := Check(t.Context(), mustRead(t, before+read), Options{Checks: mustParse(t, "linearizable")}); r.Verdict != want {
			t.Errorf("with %s: got %s, want %s: %v", read, r.Verdict, want, r.Reasons)
		}
	}
}
