package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

const planted = "workflows/internal/e2e/testdata/planted"

func runPlanted(t *testing.T, text string) reports.Run {
	t.Helper()
	needPrograms(t, "python3")
	return runOperand(t, rocksRunner(t), scenarioIn(t, copyOf(t, planted), "system: ./store.system.yaml\n"+text))
}

func TestThePlantedSuite(t *testing.T) {
	t.Parallel()
	needPrograms(t, "python3")
	const shards = 4 // most of the time is spent waiting for time-outs
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			r, ran := rocksRunner(t), 0
			r.Shard = workflows.Shard{Index: shard + 1, Of: shards}
			sources, err := r.Catalog.Suite("testdata/planted/suite.yaml")
			if err == nil {
				err = r.Run(t.Context(), sources, func(run reports.Run) {
					ran++
					if run.Exit != reports.ExitOK || run.Planted == (run.Verdict == checker.Held) {
						reports.Terminal{Out: t.Output()}.Run(run)
						t.Fail()
					}
				})
			}
			if err != nil || ran == 0 {
				t.Errorf("%d runs, and the error %v", ran, err)
			}
		})
	}
}

func TestAScenarioSaysHowMuchIsChecked(t *testing.T) {
	t.Parallel()
	const lossy = "cluster: {bug: no-sync}\nsteps: [put store-0 a, power-cut store-0, restart store-0, get store-0 other]\n"
	for fields, want := range map[string]string{
		"":                        "violated: lost-write",
		"checks: {monotonic: no}": "violated: lost-write",
		"checks: {}":              "measured, nothing checked",
		"checks: {}\naudit: true": "violated: lost-write",
		"audit: false\nchecks: {availability: 1s}": "held, but nothing was read back",
	} {
		run := runPlanted(t, lossy+fields)
		// The copy in the run's folder must mean the same.
		for _, run := range []reports.Run{run, runOperand(t, rocksRunner(t), filepath.Join(run.Dir, "scenario.yaml"))} {
			var text strings.Builder
			reports.Terminal{Out: &text}.Run(run)
			if !strings.Contains(text.String(), "\n"+want+"\n") || strings.Contains(text.String(), "stale ") {
				t.Errorf("with %q:\n%s", fields, &text)
			}
		}
	}
}

func TestAKnownBugCoversOnlyWhatTheAuditMeetsAgain(t *testing.T) {
	const steps = "steps: [put primary k, put primary j, catch-up secondary-0, put primary k, put primary j, flush primary, catch-up secondary-0, get secondary-0 k]\n"
	run := runText(t, rocksRunner(t), steps+"checks: {linearizable: true}\nknown: [{releases: '< 11.10.0', finds: [not-linearizable]}]")
	expectRun(t, run, reports.ExitOK, "not-linearizable")
	if len(run.Findings) != 2 || run.Findings[1].Key != "j" || !run.Findings[1].Audit {
		t.Errorf("the audit did not add the other key: %+v", run.Findings)
	}
	run = runText(t, rocksRunner(t), strings.Replace(steps, "get secondary-0 k", "stats secondary-0 expect=fail", 1)+"known: [{releases: '< 11.10.0', finds: [wrong-outcome]}]")
	expectRun(t, run, reports.ExitViolated, "wrong-outcome", "stale-read")
}

func TestTheAuditAddsNoCatchUpAndNoLatency(t *testing.T) {
	run := runText(t, rocksRunner(t), "steps: [put primary k, catch-up secondary-0, get secondary-0 k, put primary k, put primary j, pause secondary-0]\nchecks: {linearizable: true}")
	expectRun(t, run, reports.ExitOK)
	timed := 0
	for _, l := range run.Latency {
		timed += l.Count
	}
	// The two nodes' first opens are timed too.
	if run.Audit.Keys != 2 || run.Audit.Read != 2 || timed != 7 || *run.StalenessNS != 0 || len(run.Faults) != 1 {
		t.Errorf("audit %+v, %d operations timed, staleness %d, faults %v", run.Audit, timed, *run.StalenessNS, run.Faults)
	}
}

func TestTheAuditSamplesManyKeys(t *testing.T) {
	run := runText(t, rocksRunner(t), "cluster: {secondaries: 0}\nsteps: [load primary keys=150000, put primary newest]")
	expectRun(t, run, reports.ExitOK)
	if a := run.Audit; a.Keys != 150_001 || a.Read < 100_000 || a.Read == a.Keys || !a.Sampled {
		t.Errorf("audit %+v", a)
	}
}

