package checker

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/history"
)

// Porcupine's module has Jepsen's logs of etcd, and its tests say which are linearizable.
func TestJepsenEtcdLogs(t *testing.T) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/anishathalye/porcupine").Output()
	if err != nil {
		t.Fatal(err)
	}
	dir := strings.TrimSpace(string(out))
	tests, err := os.ReadFile(filepath.Join(dir, "porcupine_test.go"))
	if err != nil {
		t.Fatal(err)
	}
	for _, engine := range []Engine{Auto, Porcupine} {
		verdicts := map[Verdict]int{}
		for _, m := range regexp.MustCompile(`TestEtcdJepsen(\d+).*\n\s*checkJepsen\(t, \d+, (\w+)\)`).FindAllStringSubmatch(string(tests), -1) {
			h, err := history.ReadFile(filepath.Join(dir, "test_data", "jepsen", "etcd_"+m[1]+".log"))
			if err != nil {
				t.Fatal(err)
			}
			want := map[string]Verdict{"true": Held, "false": Violated}[m[2]]
			if h.Len() == 0 {
				want = Inconclusive
			}
			r := Check(t.Context(), h, Options{Checks: mustParse(t, "linearizable"), Engine: engine})
			verdicts[r.Verdict]++
			if r.Verdict != want {
				t.Errorf("%s, log %s: %s, want %s; %v", engine, m[1], r.Verdict, want, r.Reasons)
			}
			if want == Violated && r.Checks[0].Porcupine.Witnesses == 0 {
				t.Errorf("%s, log %s: no witness was confirmed: %+v", engine, m[1], r.Findings)
			}
		}
		t.Log(engine, verdicts)
		if verdicts[Held] != 23 || verdicts[Violated] != 79 {
			t.Errorf("%s: want 23 held and 79 violated", engine)
		}
	}
}

func TestJepsenListsAndSets(t *testing.T) {
	pair := func(process int, f, invoked, outcome, completed string) string {
		return fmt.Sprintf("{:process %d :type :invoke %s :value %s}\n{:process %[1]d :type %[4]s %[2]s :value %[5]s}\n", process, f, invoked, outcome, completed)
	}
	add := func(value, outcome string) string { return pair(0, ":f :add", value, outcome, value) }
	read := func(value string) string { return pair(1, ":f :read", "nil", ":ok", value) }
	skew := pair(0, ":f :txn", "[[:r :x nil] [:append :y 1]]", ":ok", "[[:r :x nil] [:append :y 1]]") +
		pair(1, "", "[[:r :y nil] [:append :x 1]]", ":ok", "[[:r :y [«1|»]] [:append :x 1]]")
	for text, want := range map[string]string{
		skew: "isolation-anomaly@",
		`[{"process":0,"type":"invoke","value":[["append",1,1]]},{"process":0,"type":"«info|fail»","value":[["append",1,1]]},
		{"process":1,"type":"invoke","value":[["r",1,null]]},{"process":1,"type":"ok","value":[["r",1,[1]]]}]`: "isolation-anomaly@",
		read("#{}") + add("1", ":ok") + add("2", "«:info|:ok»") + read("#{1}"):                           "lost-update@",
		add("1", ":ok") + add("2", ":ok") + read("[]") + read("[2 «1|»]"):                                "lost-update@",
		add("1", ":ok") + add("2", "«:info|:fail»") + read("(1 2)"):                                      "phantom-read@",
		add("[7 1]", ":ok") + add("[8 2]", ":ok") + pair(1, ":f :read", "[7 nil]", ":ok", "[7 #{«1|»}]"): "lost-update@",
	} {
		for side, want := range []string{"held", want} {
			h := mustRead(t, twin(text, side))
			if got := summary(Check(t.Context(), h, Options{Checks: mustParse(t, h.Header.Checks...)})); got != want {
				t.Errorf("got %s, want %s, for\n%s", got, want, twin(text, side))
			}
		}
	}
}
