package checker

import (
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
