package checker

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// judgeAudited judges steps as a run of today's format, in which a fault on s reaches no other
// node. Times are in milliseconds, and "p audited" stands for the lines that end a sound run.
func judgeAudited(t *testing.T, header, steps string, checks ...string) Result {
	t.Helper()
	steps = strings.Replace(steps, "p audited", `p read-back audit:true counters:{"keys":1,"read":1} @99000-99000; p end @99001-99001`, 1)
	text := strings.NewReplacer("timed_out", "timed out", `{"format":2}`+"\n", "").Replace(script(steps))
	text = milliseconds.ReplaceAllString(text, "${0}000000")
	head := `{"format":3,"scenario":"x","system":"kv","seed":1,"reach":{"s":[]}` + header + "}\n"
	return Check(t.Context(), mustRead(t, head+text), Options{Checks: mustParse(t, checks...)})
}

const (
	killed    = "p put k 1; p kill fault:true; p restart fault:true opens:true undoes:2; p open opens:true"
	broken    = ` !fail error:"broken"`
	corrupt   = ` !fail error:"Corruption"`
	timedOut  = ` !unknown error:"timed_out"`
	auditRead = " audit:true @90000-90001"
)

// Each history has a part in «accept|reject» form, as in twins.
var auditedTwins = []struct{ name, checks, steps, want string }{
	{"a write that only the audit misses", "", killed + "; p get k «1|-»" + auditRead, "stale-read@p"},
	{"under another check", "linearizable", killed + "; p get k «1|-»" + auditRead, "not-linearizable@p"},
	{"a bound does not loosen the audit", "staleness=1h", "p put k 1; p get k 1 @3700000-3700001; p put k 2 @3700002-3700003; p get k «2|1» audit:true @3700010-3700011; p read-back audit:true @3700020-3700020; p end @3700030-3700030", "stale-read@p"},
	{"nor does linearizable tighten it", "linearizable", "p put k 1; p get k 1; s get k - since:«0|20»" + auditRead, "not-linearizable@s"},
	{"a delete that came undone", "", "p put k 1; p delete k; p get k «-|1»" + auditRead, "stale-read@p"},
	{"a write of unknown outcome that was read", "", `p put k 1 !unknown excuse:"not-promised"` + "; p get k 1; p get k «1|-»" + auditRead, "stale-read@p"},
	{"an append that was applied twice", "", `p append a 1; p append a 2; p get a members:["1","2"«|,"2"»]` + auditRead, "malformed-read@p"},
	{"a transaction that only the audit misses", "", "p txn x+1; p txn x+2; p txn x=«1,|»2" + auditRead, "stale-read@p"},
	{"one of unknown outcome that was read", "", `p txn x+1 !unknown excuse:"not-promised"; p txn x=«|1»; p get x -` + auditRead, "stale-read@p"},
	{"a transaction may lose a race", "", "p txn x+1; p txn x+2 !«fail|refused»; p txn x=1" + auditRead, "inconclusive"},
	{"a driver's own invariant", "", `p put k 1; p transfer «|violation:"overdrawn"»; p get k 1` + auditRead, "broken-invariant@p"},
	{"members have an order only if appends extend", "", `p append a 1 extends:«false|true»; p append a 2; p get a members:["2","1"]` + auditRead, "malformed-read@p"},
	{"a key that cannot be read", "", killed + `; p get k «1|1 !fail» expect:"ok"` + auditRead, "wrong-outcome@p"},
	{"a fault that cannot be undone", "", `p put k 1; «p|s» remove fault:true damages:true args:["log"]; p get k !fail expect:"ok"` + auditRead, "wrong-outcome@p"},
	{"a crash on damaged files", "", `p put k 1; p corrupt fault:true damages:«true|false»; p exit !fail` + auditRead, "crash@p"},
	{"a read before the crash that revokes", "staleness=catch-up", "p put k 1; p get k «1|-»; p open opens:true revokes:[1]; p get k - since:5", "stale-read@p"},
	{"a checkpoint from before it", "staleness=catch-up", "p put k 1; p checkpoint; p open opens:true revokes:[1]; s get k «1|-» as_of:2 since:20", "stale-read@s"},

	{"one failure with no fault", "", "p put k 1" + strings.Repeat("; p get k 1", 50) + "; p get k 1«|" + broken + "»", "inconclusive"},
	{"a fault that cannot reach", "", "p put k 1; «p|s» pause fault:true; p get k" + broken, "inconclusive"},
	{"a step under such a fault", "", `p put k 1; «p|s» pause fault:true; p get k expect:"any"` + broken, "inconclusive"},
	{"until the node serves again", "", killed + "; p get k 1 @«9000-9001|100-101»; p get k @5000-5001" + broken, "inconclusive"},
	{"reads do not show that writes are served", "", killed + "; p get k 1; p put k 2 @5000-5001" + broken + "; p put k 3 @«9000-9001|100-101»", "inconclusive"},
	{"nor that a write is, once the load has ended", "", killed + "; p get k 1; p cas k 1 2 !unknown @5000-5001; s put j 3 @«9000-9001|100-101»", "inconclusive"},
	{"a node that takes too long to serve again", "", killed + "; p get k @«100000-100001|200000-200001»" + broken + "; p get k 1 @300000-300001; p read-back audit:true @300002-300002; p end @300003-300003", "inconclusive"},
	{"a node that disturbs the others as it comes back", "", killed + "; s get k 1; s get k @5000-5001" + broken + "; s get k 1 @5200-5201; p get k 1 @4900-4901 «!fail|»; p get k 1 @5300-5301", "inconclusive"},
	{"what the scenario allows", "", `p put k 1; p get k expect:"any" «excuse:"scenario-allows"|»` + broken, "inconclusive"},
	{"a refusal of a whole load", "", "p put k 1" + strings.Repeat(`; p get k !refused excuse:"not-promised"`, 2) + `; p get k 1 «|!refused excuse:"not-promised"»`, "inconclusive"},
	{"a slow moment", "", "p put k 1; p get k @100-400" + timedOut + "; p get k 1 @«401-402|200-201»", "inconclusive"},

	{"damage under a kill", "", "p put k 1; p «truncate damages:true|kill» fault:true; p get k" + corrupt, "damaged-data@p"},
	{"damage under expect=any", "", `p put k 1; p get k expect:"any" excuse:"«not-promised|scenario-allows»"` + corrupt, "damaged-data@p"},
	{"damage under availability", "availability=1s", "p put k 1; p get k«" + broken + "|" + corrupt + "»", "damaged-data@p"},
	{"damage in a key's name", "", `p put k 1; p pause fault:true; p get «corrupt|k» !fail error:"no_corrupt_here"`, "damaged-data@p"},
	{"an operation that is passed over", "", "p put k 1; p get k @100-5100" + timedOut + "; p get k 1 @«5101-5102|2000-2001»", "hung-operation@p"},
	{"a series that stops", "", "p put k 1; p put k 2 @100-5100" + timedOut + "; p put j 3 @6000-6001 «|audit:true»", "hung-operation@p"},
}

