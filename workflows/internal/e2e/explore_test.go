package e2e

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// narrowed is a system that declares no options, only some verbs and one file to hide, so that a
// test finds a bug in few cases. It keeps the first theme that has the last of them.
type narrowed struct {
	cluster.System
	verbs []string
}

type reusablePlan interface {
	cluster.Plan
	cluster.Reuser
	cluster.Explorable
}

type narrowedPlan struct {
	reusablePlan
	verbs []string
}

func (n narrowed) Configure(decode func(any) error) (cluster.Plan, error) {
	plan, err := n.System.Configure(decode)
	return narrowedPlan{plan.(reusablePlan), n.verbs}, err
}

func (p narrowedPlan) Space(want cluster.Want) cluster.Space {
	space := p.reusablePlan.Space(want)
	theme := space.Themes[slices.IndexFunc(space.Themes, func(t cluster.Theme) bool {
		last := p.verbs[len(p.verbs)-1]
		return slices.ContainsFunc(t.Moves, func(m cluster.Move) bool { return strings.HasPrefix(m.Step, last+" ") })
	})]
	theme.Options, theme.Tunings, theme.Races = nil, nil, 0
	theme.Moves = slices.DeleteFunc(theme.Moves, func(m cluster.Move) bool {
		return slices.ContainsFunc(append([]string{m.Step}, m.Then...), func(step string) bool {
			return !slices.Contains(p.verbs, strings.Fields(step)[0]) || strings.Contains(step, "=")
		})
	})
	if at := slices.IndexFunc(theme.Pools, func(p cluster.Pool) bool { return p.Name == "file" }); at >= 0 {
		theme.Pools[at].Words = []cluster.Word{{Text: "CURRENT"}}
	}
	space.Themes = []cluster.Theme{theme}
	return space
}

func exploreWith(ctx context.Context, t *testing.T, r *workflows.Runner, search workflows.Search, verbs ...string) (x reports.Exploration) {
	t.Helper()
	search.System, search.Jobs = "rocksdb", 1
	r.Systems[0], r.Seed = narrowed{r.Systems[0], verbs}, new(int64(1))
	if err := r.Explore(ctx, search, func(found reports.Exploration) { x = found }); err != nil {
		t.Fatal(err)
	}
	return x
}

// onNote lets a test act when the user is told something.
type onNote struct {
	testenv.Quiet
	do func(string)
}

func (o onNote) Note(text string) { o.do(text) }

func TestExploreKeepsAShrunkKnownBugWhenInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r := rocksRunner(t)
	r.Progress = onNote{do: func(text string) {
		if strings.HasPrefix(text, "found") {
			interrupt()
		}
	}}
	x := exploreWith(ctx, t, r, workflows.Search{Cases: 500}, "put", "catch-up", "compact", "flush")
	if len(x.Groups) != 1 || x.Exit != reports.ExitOK {
		t.Fatalf("%+v", x)
	}
	g := x.Groups[0]
	if g.Scenario != "rocksdb/stale-after-flush" || g.Length > 6 || g.Reproduced == 0 || g.Reproduced != g.Tries {
		t.Errorf("%+v", g)
	}
	// If it is the audit that reads the key, that breaks other checks too.
	expectStale := func(run reports.Run) {
		t.Helper()
		if run.Exit != reports.ExitViolated || !slices.ContainsFunc(run.Findings, func(f checker.Finding) bool { return f.Kind == "stale-read" }) {
			t.Errorf("exit %d with %+v", run.Exit, run.Findings)
		}
	}
	expectStale(runOperand(t, rocksRunner(t), g.File))
	if page, _ := os.ReadFile(filepath.Join(x.Dir, reports.PageFile)); !strings.Contains(string(page), `href="findings/`+g.Name+`.yaml"`) {
		t.Errorf("the page does not link to the group:\n%s", page)
	}
	run, err := workflows.Judge{}.Path(t.Context(), g.History)
	if err != nil {
		t.Fatal(err)
	}
	expectStale(run)
}

// A catch-up may fail while CURRENT is hidden, and need not. It is only from 10.4.2 on that it does.
func TestExploreListsAnAnswerThatChanged(t *testing.T) {
	r := rocksRunner(t)
	r.Releases, r.Against = []string{"10.4.2"}, "10.2.1"
	x := exploreWith(t.Context(), t, r, workflows.Search{Cases: 400}, "put", "catch-up", "hide")
	if x.Exit != reports.ExitOK || len(x.Differences) != 1 || !slices.Equal(x.Differences[0].Shape, []string{"remove primary CURRENT"}) {
		t.Errorf("%+v", x)
	}
}

