package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func ledStore(t *testing.T) (dir string) {
	t.Helper()
	t.Parallel()
	needPrograms(t, "redis-server", "redis-cli")
	return copyOf(t, "workflows/internal/e2e/testdata/led")
}

func runLed(t *testing.T, dir, text string) reports.Run {
	t.Helper()
	return runOperand(t, rocksRunner(t), scenarioIn(t, dir, "system: ./led.system.yaml\n"+text))
}

// nodesThatTook lists, in the order of their first success, the nodes on which a kind of operation succeeded.
func nodesThatTook(t *testing.T, run reports.Run, kind history.Kind) (nodes []string) {
	for _, op := range opsOf(t, run, kind) {
		if op.Outcome == history.OK && !slices.Contains(nodes, op.Node) {
			nodes = append(nodes, op.Node)
		}
	}
	return nodes
}

func TestLoadFollowsTheLeader(t *testing.T) {
	run := runLed(t, ledStore(t), `steps:
  - start register rate=100/s write=leader
  - sleep 200ms
  - put follower j
  - hand-over leader 60000 as=old
  - await-failover old
  - sleep 2s
checks: {leaderless: 1m}`)
	expectRun(t, run, reports.ExitOK)
	if took := nodesThatTook(t, run, history.Put); !slices.Equal(took, []string{"member-0", "member-1"}) {
		t.Errorf("writes were taken by %v", took)
	}
	if !slices.ContainsFunc(run.Excuses, func(e checker.Excuse) bool { return e.Rule == "follower" && e.Node == "member-1" }) {
		t.Errorf("the excuses are %+v", run.Excuses)
	}
}

func TestALoadThatFollowersRefuseDoesNotHold(t *testing.T) {
	run := runLed(t, ledStore(t), "steps: [put leader j, start register write=follower, sleep 300ms]")
	expectRun(t, run, reports.ExitInconclusive)
	if !strings.Contains(strings.Join(run.Reasons, " "), "write=leader") {
		t.Errorf("the reasons are %q", run.Reasons)
	}
}

func TestANodeJoinsLaterAndLeaves(t *testing.T) {
	run := runLed(t, ledStore(t), `cluster: {member: 3}
steps: [put leader k, get member k, join member-2, await member-2 k, leave member-1, get member k]`)
	expectRun(t, run, reports.ExitOK)
	var asked []string
	for _, op := range opsOf(t, run, history.Get) {
		asked = append(asked, strings.TrimPrefix(op.Node, "member-"))
	}
	if got := strings.Join(slices.Compact(asked), " "); got != "0 1 2 0 2" {
		t.Errorf("the gets went to %s", got)
	}
	if len(opsOf(t, run, "joined")) != 1 || len(opsOf(t, run, "left")) != 1 {
		t.Error("a change of members is still in force, and would excuse any failure")
	}
}

func TestAFilesOwnFaultIsProvenAndUndone(t *testing.T) {
	dir := ledStore(t)
	marks := func() []string { found, _ := filepath.Glob(dir + "/*.mark"); return found }
	run := runLed(t, dir, "checks: {}\nsteps: [put leader k, mark member-1, unmark member-1, chaos 50ms faults=mark, mark leader, get leader k]")
	expectRun(t, run, reports.ExitOK)
	if len(opsOf(t, run, "mark")) < 3 || marks() != nil {
		t.Errorf("the faults were %v, and left %v", opsOf(t, run, "mark"), marks())
	}
	if err := os.WriteFile(dir+"/member-0.mark", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	expectRun(t, runLed(t, dir, "steps: [put leader k, mark member-0]"), reports.ExitInconclusive)
	if marks() == nil {
		t.Error("the run undid what it had not done")
	}
}

func TestDoctorTriesAClustersParts(t *testing.T) {
	dir := ledStore(t)
	file := filepath.Join(dir, "led.system.yaml")
	text, _ := os.ReadFile(file)
	// A leader that hands over would race with the rest.
	edit := strings.NewReplacer("FAILOVER, TIMEOUT,", "SELECT,", "60000", "1", "outcome: refused", "outcome: fail")
	if err := os.WriteFile(file, []byte(edit.Replace(string(text))), 0o666); err != nil {
		t.Fatal(err)
	}
	found, err := rocksRunner(t).Examine(t.Context(), file)
	for subject, want := range map[string]bool{"member hand-over": true, "member mark": true, "member leave": true, "member join": true, "member follower": false} {
		if !slices.ContainsFunc(found, func(d cluster.Diagnosis) bool { return d.Subject == subject && d.OK == want }) {
			t.Errorf("%s should be %t in %v, with the error %v", subject, want, found, err)
		}
	}
}

func mongoRunner(t *testing.T) *workflows.Runner {
	needPrograms(t, "python3", "micromamba")
	r := rocksRunner(t)
	r.Releases = []string{"8.0.23"}
	return r
}

// expectLossAfter runs one of MongoDB's scenarios with its weak setting.
func expectLossAfter(t *testing.T, r *workflows.Runner, file, fault string) {
	t.Helper()
	r.Overrides = []string{"cluster.w=1"}
	run := runOperand(t, r, "../../../examples/mongodb/"+file)
	var page strings.Builder
	reports.Terminal{Out: &page}.Run(run)
	_, witness, _ := strings.Cut(page.String(), "lost write")
	if run.Exit != reports.ExitViolated || !strings.Contains(witness, " "+fault+" ") {
		t.Errorf("exit %d; want a lost write with %s in its witness:\n%s", run.Exit, fault, &page)
	}
}

func TestMongoDBLosesWritesOnlyWithItsWeakSetting(t *testing.T) {
	t.Run("safe", func(t *testing.T) {
		t.Parallel()
		run := runOperand(t, mongoRunner(t), "../../../examples/mongodb/failover.yaml")
		expectRun(t, run, reports.ExitOK)
		if took := nodesThatTook(t, run, history.Append); len(took) < 2 {
			t.Errorf("only %v took writes", took)
		}
	})
	t.Run("weak", func(t *testing.T) {
		t.Parallel()
		expectLossAfter(t, mongoRunner(t), "failover.yaml", "kill")
	})
}

func TestMongoDBUnderEveryCommand(t *testing.T) {
	testenv.Nightly(t)
	r := mongoRunner(t)
	expectRun(t, runOperand(t, r, "../../../examples/mongodb/members.yaml"), reports.ExitOK)
	r.Runtime = docker.New("")
	testenv.Need(t, r.Runtime.Available(t.Context()))
	expectRun(t, runOperand(t, r, "../../../examples/mongodb/partition.yaml"), reports.ExitOK)
	expectLossAfter(t, r, "partition.yaml", "partition")
	g := gateOf(t, mongoRunner(t), workflows.Gating{Search: workflows.Search{System: "../../../examples/mongodb/mongodb.system.yaml", For: 3 * time.Minute}})
	if g.Exit != reports.ExitOK {
		t.Errorf("the gate exits with %d", g.Exit)
	}
}