func TestAuditedTwins(t *testing.T) {
	for _, c := range auditedTwins {
		for side, want := range []string{"held", c.want} {
			steps := twin(c.steps, side)
			if !strings.Contains(steps, "p end") {
				steps += "; p audited"
			}
			if r := judgeAudited(t, "", steps, strings.Fields(c.checks)...); summary(r) != want {
				t.Errorf("%s: got %s, want %s\n%+v\n%v", c.name, summary(r), want, r.Findings, r.Reasons)
			}
		}
	}
}

func TestDamageToOneReplicaDoesNotExcuseTheOthersForEver(t *testing.T) {
	const nodes = `,"nodes":[{"name":"a","role":"r"},{"name":"b","role":"r"},{"name":"c","role":"r"},{"name":"p","role":"proxy"}]`
	for steps, want := range map[string]string{
		"a wipe %s; a get k": "held", "a wipe %s; p get k": "held", "a wipe %[1]s; c wipe %[1]s; b get k": "held", "a wipe %s; b get k": "wrong-outcome@b",
	} {
		steps = "a put k 1; " + fmt.Sprintf(steps, "fault:true damages:true") + ` !fail expect:"ok"` + auditRead + "; p audited"
		if r := judgeAudited(t, nodes, steps); summary(r) != want {
			t.Errorf("%s: got %s, want %s", steps, summary(r), want)
		}
	}
}

