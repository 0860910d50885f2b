package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

// onSystemFile returns a runner, and the first line of a scenario for a system file.
func onSystemFile(t *testing.T, file string) (*workflows.Runner, string) {
	needPrograms(t, "python3")
	path, err := filepath.Abs(file)
	if err != nil {
		t.Fatal(err)
	}
	return &workflows.Runner{Runtime: process.New(), Out: t.TempDir()}, fmt.Sprintf("system: %q\n", path)
}

const journalFile = "testdata/careless/journal.system.yaml"

func runJournal(t *testing.T, text string) reports.Run {
	r, system := onSystemFile(t, journalFile)
	return runOperand(t, r, scenarioIn(t, t.TempDir(), system+text))
}

func sweepJournal(t *testing.T, habit string, what workflows.Sweeping) (x reports.Exploration) {
	r, system := onSystemFile(t, journalFile)
	source := sourceOf("swept", system+"cluster: {habit: "+habit+"}\nsteps: [put store-0 a, put store-0 b]")
	if err := r.Sweep(t.Context(), source, what, func(found reports.Exploration) { x = found }); err != nil {
		t.Fatal(err)
	}
	return x
}

func TestLMDBAndSQLiteLoseWritesOnlyWithoutSyncing(t *testing.T) {
	t.Parallel()
	const steps = `
steps:
  - put store-0 a
  - power-cut store-0
  - restart store-0
  - get store-0 a
  - put store-0 b value-size=9000
  - power-cut store-0 keep=torn
`
	for _, engine := range []string{"lmdb", "lmdb-writemap", "sqlite-wal"} {
		for sync, want := range map[bool]int{true: reports.ExitOK, false: reports.ExitViolated} {
			r, system := onSystemFile(t, "../../../examples/embedded-stores/store.system.yaml")
			run := runOperand(t, r, scenarioIn(t, t.TempDir(), fmt.Sprintf("%scluster: {engine: %s, sync: %t}%s", system, engine, sync, steps)))
			if run.Exit != want {
				t.Errorf("%s with sync=%t: exit %d, %q, %+v", engine, sync, run.Exit, run.Reasons, run.Findings)
			}
		}
	}
}

func TestWhatTheAgentCannotSeeIsNotPassed(t *testing.T) {
	t.Parallel()
	hidden := "may not inspect"
	if os.Geteuid() == 0 {
		hidden = "" // root may inspect any process
	}
	for settings, reason := range map[string]string{
		"habit: hides":                                     hidden,
		"habit: hides, survive-power-cut: none":            "",
		"habit: writes-elsewhere":                          "none reached its data folder",
		"habit: writes-elsewhere, survive-power-cut: none": "",
		"habit: needs-io-uring":                            "io_uring_setup was refused",
	} {
		run := runJournal(t, "cluster: {"+settings+"}\nsteps: [put store-0 k, power-cut store-0]")
		want := reports.ExitInconclusive
		if reason == "" {
			want = reports.ExitOK
		}
		if run.Exit != want || !strings.Contains(strings.Join(run.Reasons, " "), reason) {
			t.Errorf("%s: exit %d, %q, %+v", settings, run.Exit, run.Reasons, run.Findings)
		}
	}
}

func TestAPowerCutOrARestartLandsOnANodeThatIsExiting(t *testing.T) {
	t.Parallel()
	expectRun(t, runJournal(t, `
steps:
  - put store-0 a
  - repeat: 8
    steps: [fail store-0 write journal, put store-0 b, power-cut store-0, restart store-0]
  - repeat: 8
    steps: [fail store-0 write journal, put store-0 b, restart store-0]
`), reports.ExitOK)
}

func TestACallThatIsHeldCanThenFail(t *testing.T) {
	run := runJournal(t, `
cluster: {habit: syncs-again}
steps:
  - hold store-0 sync journal error=ENOSPC
  - together: [put store-0 k, [await-hold store-0, release store-0]]
  - power-cut store-0
`)
	expectRun(t, run, reports.ExitViolated, "stale-read")
	if !strings.Contains(run.Faults[0].Proof, "was held, and then returned ENOSPC") {
		t.Errorf("faults: %+v", run.Faults)
	}
}

func TestASweepFindsASyncThatIsTriedAgain(t *testing.T) {
	t.Parallel()
	x := sweepJournal(t, "syncs-again", workflows.Sweeping{Faults: []string{"fail-cut"}, First: 2})
	want := reports.Point{Step: 2, Node: "store-0", Call: "sync", File: "journal", Nth: 1, Fault: "fail-cut", Error: "ENOSPC", CutAfter: 2, Outcome: reports.PointViolated}
	if len(x.Groups) > 0 {
		want.Group = x.Groups[0].Key
	}
	if x.Exit != reports.ExitViolated || !slices.Contains(x.Sweep.Map, want) {
		t.Errorf("%+v\n%+v", x, x.Sweep)
	}
}

func TestASweepFindsTheFolderThatAFirstStartDoesNotSync(t *testing.T) {
	t.Parallel()
	x := sweepJournal(t, "skips-folder-sync", workflows.Sweeping{Faults: []string{"power-cut"}})
	if x.Exit != reports.ExitViolated || !strings.Contains(x.Groups[0].Finding.Message, "This needs POSIX's rule for folders") {
		t.Fatalf("%+v\n%+v", x, x.Sweep)
	}
	expectRun(t, runJournal(t, `
cluster: {habit: skips-folder-sync}
steps: [reinstall store-0, restart store-0, put store-0 k, power-cut store-0 folders=ext4]
`), reports.ExitOK)
}

func TestASweepOfEveryFaultPassesASoundJournal(t *testing.T) {
	t.Parallel()
	x := sweepJournal(t, "none", workflows.Sweeping{Faults: []string{"fail", "power-cut", "fail-cut", "hold-fail"}})
	covered := map[string]bool{}
	for _, p := range x.Sweep.Map {
		if p.Outcome == reports.PointHeld {
			covered[fmt.Sprint(p.Fault, " in the first start: ", p.Step == 0)] = true
		}
	}
	if x.Exit != reports.ExitOK || x.Sweep.Missed != 0 || len(covered) != 7 {
		t.Errorf("covered %v\n%+v\n%+v", covered, x, x.Sweep)
	}
}
