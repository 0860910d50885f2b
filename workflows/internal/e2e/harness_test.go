package e2e

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

// The long tests spend most of their time waiting for nodes, so more of them than there are
// cores run at once. Tests that depend on speed are not parallel, and run before them.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // a default, which the command line overrides
	os.Exit(m.Run())
}

// rocksRunner runs the real library in processes.
func rocksRunner(t testing.TB) *workflows.Runner {
	t.Helper()
	_, err := exec.LookPath("mvn")
	testenv.Need(t, err)
	return &workflows.Runner{Systems: []cluster.System{rocksdb.New()}, Runtime: process.New(), Out: t.TempDir(), Progress: testenv.Quiet{}}
}

func inBothRuntimes(t *testing.T, test func(*testing.T, *workflows.Runner)) {
	for _, runtime := range []cluster.Runtime{process.New(), docker.New("")} {
		t.Run(runtime.Name(), func(t *testing.T) {
			testenv.Need(t, runtime.Available(t.Context()))
			r := rocksRunner(t)
			r.Runtime = runtime
			test(t, r)
		})
	}
}

// scenarioIn saves a scenario as my.yaml.
func scenarioIn(t testing.TB, dir, text string) string {
	t.Helper()
	file := filepath.Join(dir, "my.yaml")
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return file
}

func tryOperand(t testing.TB, r *workflows.Runner, operand string) (runs []reports.Run, err error) {
	t.Helper()
	sources, err := r.Catalog.Find(operand)
	if err == nil {
		err = r.Run(t.Context(), sources, func(run reports.Run) { runs = append(runs, run) })
	}
	return runs, err
}

func runOperand(t testing.TB, r *workflows.Runner, operand string) reports.Run {
	t.Helper()
	runs, err := tryOperand(t, r, operand)
	if err != nil || len(runs) != 1 {
		t.Fatalf("%d runs, error %v", len(runs), err)
	}
	return runs[0]
}

func runText(t testing.TB, r *workflows.Runner, text string) reports.Run {
	t.Helper()
	return runOperand(t, r, scenarioIn(t, t.TempDir(), "system: rocksdb\n"+text))
}

// expectRun holds a run to its exit status and its kinds of finding.
func expectRun(t testing.TB, run reports.Run, exit int, kinds ...string) {
	t.Helper()
	var found []string
	for _, f := range run.Findings {
		found = append(found, f.Kind)
	}
	slices.Sort(found)
	if run.Exit != exit || !slices.Equal(slices.Compact(found), slices.Sorted(slices.Values(kinds))) {
		reports.Terminal{Out: t.Output()}.Run(run)
		t.Fatalf("exit %d with %v; want exit %d with %v", run.Exit, found, exit, kinds)
	}
}

// opsOf returns a run's operations of one kind, in order of id.
func opsOf(t testing.TB, run reports.Run, kind history.Kind) (ops []history.Op) {
	t.Helper()
	h, err := history.ReadFile(filepath.Join(run.Dir, rundir.HistoryFile))
	if err != nil {
		t.Fatal(err)
	}
	for i := range h.Len() {
		if op := h.Op(i); op.Kind == kind && !op.Audit {
			ops = append(ops, op)
		}
	}
	slices.SortFunc(ops, func(a, b history.Op) int { return int(a.ID - b.ID) })
	return ops
}

// spy is a runtime that lets a test see a run's nodes.
type spy struct {
	cluster.Runtime
	nodes sync.Map
	// dir is the workspace of the latest run.
	dir string
	// closing is called while the nodes and their files are still there.
	closing func()
}

type spySandbox struct {
	cluster.Sandbox
	spy *spy
}

func (s *spy) Abilities() cluster.Abilities { return cluster.Want{}.On(s.Runtime).Abilities() }

func (s *spy) Open(ctx context.Context, space *cluster.Workspace) (cluster.Sandbox, error) {
	s.dir = space.Dir
	sandbox, err := s.Runtime.Open(ctx, space)
	return spySandbox{sandbox, s}, err
}

func (s *spy) node(name string) cluster.Node {
	found, _ := s.nodes.Load(name)
	node, _ := found.(cluster.Node)
	return node
}

func (s spySandbox) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	node, err := s.Sandbox.Add(ctx, spec)
	s.spy.nodes.Store(spec.Name, node)
	return node, err
}

func (s spySandbox) Close(ctx context.Context) error {
	if s.spy.closing != nil {
		s.spy.closing()
	}
	return s.Sandbox.Close(ctx)
}

// busiest returns the latency of the kind of operation that a run had most of.
func busiest(run reports.Run) checker.Latency {
	return slices.MaxFunc(run.Latency, func(a, b checker.Latency) int { return a.Count - b.Count })
}

func sourceOf(name, text string) (source workflows.Source) {
	source.Name, source.Text = name, text
	return source
}