// Values start at 1 in every case, so anything left from the last would be a phantom.
func TestExploreFindsNothingWithoutAFlush(t *testing.T) {
	x := exploreWith(t.Context(), t, rocksRunner(t), workflows.Search{Cases: 25}, "put", "delete", "batch", "catch-up")
	if x.Exit != reports.ExitOK || x.Cases != 25 || x.Judged != 25 || x.Runs >= 25 || x.Failing != 0 {
		t.Errorf("%+v", x)
	}
}

func TestEveryDeclaredStepIsValid(t *testing.T) {
	r := referenceRunner(t)
	r.Systems = append(r.Systems, rocksRunner(t).Systems...)
	for i, release := range []string{"reference", ""} {
		inner := &suite.Runner{Systems: r.Systems, Runtime: r.Runtime, Progress: r.Progress}
		empty := scenario.NewDraft(r.Systems[i].Name())
		j := testbed.Job{Want: inner.Want(release, "")}
		j.Scenario, _ = empty.Scenario("empty", nil)
		if err := j.Configure(t.Context(), r.Systems); err != nil {
			t.Fatal(err)
		}
		generator, err := generate.New(empty.Root, j.Space(), grammar.New(j.Verbs(), j.Space(), nil), nil)
		if err != nil {
			t.Fatal(err)
		}
		invalid := 0
		for n := range int64(300) {
			var c testbed.Job
			if c.Scenario, err = generator.Case(1, n, generate.Steering{Shared: 0.5, Room: generator.MostCases()}).Scenario("case", nil); err != nil {
				t.Fatal(err)
			}
			if c.Configure(t.Context(), r.Systems) != nil {
				invalid++
			}
		}
		// The few have such as a flush of a family that no key of the case is in.
		if invalid > 30 {
			t.Errorf("%s: %d of 300 cases have a step that is not valid", j.Scenario.System, invalid)
		}
	}
}

// A need that the scenario does not have would be passed over, and the entry would then fit more failures.
func TestEachListedNeedIsOneOfItsScenarios(t *testing.T) {
	r := rocksRunner(t)
	inner := &suite.Runner{Systems: r.Systems, Runtime: r.Runtime, Progress: r.Progress}
	sources, err := r.Catalog.Find("rocksdb/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range sources {
		if !strings.Contains(source.Text, "needs:") {
			continue
		}
		j := testbed.Job{Want: inner.Want("", "")}
		j.Scenario, _ = scenario.Parse(scenario.Source{Text: source.Text}, nil)
		if err := j.Configure(t.Context(), r.Systems); err != nil {
			t.Fatal(err)
		}
		has := causes.NeedsOf(grammar.New(j.Verbs(), j.Space(), nil), cases.DraftOf(&j)).Names()
		for _, known := range j.Scenario.Known {
			if slices.ContainsFunc(known.Needs, func(need string) bool { return !slices.Contains(has, need) }) {
				t.Errorf("%s needs %q, but has %q", source.Name, known.Needs, has)
			}
		}
	}
}

func referenceRunner(t *testing.T) *workflows.Runner {
	return &workflows.Runner{Systems: []cluster.System{hugegraph.New(reference.New())}, Runtime: process.New(), Out: t.TempDir(), Progress: testenv.Quiet{}}
}

// twiceOnOneCluster runs a scenario twice, and fails unless it holds both times on the same nodes.
func twiceOnOneCluster(t *testing.T, r *workflows.Runner, release, text string) {
	t.Helper()
	s, err := scenario.Parse(scenario.Source{Text: text}, nil)
	if err != nil {
		t.Fatal(err)
	}
	watched := &spy{Runtime: r.Runtime}
	inner := &suite.Runner{Systems: r.Systems, Runtime: watched, Progress: r.Progress}
	runner := cases.NewRunner(inner, inner.Want(release, ""), 1, t.TempDir())
	defer runner.Close()
	watched.closing = func() {
		if runner.Runs() < 2 {
			t.Error("the cluster was not reused")
		}
	}
	for range 2 {
		if trial, err := runner.Try(t.Context(), s.Draft(), time.Minute); err != nil || trial.Result.Verdict != "held" || trial.Dropped != nil {
			t.Fatalf("%v: %v: %v %+v", err, trial.Dropped, trial.Result.Reasons, trial.Result.Findings)
		}
	}
}

