package checker

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

// script builds a history from steps separated by semicolons. A step is
// "NODE OP [OPERAND...] [@CALL-RETURN] [!OUTCOME] [field:JSON...]"; step n runs
// from 10n to 10n+5 unless told. "-" is absent, and an item is key=value.
func script(text string) string {
	var lines []string
	for i, step := range strings.Split(text, ";") {
		words := strings.Fields(step)
		f := map[string]any{"id": i + 1, "node": words[0], "op": words[1], "call": 10 * (i + 1), "return": 10*(i+1) + 5, "outcome": "ok"}
		var operands []string
		for _, w := range words[2:] {
			name, value, isField := strings.Cut(w, ":")
			switch {
			case w[0] == '@':
				call, ret, _ := strings.Cut(w[1:], "-")
				f["call"], _ = strconv.Atoi(call)
				f["return"], _ = strconv.Atoi(ret)
				if ret == "" {
					f["return"], f["outcome"] = nil, "unknown"
				}
			case w[0] == '!':
				f["outcome"] = w[1:]
			case isField:
				f[name] = json.RawMessage(value)
			default:
				operands = append(operands, w)
			}
		}
		addOperands(f, operands)
		line, err := json.Marshal(f)
		if err != nil {
			panic(err)
		}
		lines = append(lines, string(line))
	}
	if format2Field.MatchString(text) {
		lines = slices.Insert(lines, 0, `{"format":2}`)
	}
	return strings.Join(lines, "\n")
}

var format2Field = regexp.MustCompile(` (lower|upper|limit|order|own|extends|as_of):| leader-change `)

func addOperands(f map[string]any, operands []string) {
	value := func(s string) any {
		if s == "-" {
			return nil
		}
		return s
	}
	switch f["op"] {
	case "scan", "batch":
		if f["items"] != nil {
			return
		}
		items := map[string]any{}
		for _, item := range operands {
			k, v, _ := strings.Cut(item, "=")
			items[k] = value(v)
		}
		f["items"] = items
	case "txn":
		f["steps"] = stepsOf(operands)
	case "members":
		f["op"], f["key"], f["members"] = "get", operands[0], operands[1:]
	case "cas":
		f["key"], f["from"], f["value"] = operands[0], value(operands[1]), value(operands[2])
	default:
		for i, operand := range operands {
			f[[]string{"key", "value"}[i]] = value(operand)
		}
	}
}

type failer interface {
	Fatalf(format string, args ...any)
}

func mustRead(t failer, text string) *history.History {
	h, err := history.Read(strings.NewReader(text), "test")
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return h
}

func mustParse(t failer, list ...string) Checks {
	checks, err := ParseChecks(list)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return checks
}

func judge(t *testing.T, steps string, checks ...string) Result {
	t.Helper()
	return Check(t.Context(), mustRead(t, script(steps)), Options{Checks: mustParse(t, checks...)})
}

// summary is the findings as kind@node, or the verdict if there are none.
func summary(r Result) string {
	var words []string
	for _, f := range r.Findings {
		words = append(words, f.Kind+"@"+f.Node)
	}
	if r.Verdict != Violated {
		words = append(words, string(r.Verdict))
	}
	return strings.Join(words, " ")
}