func TestTheAuditRestartsANodeThatAnErrorHasStopped(t *testing.T) {
	run := runText(t, rocksRunner(t), "steps: [put primary a, fail primary sync *.log, put primary b sync=true]")
	expectRun(t, run, reports.ExitOK)
	if !slices.ContainsFunc(run.Excuses, func(e checker.Excuse) bool { return e.Node == "primary" }) || run.Audit.Read != 2 {
		t.Errorf("audit %+v, excuses %+v", run.Audit, run.Excuses)
	}
}

func TestAnAuditStepRunsAlone(t *testing.T) {
	for _, steps := range []string{"[start register, audit]", "[{together: [audit, put primary k]}]"} {
		_, err := tryOperand(t, rocksRunner(t), scenarioIn(t, t.TempDir(), "system: rocksdb\nsteps: "+steps))
		if err == nil || !strings.Contains(err.Error(), "my.yaml:2: an audit runs alone") {
			t.Errorf("%s: %v", steps, err)
		}
	}
}

func TestACompactionThatFailsIsNotOK(t *testing.T) {
	const steps = "steps: [put primary k, flush primary, put primary k, flush primary, %s compact primary expect=ok]"
	expectRun(t, runText(t, rocksRunner(t), fmt.Sprintf(steps, "")), reports.ExitOK)
	expectRun(t, runText(t, rocksRunner(t), fmt.Sprintf(steps, "fail primary write *.sst,")), reports.ExitViolated, "wrong-outcome")
}

// Before 9.4.0, a checkpoint links a closed WAL that was never synced.
func TestWhatThePrimaryMayLoseIsStillOwedByACheckpoint(t *testing.T) {
	const text = `
cluster:
  secondaries: 0
  readers: 1
  options: {write_buffer_size: 65536, max_write_buffer_number: 8, min_write_buffer_number_to_merge: 6}
steps:
  - put primary first sync=true
  - put primary large value-size=200KB
  - put primary last
  - checkpoint primary copy flush=false
  - power-cut primary
  - restart primary
  - reopen reader-0 from=copy
`
	r := rocksRunner(t)
	expectRun(t, runText(t, r, text), reports.ExitOK)
	r.Releases = []string{"8.11.4"}
	run := runText(t, r, text)
	expectRun(t, run, reports.ExitViolated, "stale-read")
	if !run.Findings[0].Lost {
		t.Errorf("not called lost: %s", run.Findings[0].Message)
	}
}

func TestASearchThatFindsNoRateIsInconclusive(t *testing.T) {
	expectRun(t, runPlanted(t, "steps: [find-rate register within=1us each=50ms rate=100/s]"), reports.ExitInconclusive)
}

func TestAFullDiskInALogIsTheMachinesFault(t *testing.T) {
	for said, exit := range map[string]int{"No space left on device": reports.ExitInconclusive, "Something else": reports.ExitViolated} {
		needPrograms(t, "python3")
		dir := copyOf(t, planted)
		program, err := os.ReadFile(filepath.Join(dir, "store.py"))
		if err != nil {
			t.Fatal(err)
		}
		dying := strings.Replace(string(program), "def write(key, value):\n", "def write(key, value):\n    if key == 'b': print('"+said+"', flush=True); os._exit(1)\n", 1)
		if err := os.WriteFile(filepath.Join(dir, "store.py"), []byte(dying), 0o666); err != nil {
			t.Fatal(err)
		}
		run := runOperand(t, rocksRunner(t), scenarioIn(t, dir, "system: ./store.system.yaml\nsteps: [put store-0 a, put store-0 b]"))
		if run.Exit != exit || len(opsOf(t, run, history.Put)) != 2 {
			t.Errorf("%s: exit %d, %v", said, run.Exit, run.Reasons)
		}
	}
}

func TestAFaultExcusesNothingOnANodeThatItCannotReach(t *testing.T) {
	const text = "cluster: {store: 2, bug: rare-error}\nsteps: [pause store-1, 'get store-0 k{1..9}']\naudit: false\nchecks: {availability: [{nodes: [store-1], max: 1s}]}"
	run := runPlanted(t, text)
	expectRun(t, run, reports.ExitInconclusive)
	if !strings.Contains(run.Reasons[0], "1 of 9 get operations on store-0 failed") {
		t.Errorf("the reasons are %q", run.Reasons)
	}
}