func TestHeldNeedsAnAudit(t *testing.T) {
	for _, c := range []struct{ header, steps, want, says string }{
		{"", "p put k 1; p end", "inconclusive", "No audit followed"},
		{`,"no_audit":true`, "p put k 1; p end", "held", ""},
		{"", `p put k 1; p read-back audit:true counters:{"keys":1,"read":1}; p put k 2; p end`, "inconclusive", "No audit followed"},
		{"", `p put k 1; p read-back audit:true counters:{"keys":2,"read":1}; p end`, "inconclusive", "only 1 of 2"},
		{"", `p put k 1; p read-back audit:true counters:{"keys":3,"read":2,"sample":2}; p end`, "held", ""},
		{"", `p put k 1; p read-back audit:true counters:{"keys":3,"read":1,"sample":2}; p end`, "inconclusive", "only 1 of 3"},
		{"", `p put k 1; p get k !fail audit:true excuse:"recovering"; p read-back audit:true counters:{"keys":2,"read":1}; p end`, "inconclusive", "only 1 of 2"},
		{"", "p put k 1 !fail expect:\"any\" excuse:\"scenario-allows\"; p put a 2 audit:true; p audited", "inconclusive", "No operation succeeded"},
	} {
		r := judgeAudited(t, c.header, c.steps)
		if said := strings.Join(append(r.Reasons, r.Warnings...), "\n"); summary(r) != c.want || !strings.Contains(said, c.says) {
			t.Errorf("%s: got %s, saying %q", c.steps, summary(r), said)
		}
	}
}

func TestTheAuditsOwnKeyIsNoEvidence(t *testing.T) {
	const steps = "p get k -; p put a 1 audit:true; p get a 1 audit:true; p audited"
	if r := judgeAudited(t, "", steps, "linearizable"); r.Verdict != Inconclusive {
		t.Errorf("got %s", r.Verdict)
	}
}

func TestTheAuditReportsOnlyWhatIsNew(t *testing.T) {
	const steps = "p put k 1; p put j 2; s get k -; s get k - audit:true; s get j %s audit:true; p audited"
	if r := judgeAudited(t, "", fmt.Sprintf(steps, "2"), "staleness=0s"); len(r.Findings) != 1 || r.Findings[0].Count != 1 || r.Findings[0].Audit {
		t.Errorf("the same read again gave %+v", r.Findings)
	}
	r := judgeAudited(t, "", fmt.Sprintf(steps, "-"), "staleness=0s")
	if len(r.Findings) != 2 || !r.Findings[1].Repeats(r.Findings[0]) || r.Findings[0].Repeats(r.Findings[1]) {
		t.Fatalf("another key gave %+v", r.Findings)
	}
	for _, other := range []Finding{{Kind: crash, Node: "s"}, {Kind: staleRead, Node: "p", By: []string{"get"}}} {
		if r.Findings[1].Repeats(other) {
			t.Errorf("a wrong answer on s repeats %+v", other)
		}
	}
}

func TestAWriteThatIsGoneForGoodIsLost(t *testing.T) {
	for steps, lost := range map[string]bool{
		killed + "; p get k -":                                   true,
		"p put k 1; p get k - audit:true":                        true,
		killed + "; p get k -; p get k 1":                        false,
		"p put k 1; p scan k=1 audit:true; p get k - audit:true": false,
		killed + "; s get k -":                                   false,
		"p put k 1; p get k -":                                   false,
		"p put k 1; s get k - audit:true; p get k 1 audit:true":  false,
	} {
		f := judgeAudited(t, "", steps+"; p audited", "staleness=0s").Findings[0]
		if f.Lost != lost || strings.Contains(f.Message, "lost") != lost {
			t.Errorf("%s: lost is %v: %s", steps, f.Lost, f.Message)
		}
	}
}