// Each history has a part in «accept|reject» form, which makes two near twins.
var twins = []struct{ name, checks, steps, want string }{
	{"bound", "staleness=5ns", "p put k 1; p put k 2; s get k 1 @«30|31»-40", "stale-read@s"},
	{"equal times overlap", "staleness=0s", "p put k 1; p put k 2; s get k 1 @«25|26»-40", "stale-read@s"},
	{"since", "staleness=catch-up", "p put k 1; p put k 2; s get k 1 since:«25|26»", "stale-read@s"},
	{"never served", "staleness=0s lost-reads", "p put k 1; s get k «1|-»; s get k 1; s get k 1", "stale-read@s"},
	{"stale after a delete", "staleness=0s", "p put k 1; p delete k; p put k 2; p delete k; s get k «-|2»", "stale-read@s"},
	{"stale absence", "staleness=0s", "p put k 1; p delete k; p put k 2; s scan «k=2|»", "stale-read@s"},
	{"one unknown delete serves once", "staleness=0s", "p delete k @1-; p put k 1; s get k -; p put k 2; s get k «2|-»", "stale-read@s"},
	{"except", "staleness=0s", `p batch a=1 b=2; s scan a=1 except:["«b|c»"]`, "stale-read@s"},
	{"prefix", "staleness=0s", `p batch a=1 b=2; s scan a=1 prefix:"«a|»"`, "stale-read@s"},
	{"fresh owes all", "staleness=1s", "p put k 1 @0-1; p put k 2 @2000000000-2000000001; s get k 1 @2000000005-2000000006 fresh:«false|true»", "stale-read@s"},
	{"revoked", "staleness=0s", "p put k 1; p put k 2; p restart opens:true revokes:[«2|»]; p get k 1", "stale-read@p"},
	{"timed-out write lands late", "staleness=0s", "p put k 1 !«unknown|ok»; p put k 2; s get k 2; s get k 1", "stale-read@s"},
	{"the writer is trusted", "staleness=0s", "p put k 1 @1-9; p put k 2 @1-9; p get k 2; s get k «2|1» @90-95", "stale-read@s"},
	{"a stale node is blamed first", "staleness=0s",
		"p put k 1 @1-9; p put k 2 @1-9; b get k «2|1»; a get k 2; p put j 1; p put j 2; b get j «2|1»", "stale-read@b"},
	{"so it is for an unknown delete", "staleness=0s",
		"p delete k @1-; p put k 1; b get k «1|-»; p put k 2; a get k -; p put j 1; b get j «1|-»", "stale-read@b"},
	{"two nodes, with deletes", "staleness=0s", "p put k 1; p delete k; p put k 2; a get k «2|-»; b get k «2|1»", "stale-read@a stale-read@b"},
	{"stale after flush", "staleness=catch-up lost-reads views-agree",
		"p put k 1; s catch-up; p put k 2; p flush; s catch-up; s get k «2|1» since:50; s scan k=2 since:50", "stale-read@s views-disagree@s"},
	{"missing file", "staleness=catch-up lost-reads monotonic",
		"p batch x=1 y=2; s catch-up; s get y 2 since:20; p hide fault:true; s catch-up; s get y «2|-» since:20", "lost-read@s"},
	{"delete explains", "lost-reads", "p put k 1; s get k 1; p delete k !«unknown|fail»; s get k -", "lost-read@s"},
	{"earlier delete does not", "lost-reads", "p delete k @1-«20|19»; p put k 1; s get k 1; s scan", "lost-read@s"},
	{"failed open resets", "lost-reads", "p put k 1; s get k 1; s get k 1; «s|p» reopen !fail opens:true; s get k -", "lost-read@s"},
	{"unknown open", "lost-reads", "p put k 1; p get k 1; p get k 1; s reopen opens:true @40-; s «flush|reopen opens:true»; s get k 1; s get k -", "lost-read@s"},
	{"cas", "linearizable", "p put k 1; p cas k «1|3» 2; p get k 2", "not-linearizable@p"},
	{"unknown cas", "linearizable", "p put k 1; p cas k «1|3» 2 @20-; p get k 2", "not-linearizable@p"},
	{"since is no excuse", "linearizable", "p put k 1; p put k 2; s get k «2|1» since:0", "not-linearizable@s"},
	{"members in two orders", "linearizable", "p append k x @1-90; p append k y @1-90; s members k x; s members k y «x|» @30-50", "not-linearizable@s"},
	{"a later member alone", "linearizable", "p append k x; p append k y; s members k y «x|» @1-50", "not-linearizable@s"},
	{"a put may empty a key", "lost-updates", "p append k x; p «put|create» k 1; s members k", "lost-update@s"},
	{"backward", "monotonic", "p put k 1 @1-«20|19»; p put k 2; s get k 2; s get k 1", "backward-read@s"},
	{"back from a delete", "monotonic", "p put k 1; p delete k; s get k 1; s get k -; s get k «-|1»", "backward-read@s"},
	{"failed catch-up between", "views-agree", "p put k 1; p put k 2; s get k 1; s scan k=1; «s|p» catch-up !fail; s scan k=2 since:0", "views-disagree@s"},
	{"self-refreshing", "views-agree", "p put k 1; p put k 2; s get k 1; s scan k=1; s get k 1; s scan k=2; s get k «2|1»", "views-disagree@s"},
	{"torn", "atomic", "p put b 0 @1-«20|19»; p batch a=1 b=2; s scan a=1 b=0", "torn-batch@s"},
	{"torn to absent", "atomic", "p batch a=1 b=2; s scan a=1 «b=2|»", "torn-batch@s"},
	{"bare lost update", "lost-updates", "a append k x; b append k y; b members k y «x|»", "lost-update@b"},
	{"cached members", "lost-updates staleness=0s", "a append k x; b members k «x|»; b members k x fresh:true", "stale-read@b"},
	{"fresh members", "lost-updates staleness=0s", "a append k x; b append k y; b members k y «x|» fresh:true", "lost-update@b"},
	{"cached beside fresh", "lost-updates", "a append k x; b members k; b members k «x|» fresh:true", "lost-update@b"},
	{"deleted members", "lost-updates", "a append k x; a delete k !«ok|fail»; b get k -", "lost-update@b"},
	{"duplicate", "lost-updates staleness=0s", "a create k 1 @1-9; b create k 2 @1-9 !«fail|ok»; a get k 1; b get k «1|2»", "duplicate-create@b"},
	{"one delete, three creates", "lost-updates", "a delete k @1-; a create k 1; a create k 2; b create k 3 !«fail|ok»", "duplicate-create@b"},
	{"lower bound", "staleness=0s", `p batch a=1 b=2; s scan b=2 lower:"«b|a»"`, "stale-read@s"},
	{"upper bound", "staleness=0s", `p batch a=1 b=2; s scan a=1 upper:"«b|c»"`, "stale-read@s"},
	{"limit", "staleness=0s", `p batch a=1 b=2; s scan a=1 order:"ascending" limit:«1|2»`, "stale-read@s"},
	{"limit in reverse", "staleness=0s", `p batch a=1 b=2; s scan «b=2|a=1» order:"descending" limit:1`, "stale-read@s"},
	{"limit with no order", "staleness=0s", `p batch a=1 b=2; s scan b=2 order:"«any|ascending»" limit:1`, "stale-read@s"},
	{"out of bounds", "staleness=0s", `p put z 1; s scan z=1 upper:"«zz|z»"`, "malformed-read@s"},
	{"out of order", "staleness=0s", `p batch a=1 b=2; s scan a=1 b=2 order:"«ascending|descending»"`, "malformed-read@s"},
	{"over the limit", "staleness=0s", `p batch a=1 b=2; s scan a=1 b=2 limit:«2|1»`, "malformed-read@s"},
	{"a key twice", "staleness=0s", `p put a 1; s scan items:{"a":"1","a":"1"} «|order:"any"»`, "malformed-read@s"},
	{"range delete", "staleness=0s", `p batch a=1 b=2; p delete-range lower:"a" upper:"«b|c»"; s scan b=2`, "stale-read@s"},
	{"range delete explains", "lost-reads", `p put b 1; s get b 1; p delete-range lower:"«b|c»" upper:"d"; s get b -`, "lost-read@s"},
	{"snapshot", "staleness=0s monotonic=false", "p put k 1; p snapshot; p put k 2; p get k 2; p get k «1|-» as_of:2", "stale-read@p"},
	{"snapshot is not behind", "monotonic", "p put k 1; p snapshot; p put k 2; p get k 2; p get k 2; p get k 1 «as_of:2|»", "backward-read@p"},
	{"snapshot shows no later write", "staleness=0s", "p put k 1; p snapshot; p put k 2; p get k 2; p get k «1|2» as_of:2", "phantom-read@p"},
	{"snapshot changes", "staleness=0s", "p put k 1; p snapshot; p put k 2 @20-99; p scan k=1 as_of:2; p get k «1|2» as_of:2", "unrepeatable-read@p"},
	{"torn between gets", "atomic", "p batch a=1 b=2 @1-99; p snapshot; p get a 1 as_of:2; p get b «2|-» as_of:2", "torn-batch@p"},
	{"own write", "staleness=0s", `p put k 1; p get k 1; p get k «2|1» own:{"k":"2"}`, "malformed-read@p"},
	{"own delete", "staleness=0s", `p batch a=1 k=2; p scan a=1 «|k=2» own:{"k":null}`, "malformed-read@p"},
	{"own write unlisted", "staleness=0s", `p put a 1; p scan a=1 own:{"k":"2"} upper:"«k|l»"`, "malformed-read@p"},
	{"a put starts the members", "staleness=0s", "p put k 1; p append k 2 extends:true; s members k «1|» 2", "stale-read@s"},
	{"a put ends the members", "staleness=0s", "p append k 1 extends:true; p put k 2; s members k «|1» 2", "stale-read@s"},
	{"a value is one member", "linearizable", "p put k 1; p put k 2; s get k «2|1»; p append k 3 extends:true", "not-linearizable@s"},
	{"a member twice", "staleness=0s", "p append k 1 extends:true; s members k 1 «|1»", "malformed-read@s"},
	{"members out of order", "staleness=0s", "p append k 1 extends:true @1-«20|19»; p append k 2 extends:true; s members k 2 1", "malformed-read@s"},
	{"write skew", "isolation=«snapshot|serializable»", "p txn x= y+1; p txn y= x+2", "isolation-anomaly@p"},
	{"a transaction of unknown outcome", "isolation=strict-serializable", "p txn y+0; p txn x+1 !«unknown|ok»; p txn x= y=0", "isolation-anomaly@p"},
	{"a lagging copy", "isolation=strict-serializable", "p txn x+1; s get x - since:«15|16»", "isolation-anomaly@s"},
	{"a stale get of a list", "staleness=5ns", "p txn x+1; p txn x+2; s members x 1 @«30|31»-40", "stale-read@s"},
	{"a revoked transaction", "isolation=serializable",
		"p txn y+0; p txn x+1; p txn x=1; p open opens:true revokes:[«2|»]; p txn x+2; p txn x=2 y=0", "isolation-anomaly@p"},
	{"transactions that never meet", "isolation=serializable", "p txn x+1; p txn «x=1|y=»", "inconclusive"},
	{"a list that is overwritten", "", "p txn x+1; p put «y|x» 2; p txn x=1", "inconclusive"},
	{"or deleted by range", "", `p txn x+1; p delete-range upper:"«x|y»"; p txn x=1`, "inconclusive"},
	{"a member that is not unique", "", "p txn x+1; p txn «y|x»+1", "inconclusive"},
	{"an aborted append, with no level", "", "p txn y+1; p txn x+1 !«unknown|fail»; p txn x=1", "phantom-read@p"},
	{"a member from nowhere", "", "p txn x+1; p txn x=«1|2»", "phantom-read@p"},
	{"a member from the future", "", "p txn x=1 @1-«20|19»; p txn x+1", "phantom-read@p"},
	{"a transaction applied twice", "", "p txn x+1; p txn x=1«|,1»", "malformed-read@p"},
	{"a transaction misses its own append", "", "p txn x+1 x=«1|»", "malformed-read@p"},
	{"refusal", "availability=[{nodes:[s],max:0s}]", "s get k -; «p|s» get k !refused; s get k -", "unavailable@s"},
	{"long outage", "availability=15ns", "s get k !refused; s get k !fail @20-«25|26»; s get k -; s get k !refused", "unavailable@s"},
	{"hang", "availability=2s", "s get k - @0-«2000000000|2000000001»", "unavailable@s"},
	{"slow", "latency={max:9ns}", "s get k - due:«6|5»", "too-slow@s"},
	{"phantom", "", "p put k 1 !«unknown|fail»; s get k 1", "phantom-read@s"},
	{"read from the future", "", "s get k 1 @1-«20|19»; p put k 1", "phantom-read@s"},
	{"phantom member", "", "p append k x; s members k «x|y»", "phantom-read@s"},
	{"crash", "", "p put k 1; s «flush|exit»", "crash@s"},
	{"outcome", "", `s catch-up; s catch-up !fail expect:"«any|ok»"`, "wrong-outcome@s"},
	{"fault must land", "", "p pause fault:true !«ok|fail»", "inconclusive"},
	{"abort", "", "p put k 1; p «end|abort»", "inconclusive"},
	{"each node must be tested", "staleness=catch-up", "p put k 1; p get k 1; s get k 1 since:«16|0»", "inconclusive"},
	{"a refusal tests nothing", "staleness=0s", "p put k 1; p get k 1; s get k 1 !«ok|refused»", "inconclusive"},
	{"counter", "counters={name:frames,max:2}", `s counters counters:{"frames":«2|3»}`, "wrong-count@s"},
	{"election", "leaderless=50ns", `p put k 1; p leader-change args:["g"] @20-20; s leader-change node:"" args:["g"] @30-30; s leader-change args:["g"] @«80-80|81-81»`, "no-leader@p"},
	{"some operation must succeed", "", "p put k 1 !unknown; p get k - !«ok|fail»", "inconclusive"},
	{"some write must succeed", "", "p put k 1 !«ok|fail»; p get j -", "inconclusive"},
	{"unless it is meant to fail", "", `p put k 1 !fail expect:"«fail|any»"; p get k -`, "inconclusive"},
	{"reads of an unwritten key test nothing", "linearizable", "p put k 1 !unknown; p get k «1|-»", "inconclusive"},
	{"await needs a write", "", "p put k 1; s await «k|kk»", "inconclusive"},
	{"or a fault before it", "", "p put k 1; «s pause fault:true|p flush»; s await kk", "inconclusive"},
	{"two creates", "linearizable", "p create k 1; p «delete k|flush»; p create k 2; p get k 2", "not-linearizable@p"},
	{"create after a put", "linearizable", "p put k 1 @1-«20|19»; p create k 2; p get k «1|2»", "not-linearizable@p"},
	{"create after an append", "linearizable", "p append k x; p members k x; p create k 2 !«fail|ok»", "not-linearizable@p"},
	{"vanished unseen", "lost-reads", "p put j 1; s get j 1; s create k 2; s scan j=1 fresh:«false|true»", "lost-read@s"},
	{"never answered", "latency={max:50ns}", "s get k -; s get k @20-; s end @«70-70|71-71»", "too-slow@s"},
	{"suspended latency", "latency={max:50ns}", "s get k - @0-1050; s suspended @10-«1010|1009»", "too-slow@s"},
	{"suspended hang", "availability=2s", "s get k - @0-9000000000; s suspended @10-«7000000010|7000000009»", "unavailable@s"},
	{"refused after a suspension", "availability", "s get k -; s suspended @20-120; s get k !refused @«220-230|221-230»", "unavailable@s"},
	{"suspended staleness", "staleness=50ns", "p put k 1; p put k 2; s suspended @30-«1030|1029»; s get k 1 @1075-1080", "stale-read@s"},
	{"unprobed node", "availability={nodes:«s|x»}", "s get k -", "inconclusive"},
}