func TestACaseSeesNothingOfTheLast(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		twiceOnOneCluster(t, r, "", `{system: rocksdb, checks: {staleness: catch-up}, steps: [scan primary, scan secondary-0,
			put primary k, flush primary, put primary j, scan primary, catch-up secondary-0, scan secondary-0, hide primary CURRENT, pause secondary-0, kill primary]}`)
	})
	twiceOnOneCluster(t, referenceRunner(t), "reference", `{system: hugegraph, cluster: {pds: 1, servers: 2}, checks: {staleness: 12s, lost-updates: true},
		steps: [scan server-1, get server-1 list, create server-0 k, append server-0 list, "put server-0 label:k",
			scan server-1 fresh=true, get server-1 list fresh=true, "get server-1 label:k fresh=true", pause server-1]}`)
}

// A worker that was given up may still make its call, which the next case would see.
func TestANodeIsKeptOnlyIfItFinishedItsLoad(t *testing.T) {
	for step, want := range map[string]int{"sleep 1ms": 1, "pause primary": 2} {
		r := rocksRunner(t)
		watched, clusters := &spy{Runtime: r.Runtime}, 0
		watched.closing = func() { clusters++ }
		inner := &suite.Runner{Systems: r.Systems, Runtime: watched, Progress: r.Progress}
		runner := cases.NewRunner(inner, inner.Want("", ""), 1, t.TempDir())
		timeout := map[int]string{1: "1m", 2: "50ms"}[want]
		for _, steps := range []string{"start register inside=true rate=1000/s timeout=" + timeout + ", sleep 50ms, " + step + ", stop", "scan primary"} {
			s, _ := scenario.Parse(scenario.Source{Text: "{system: rocksdb, cluster: {secondaries: 0}, audit: false, steps: [" + steps + "]}"}, nil)
			if trial, err := runner.Try(t.Context(), s.Draft(), time.Minute); err != nil || trial.Dropped != nil || len(trial.Result.Findings) > 0 {
				t.Fatalf("%v: %v: %+v", err, trial.Dropped, trial.Result.Findings)
			}
		}
		if err := runner.Close(); err != nil || clusters != want {
			t.Errorf("after %q, two cases took %d clusters, want %d: %v", step, clusters, want, err)
		}
	}
}

func TestShrinkTurnsLoadIntoASequence(t *testing.T) {
	r := rocksRunner(t)
	run := runText(t, r, `
cluster: {secondaries: 2, options: {write_buffer_size: 1048576}}
steps:
  - start register keys=20 rate=400/s
  - start catch-up nodes=secondary-0 rate=20/s
  - put primary quiet:k
  - together: [sleep 200ms, catch-up secondary-1]
  - put primary quiet:k
  - compact primary
  - stop
  - catch-up secondary-1
  - get secondary-1 quiet:k
checks: {staleness: catch-up, atomic: true}
`)
	file := filepath.Join(t.TempDir(), "bug.yaml")
	s, err := r.Shrink(t.Context(), workflows.Shrinking{Run: run.Dir, Kind: "stale-read", File: file, For: 10 * time.Minute})
	want := []string{"- put primary k", "- catch-up secondary-0", "- put primary k", "- flush primary", "- catch-up secondary-0", "- get secondary-0 k"}
	if err != nil || s.Exit != reports.ExitOK || !slices.Equal(s.Steps, want) || strings.Contains(s.Scenario, "options") || strings.Contains(s.Scenario, "atomic") {
		t.Fatalf("%+v, %v", s, err)
	}
	expectRun(t, runOperand(t, r, file), reports.ExitViolated, "stale-read")
}

func TestASearchSharesTheNodesOfAStoreThatStartsSlowly(t *testing.T) {
	needPrograms(t, "python3")
	dir := copyOf(t, planted)
	file, starts := filepath.Join(dir, "store.system.yaml"), filepath.Join(dir, "starts")
	text, _ := os.ReadFile(file)
	slow := strings.Replace(string(text), "  store:\n", "  store:\n    setup: [sh, -c, 'echo >> \"$0\"; sleep 0.5', \"{here}/starts\"]\n", 1)
	if err := os.WriteFile(file, []byte(slow), 0o666); err != nil {
		t.Fatal(err)
	}
	const cases = 8
	r := rocksRunner(t)
	err := r.Explore(t.Context(), workflows.Search{System: file, Cases: cases, Jobs: 1}, func(x reports.Exploration) {
		// Each case writes the same few keys, so one that saw an earlier case's would fail.
		if lines, _ := os.ReadFile(starts); x.Cases != cases || x.Failing > 0 || len(lines) > cases/2 {
			t.Errorf("after %d first starts: %+v", len(lines), x)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}
