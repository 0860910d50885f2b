package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func isolationOf(t *testing.T, run reports.Run) checker.CheckResult {
	t.Helper()
	at := slices.IndexFunc(run.Checks, func(c checker.CheckResult) bool { return c.Name == "isolation" })
	if at < 0 {
		t.Fatalf("isolation was not checked: %s, %q", run.Verdict, run.Reasons)
	}
	return run.Checks[at]
}

// With no checks, each sort is held to its own promise.
func TestRocksDBsTransactionsKeepTheirLevels(t *testing.T) {
	t.Parallel()
	for _, sort := range []string{"optimistic=false", "optimistic=true", "two-phase=true"} {
		for reads, level := range map[string]string{"": "read-committed", "snapshot=true": "snapshot", "for-update=true": "strict-serializable"} {
			text := fmt.Sprintf("system: rocksdb\ncluster: {secondaries: 0}\nsteps:\n  - start list-append rate=4000/s workers=8 %s %s\n"+
				"  - repeat: 50\n    steps: [txn primary +list0 list1 %[1]s %[2]s]", sort, reads)
			run := runOperand(t, rocksRunner(t), scenarioIn(t, t.TempDir(), text))
			expectRun(t, run, reports.ExitOK)
			if check := isolationOf(t, run); check.Value != level {
				t.Errorf("%s %s was held to %s", sort, reads, check.Value)
			}
		}
	}
}

func postgresRunner(t *testing.T) *workflows.Runner {
	needPrograms(t, "python3")
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); found == nil || os.Geteuid() == 0 {
		testenv.Need(t, errors.New("PostgreSQL must be installed, and the user must not be root"))
	}
	r := rocksRunner(t)
	r.Systems = []cluster.System{declared.Postgres()}
	return r
}

// A run fails if an anomaly that its scenario lists is missing, or if any other appears.
func TestPostgresLevels(t *testing.T) {
	t.Parallel()
	for name, keeps := range map[string]string{"read-committed": "read-committed", "repeatable-read": "snapshot", "serializable": "serializable", "crashes": "serializable"} {
		t.Run(name, func(t *testing.T) {
			if name != "repeatable-read" {
				testenv.Nightly(t)
			}
			run := runOperand(t, postgresRunner(t), "postgres/"+name)
			if got := isolationOf(t, run).Keeps; run.Exit != reports.ExitOK || !strings.HasSuffix(got, keeps) {
				t.Errorf("exit %d, keeps %s: %+v %q", run.Exit, got, run.Findings, run.Reasons)
			}
		})
	}
}

func TestPostgresLosesWhatItDoesNotSync(t *testing.T) {
	testenv.Nightly(t)
	const text = "system: postgres\ncluster: {standby: 0, synchronous_commit: 'off'%s}\n" +
		"steps: [start list-append rate=300/s, {repeat: 3, steps: [sleep 500ms, power-cut primary-0, restart primary-0]}, sleep 500ms]"
	run := runOperand(t, postgresRunner(t), scenarioIn(t, t.TempDir(), fmt.Sprintf(text, "")))
	if !slices.ContainsFunc(run.Findings, func(f checker.Finding) bool { return f.Lost }) {
		t.Errorf("nothing was lost: %+v %q", run.Findings, run.Reasons)
	}
	expectRun(t, runOperand(t, postgresRunner(t), scenarioIn(t, t.TempDir(), fmt.Sprintf(text, ", survive-power-cut: none"))), reports.ExitOK)
}

// listsInDriver is the starter, with only the verb txn. Its driver keeps the lists itself, and runs a line of Python after each transaction.
func listsInDriver(t *testing.T, after string) (dir string) {
	dir = starterWith(t, "driver.py", "def answer(request):\n    reply = {\"id\": request[\"id\"], **perform(request)}\n", `lists = dict()
def answer(request):
    reply = {"id": request["id"], "outcome": "ok", "steps": request["steps"]}
    with printing:
        for step in reply["steps"]:
            if step["op"] == "append":
                lists.setdefault(step["key"], []).append(step["value"])
            else:
                step["members"] = list(lists.get(step["key"], []))
        `+after+"\n")
	file := filepath.Join(dir, "kv.system.yaml")
	text, err := os.ReadFile(file)
	before, _, _ := strings.Cut(string(text), "  verbs:")
	if err := errors.Join(err, os.WriteFile(file, []byte(before+"  verbs: [txn]\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTransactionsOnADriver(t *testing.T) {
	t.Parallel()
	const steps = "steps: [txn store-0 +x +y, start list-append rate=500/s, txn store-0 x +x y, txn store-0 +z]"
	sound := runStarter(t, listsInDriver(t, "pass"), steps)
	expectRun(t, sound, reports.ExitOK)
	if check := isolationOf(t, sound); check.Value != "serializable" || sound.Audit.Read < 3 || sound.Audit.Read != sound.Audit.Keys {
		t.Errorf("got %+v, and the audit %+v", check, sound.Audit)
	}
	expectRun(t, runStarter(t, listsInDriver(t, `lists.pop("z", None)`), steps), reports.ExitViolated, "stale-read")
	expectRun(t, runStarter(t, listsInDriver(t, `reply["violation"] = "overdrawn" if "z" in lists else None`), "audit: false\n"+steps), reports.ExitViolated, "broken-invariant")
	expectRun(t, runStarter(t, listsInDriver(t, `reply["steps"][0].pop("members", None)`), steps), reports.ExitInconclusive)

	found, err := rocksRunner(t).Examine(t.Context(), filepath.Join(listsInDriver(t, `lists.clear()`), "kv.system.yaml"))
	if err != nil || !slices.ContainsFunc(found, func(d cluster.Diagnosis) bool { return d.Subject == "store txn" && !d.OK }) {
		t.Errorf("the doctor said %v, with error %v", found, err)
	}
}