func twin(text string, side int) string {
	for {
		before, rest, found := strings.Cut(text, "«")
		if !found {
			return text
		}
		choice, after, _ := strings.Cut(rest, "»")
		text = before + strings.Split(choice, "|")[side] + after
	}
}

func TestTwins(t *testing.T) {
	for _, c := range twins {
		for _, engine := range []Engine{Auto, Porcupine} {
			for side, want := range []string{"held", c.want} {
				t.Run(fmt.Sprint(c.name, "/", engine, "/", want), func(t *testing.T) {
					checks := strings.Fields(twin(c.checks, side))
					for i := range checks {
						checks[i] = strings.ReplaceAll(checks[i], ":", ": ")
					}
					r := Check(t.Context(), mustRead(t, script(twin(c.steps, side))), Options{Checks: mustParse(t, checks...), Engine: engine})
					if got := summary(r); got != want {
						t.Fatalf("got %s, want %s\n%+v\n%v", got, want, r.Findings, r.Reasons)
					}
				})
			}
		}
	}
}

func TestEveryKindHasATwin(t *testing.T) {
	for _, kind := range FindingKinds() {
		if !slices.ContainsFunc(slices.Concat(twins, auditedTwins), func(c struct{ name, checks, steps, want string }) bool { return strings.Contains(c.want, kind) }) {
			t.Errorf("no history shows %s", kind)
		}
	}
}