func TestAWitnessNamesTheFaultThatTookTheWrite(t *testing.T) {
	steps := "p put k 1"
	for i, fault := range []string{"kill", "power-cut", "kill", "pause", "kill"} {
		read := map[bool]string{true: "1", false: "-"}[i == 0]
		steps += fmt.Sprintf("; p %s fault:true; p restart fault:true opens:true undoes:%d; p open opens:true; p get k %s", fault, 4*i+2, read)
	}
	var faults []string
	for _, line := range judgeAudited(t, "", steps+"; p audited", "staleness=0s").Findings[0].Witness {
		if !strings.Contains(line.Action, " k") {
			faults = append(faults, line.Action)
		}
	}
	if !slices.Equal(faults, []string{"power-cut"}) {
		t.Errorf("the witness names %q", faults)
	}
}

func TestTheResultListsItsExcuses(t *testing.T) {
	r := judgeAudited(t, "", "p put k 1; s pause fault:true; s get k"+broken+"; s get j"+broken+"; p audited")
	want := []Excuse{{Rule: byFault, Node: "s", Fault: 2, Keys: []string{"k", "j"}, FromNS: 30e6, ToNS: 45e6, Operations: 2}}
	if fmt.Sprint(r.Excuses) != fmt.Sprint(want) {
		t.Errorf("got %+v", r.Excuses)
	}
}

func TestAHungOperationCountsThoseBehindIt(t *testing.T) {
	r := judgeAudited(t, "", "p put k 1; p put k 2 @100-6000"+timedOut+`; p unsent !fail args:["put","70"] due:200 @5000-5000; p audited`)
	if len(r.Findings) != 1 || r.Findings[0].Unsent != 70 {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestAddingACheckNeverMakesAViolationHold(t *testing.T) {
	checks := []string{"staleness=25ns", "lost-reads", "linearizable", "monotonic", "views-agree", "atomic", "lost-updates", "availability=0s"}
	violated := 0
	random := testenv.Random(t)
	for range 1500 {
		steps := randomSteps(random)
		some := slices.DeleteFunc(slices.Clone(checks), func(string) bool { return random.IntN(3) > 0 })
		if judge(t, steps, some...).Verdict != Violated {
			continue
		}
		violated++
		for _, more := range checks {
			if r := judge(t, steps, append(slices.Clip(some), more)...); r.Verdict != Violated {
				t.Fatalf("%s is violated under %q, and %s with %s too", steps, some, r.Verdict, more)
			}
		}
	}
	if violated < 200 {
		t.Errorf("only %d histories were violated", violated)
	}
}

// randomSteps writes a register and a list, and reads them as they were at random earlier moments.
func randomSteps(random *rand.Rand) string {
	var steps []string
	values, members := []string{"-"}, []string{}
	for i := range 4 + random.IntN(6) {
		node, fresh := []string{"p", "s"}[random.IntN(2)], []string{"", "", " fresh:true"}[random.IntN(3)]
		old := values[max(0, len(values)-1-random.IntN(2))]
		switch random.IntN(6) {
		case 0:
			values, steps = append(values, fmt.Sprint(i)), append(steps, fmt.Sprint("p put k ", i))
		case 1:
			values, steps = append(values, "-"), append(steps, "p delete k")
		case 2:
			members, steps = append(members, fmt.Sprintf(`"%d"`, i)), append(steps, fmt.Sprint("p append a ", i))
		case 3:
			shown := slices.DeleteFunc(slices.Clone(members), func(string) bool { return random.IntN(3) == 0 })
			steps = append(steps, node+" get a members:["+strings.Join(shown, ",")+"]"+fresh)
		case 4:
			steps = append(steps, node+" get k "+old+fresh)
		default:
			steps = append(steps, node+` scan prefix:"k" `+map[bool]string{true: "", false: "k=" + old}[old == "-"])
		}
	}
	return strings.Join(steps, "; ")
}

var milliseconds = regexp.MustCompile(`"(call|return|since|due)":[1-9]\d*`)
