package e2e

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func TestEveryFaultLandsWithProof(t *testing.T) {
	t.Parallel()
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		run := runText(t, r, `
steps:
  - repeat: 4
    steps:
      - put primary f{i}:k
      - flush primary
  - pause secondary-0
  - resume secondary-0
  - pause secondary-0
  - kill secondary-0
  - hide primary *.sst family=f1
  - plant primary 000999.sst
  - heal
  - remove primary *.sst
  - truncate primary *.sst size=10
  - corrupt primary *.sst family=f2 offset=4 size=8
`)
		expectRun(t, run, reports.ExitOK)
		var got []string
		begun := map[int64]string{}
		for _, f := range run.Faults {
			begun[f.ID] = f.Op
			if !f.Landed || f.Proof == "" {
				t.Errorf("%+v has no proof", f)
			}
			got = append(got, strings.TrimSuffix(f.Op+"<"+begun[f.Undoes], "<"))
		}
		want := "pause resume<pause pause kill<pause hide plant unplant<plant unhide<hide restart<kill remove truncate corrupt"
		if strings.Join(got, " ") != want {
			t.Errorf("faults %v; want %s", got, want)
		}
	})
}

func TestAFileFaultTakesTheNthMatchOrAll(t *testing.T) {
	// A plant lands only where there is no such file.
	run := runText(t, rocksRunner(t), `
steps:
  - put primary k
  - repeat: 3
    steps:
      - plant primary note-a{i}
      - plant primary note-b{i}
  - remove primary note-a* nth=2
  - remove primary note-b* all=true
  - plant primary note-a2
  - repeat: 3
    steps: ["plant primary note-b{i}"]
  - remove primary note-a1
  - remove primary note-a3
`)
	expectRun(t, run, reports.ExitOK)
	expectRun(t, runText(t, rocksRunner(t), "steps: [put primary k, flush primary, remove primary *.sst nth=2]"), reports.ExitInconclusive)
}

func TestAFaultThatDoesNotLandIsInconclusive(t *testing.T) {
	for _, step := range []string{"remove primary *.sst", "resume primary", "plant primary CURRENT", "truncate primary LOCK", "corrupt primary LOCK"} {
		// The catch-up would be a wrong outcome, were it reached.
		run := runText(t, rocksRunner(t), "steps: ["+step+", catch-up secondary-0 expect=fail]")
		expectRun(t, run, reports.ExitInconclusive)
		if len(run.Faults) != 1 || run.Faults[0].Landed {
			t.Errorf("%s: faults %+v", step, run.Faults)
		}
	}
}

func TestAHungNodeDoesNotHangTheRun(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		// The values are larger than a socket's buffer, so even sending blocks.
		run := runText(t, r, `
steps:
  - pause primary
  - start register rate=100/s value-size=1MB timeout=20ms read=primary
  - put primary k value-size=4MB timeout=50ms
  - get primary k timeout=50ms
`)
		expectRun(t, run, reports.ExitOK)
		for _, put := range opsOf(t, run, history.Put) {
			if put.Outcome != history.Unknown {
				t.Errorf("a put to a paused node ended as %s", put.Outcome)
			}
		}
	})
}

func TestExpectations(t *testing.T) {
	for steps, kinds := range map[string][]string{
		"put primary j, kill primary, put primary k":         nil,
		"kill primary, put primary k expect=fail":            nil,
		"kill primary, put primary k expect=ok":              {"wrong-outcome"},
		"put primary k expect=fail":                          {"wrong-outcome"},
		"put primary k, await secondary-0 k within=20ms":     {"wrong-outcome"},
		"put primary k, start catch-up, await secondary-0 k": nil,
	} {
		t.Run(steps, func(t *testing.T) {
			expectRun(t, runText(t, rocksRunner(t), "steps: ["+steps+"]"), min(len(kinds), reports.ExitViolated), kinds...)
		})
	}
	run := runText(t, rocksRunner(t), "steps: [kill primary, put primary k, restart primary, put primary k]")
	if puts := opsOf(t, run, history.Put); puts[0].Expect != history.Any || puts[1].Expect != history.OK {
		t.Errorf("expected %s while killed and %s once restarted", puts[0].Expect, puts[1].Expect)
	}
}