func TestStaleReadWitness(t *testing.T) {
	r := judge(t, "p put k 1; s catch-up; p put k 2; p flush; s catch-up; s get k 1 since:50; s scan k=1 since:50", "staleness=catch-up")
	f := r.Findings[0]
	var lines []string
	for _, w := range f.Witness {
		lines = append(lines, strings.Join([]string{w.Node, w.Action, w.Result, w.Note}, "|"))
	}
	if want := []string{"p|put k = 1|ok|", "p|put k = 2|ok|", "p|flush|ok|", "s|catch-up|ok|", "s|get k|1|expected 2"}; !slices.Equal(lines, want) {
		t.Errorf("witness %q, want %q", lines, want)
	}
	if got, want := fmt.Sprint(f.Ops, f.Count, f.By, *r.StalenessNS, r.Checks[0].Porcupine.Witnesses), "[1 3 4 5 6] 2 [get scan] 35 1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEmptyHistory(t *testing.T) {
	r := Check(t.Context(), mustRead(t, ""), Options{})
	text, err := json.Marshal(r)
	if err != nil || r.Verdict != Inconclusive || strings.Contains(string(text), "null") {
		t.Errorf("%s, %v", text, err)
	}
}

func TestStalenessByNode(t *testing.T) {
	r := judge(t, "p put k 1; p put k 2; a get k 1; a get k 1; a get k 2; b get k 2; c get k 9")
	got, _ := json.Marshal(r.Staleness)
	want := `[{"node":"a","reads":3,"staleness_ns":15,"p50_ns":5,"p99_ns":15,"series":[` +
		`{"at_ns":30,"reads":1,"p50_ns":5,"p99_ns":5,"max_ns":5},{"at_ns":40,"reads":1,"p50_ns":15,"p99_ns":15,"max_ns":15},` +
		`{"at_ns":50,"reads":1,"p50_ns":0,"p99_ns":0,"max_ns":0}]},` +
		`{"node":"b","reads":1,"staleness_ns":0,"p50_ns":0,"p99_ns":0,"series":[{"at_ns":60,"reads":1,"p50_ns":0,"p99_ns":0,"max_ns":0}]},` +
		`{"node":"c","reads":1,"staleness_ns":null,"p50_ns":0,"p99_ns":0,"series":[]}]`
	if string(got) != want || r.StalenessNS != nil {
		t.Errorf("got %s, and %v in all", got, r.StalenessNS)
	}
}

func TestLatencyAndCounters(t *testing.T) {
	r := judge(t, `p put k 1 due:2 counters:{"flushes":1}; p put k 2 warmup:true; p put k 3; p delete j part_of:3; p put k 4 @50-;`+
		`p pause fault:true; p counters counters:{"flushes":4}; p end`)
	l := r.Latency[0]
	if got, want := fmt.Sprint(len(r.Latency), l.Count, l.P50NS, l.P99NS, l.MaxNS, r.Counters), "1 3 13 30 30 [{p flushes 4}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRoles(t *testing.T) {
	head := `{"format":1,"scenario":"x","nodes":[{"name":"a","role":"server"},{"name":"b","role":"server"}]}` + "\n"
	for steps, want := range map[string]string{
		"a get k -; b get k -":            "held",
		"a get k -; b get k !refused":     "unavailable@b",
		"a get k -; other get k !refused": "inconclusive",
	} {
		r := Check(t.Context(), mustRead(t, head+script(steps+"; a end")), Options{Checks: mustParse(t, "availability={nodes: server}")})
		if summary(r) != want {
			t.Errorf("%s: %s", steps, summary(r))
		}
	}
}

func TestPastTheBudgetIsInconclusive(t *testing.T) {
	var steps []string
	for i := range 40 {
		steps = append(steps, fmt.Sprintf("p put k %d @0-1", i/2))
	}
	h := mustRead(t, script(strings.Join(append(steps, "p get k 1", "p get k 2"), ";")))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	checks := mustParse(t, "linearizable")
	for want, r := range map[string]Result{
		"time budget":   Check(t.Context(), h, Options{Checks: checks, TimeBudget: 10 * time.Microsecond}),
		"memory budget": Check(t.Context(), h, Options{Checks: checks, Engine: Porcupine, MemoryBudget: 1 << 20}),
		"interrupted":   Check(ended, h, Options{Checks: checks}),
	} {
		if r.Verdict != Inconclusive || !strings.Contains(r.Reasons[0], want) || !r.StalenessAtLeast {
			t.Errorf("%s: %s, %q", want, r.Verdict, r.Reasons)
		}
	}
}

// Whatever can be read can be judged, and the two engines never disagree.
func FuzzCheck(f *testing.F) {
	for _, c := range twins {
		f.Add(script(twin(c.steps, 1)))
	}
	options := Options{Checks: mustParse(f, everyCheck...), TimeBudget: 100 * time.Millisecond}
	f.Fuzz(func(t *testing.T, text string) {
		if h, err := history.Read(strings.NewReader(text), "fuzz"); err == nil {
			if r := Check(t.Context(), h, options); strings.Contains(fmt.Sprint(r.Checks), "has a bug") {
				t.Fatal(r.Reasons)
			}
		}
	})
}