func TestAnUnaskedExitIsACrash(t *testing.T) {
	t.Parallel()
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		watcher := &spy{Runtime: r.Runtime}
		r.Runtime = watcher
		go func() {
			// The planted file says that the steps have begun.
			for ; t.Context().Err() == nil; time.Sleep(time.Millisecond) {
				if node := watcher.node("secondary-0"); node != nil {
					if _, err := os.Stat(filepath.Join(node.Data(), "ready")); err == nil {
						_ = syscall.Kill(node.Process().PID, syscall.SIGKILL)
						return
					}
				}
			}
		}()
		run := runText(t, r, "steps: [put primary k, plant primary ready, await secondary-0 k within=2s expect=any]")
		expectRun(t, run, reports.ExitViolated, "crash")
	})
}

func TestTheSeedDecidesTheSchedule(t *testing.T) {
	faultsOf := func(seed int64) (faults []string) {
		r := rocksRunner(t)
		r.Seed = &seed
		run := runText(t, r, "steps:\n  - chaos 300ms faults=kill,pause,hide file=CURRENT every=10ms")
		expectRun(t, run, reports.ExitOK)
		for _, f := range run.Faults {
			faults = append(faults, f.Op+" "+f.Node)
		}
		return faults
	}
	if first := faultsOf(1); len(first) < 20 || !slices.Equal(first, faultsOf(1)) || slices.Equal(first, faultsOf(2)) {
		t.Errorf("seed 1 gave %v; want the same again, and another for seed 2", first)
	}
}

func TestFilesBelongToTheUserAndNodesEnd(t *testing.T) {
	t.Parallel()
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		watcher := &spy{Runtime: r.Runtime}
		watcher.closing = func() {
			info, err := os.Stat(filepath.Join(watcher.node("primary").Data(), "CURRENT"))
			if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
				t.Errorf("CURRENT is not the user's: %v", err)
			}
		}
		r.Runtime = watcher
		expectRun(t, runText(t, r, "steps: [pause primary]"), reports.ExitOK)
		for _, name := range []string{"primary", "secondary-0"} {
			node := watcher.node(name)
			if _, err := os.Stat(node.Data()); err == nil || syscall.Kill(node.Process().PID, 0) == nil {
				t.Errorf("%s or its folder outlived the run", name)
			}
		}
	})
}

// failingPrograms is a runtime whose nodes exit at once, whatever they are told to run.
type failingPrograms struct{ cluster.Runtime }

type failingSandbox struct{ cluster.Sandbox }

type failingNode struct{ cluster.Node }

func (r failingPrograms) Open(ctx context.Context, space *cluster.Workspace) (cluster.Sandbox, error) {
	sandbox, err := r.Runtime.Open(ctx, space)
	return failingSandbox{sandbox}, err
}

func (s failingSandbox) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	node, err := s.Sandbox.Add(ctx, spec)
	return failingNode{node}, err
}

func (n failingNode) Start(ctx context.Context, _ cluster.Command) error {
	return n.Node.Start(ctx, cluster.Command{Path: "sh", Args: []string{"-c", "echo no such library; exit 1"}})
}

func TestANodeThatCannotStartIsNoCrash(t *testing.T) {
	r := rocksRunner(t)
	r.Runtime = failingPrograms{r.Runtime}
	run := runOperand(t, r, "rocksdb/missing-sst")
	expectRun(t, run, reports.ExitInconclusive)
	if !strings.Contains(run.Reasons[0], "no such library") {
		t.Errorf("the reasons are %q", run.Reasons)
	}
}
