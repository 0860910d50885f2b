package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/internal/machinecode"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

var (
	gateFor         = flag.Duration("gate-for", time.Minute, "the budget of each gate on a real system")
	brokenFor       = flag.Duration("broken-for", 6*time.Second, "the budget of each gate on a library with a broken function")
	brokenFunctions = flag.Int("broken-functions", 10, "how many of RocksDB's functions to break, one at a time")
)

func gateOf(t *testing.T, r *workflows.Runner, what workflows.Gating) reports.Gate {
	t.Helper()
	g, err := r.Gate(t.Context(), what)
	if err != nil {
		t.Fatal(err)
	}
	reports.Terminal{Out: t.Output()}.Gate(g)
	return g
}

func needMeasuredCode(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("code is measured only on x86-64")
	}
}

func TestAGatesReportsAllGiveItsDecision(t *testing.T) {
	for release, want := range map[string]string{"1.1.0": "same: no regression", "1.2.0": "worse: "} {
		r, _ := memoryRunner(t, map[string][]clustertest.Bug{
			"1.0.0": {clustertest.StaleAfterFlush}, "1.1.0": {clustertest.StaleAfterFlush}, "1.2.0": {clustertest.StaleAfterFlush, clustertest.StaleDelete},
		})
		r.Releases, r.Against = []string{release}, "1.0.0"
		g := gateOf(t, r, workflows.Gating{Search: workflows.Search{System: "memory", Cases: 30, Jobs: 1, FailFast: true}})
		if !strings.HasPrefix(g.Headline(), want) || !strings.Contains(g.Headline(), "code not measured") || (g.Exit == reports.ExitOK) != (release == "1.1.0") {
			t.Errorf("%s exits with %d, and the headline %q", release, g.Exit, g.Headline())
		}
		for _, file := range []string{"index.html", "summary.md"} {
			if text, _ := os.ReadFile(filepath.Join(r.Out, file)); !strings.Contains(string(text), g.Headline()) {
				t.Errorf("%s lacks the headline", file)
			}
		}
		junit, _ := os.ReadFile(filepath.Join(r.Out, "junit.xml"))
		later, err := workflows.Judge{}.Load(t.Context(), r.Out)
		if err != nil || later.Exit() != g.Exit || strings.Contains(string(junit), "<failure") != (g.Exit == reports.ExitViolated) {
			t.Errorf("the folder is read back as %+v, with the error %v, and has\n%s", later, err, junit)
		}
	}
}

func TestASearchIsMeasuredInBothRuntimes(t *testing.T) {
	needMeasuredCode(t)
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		corpus := t.TempDir()
		x := exploreWith(t.Context(), t, r, workflows.Search{Cases: 3, Corpus: corpus}, "put")
		kept, _ := os.ReadDir(corpus)
		if c := x.Coverage; x.Failing > 0 || c == nil || c.FunctionsReached < 1000 || c.BlocksReached > c.Blocks/4 || len(kept) == 0 {
			t.Errorf("it kept %d cases, and has the coverage %+v in %+v", len(kept), c, x)
		}
	})
}

func TestAGateNamesWhatAReleaseChanged(t *testing.T) {
	testenv.Nightly(t)
	needMeasuredCode(t)
	r := rocksRunner(t)
	r.Releases, r.Against = []string{"8.3.3"}, "8.3.2"
	g := gateOf(t, r, workflows.Gating{Search: workflows.Search{System: "rocksdb", For: *gateFor}})
	classes, ran := map[string]bool{}, false
	for _, f := range g.Counted() {
		classes[strings.Split(f.Function, "::")[1]] = true
		ran = ran || f.Function == "rocksdb::MergingIterator::SeekImpl" && f.Reached
	}
	if fmt.Sprint(classes) != "map[CompactionMergingIterator:true GenericRateLimiter:true MergingIterator:true]" || !ran {
		t.Errorf("the changes are %+v", g.Changed)
	}
}

func TestNoGatePassesAnIllegalInstruction(t *testing.T) {
	testenv.Nightly(t)
	needMeasuredCode(t)
	sound := cachedLibrary(t, "11.8.1")
	library, err := machinecode.Read(sound)
	if err != nil {
		t.Fatal(err)
	}
	random, caught := testenv.Random(t), 0
	for range *brokenFunctions {
		content, err := os.ReadFile(sound)
		if err != nil {
			t.Fatal(err)
		}
		at := int(library.TextOffset) + library.Functions[random.IntN(len(library.Functions))].Start
		copy(content[at:], "\x0f\x0b")
		r := rocksRunner(t)
		r.Build, r.Against = filepath.Join(t.TempDir(), "librocksdb.so"), sound
		if err := os.WriteFile(r.Build, content, 0o666); err != nil {
			t.Fatal(err)
		}
		// A library that crashes as it is probed is refused, which is no pass either.
		g, err := r.Gate(t.Context(), workflows.Gating{Search: workflows.Search{System: "rocksdb", For: *brokenFor, FailFast: true}})
		t.Logf("at %#x: exit %d, error %v: %+v", at, g.Exit, err, g.Counted())
		if err != nil || g.Exit == reports.ExitViolated {
			caught++
		} else if g.Exit == reports.ExitOK || !slices.ContainsFunc(g.Counted(), func(f reports.ChangedFunction) bool { return !f.Reached }) {
			t.Errorf("with an illegal instruction at %#x, the gate says %s", at, g.Notes())
		}
	}
	t.Logf("%d of %d gates failed, and the rest were inconclusive", caught, *brokenFunctions)
}

// The gate gets only the system file, with each of the suite's settings. By day, one bug stands for all.
func TestAGateTellsThePlantedStoresFromTheSoundOnes(t *testing.T) {
	needPrograms(t, "python3")
	sources, err := workflows.Catalog{}.Suite("testdata/planted/suite.yaml")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, source := range sources {
		name, settings := source.Entry.Name, source.Entry.Set
		if strings.Contains(source.Text, "replica: 1") {
			name, settings = name+"+replica", append(settings, "cluster.replica=1")
		}
		if seen[name] || testenv.ByNight(name != "unsynced-delete", false) {
			continue
		}
		seen[name] = true
		t.Run(name, func(t *testing.T) {
			r := rocksRunner(t)
			r.Overrides = settings
			g := gateOf(t, r, workflows.Gating{Search: workflows.Search{System: "testdata/planted/store.system.yaml", For: *gateFor, FailFast: true}})
			broken := strings.Contains(fmt.Sprint(g.Promises), "violated")
			if want := map[bool]int{true: reports.ExitViolated}[source.Entry.Planted()]; g.Exit != want || broken != source.Entry.Planted() {
				t.Errorf("the gate exits with %d, want %d", g.Exit, want)
			}
		})
	}
}

// BenchmarkMeasuring runs the same generated cases without coverage and with it, and gives the ratio
// of the CPU time that the harness and the nodes took. Reading the library is part of the cost.
func BenchmarkMeasuring(b *testing.B) {
	outer := rocksRunner(b)
	cpuOf := func(measured bool) float64 {
		r, before := &suite.Runner{Systems: outer.Systems, Runtime: outer.Runtime, Progress: outer.Progress}, cpuSeconds()
		j, err := r.OfSystem(b.Context(), "bench", "rocksdb")
		if err == nil {
			err = j.Prepare(b.Context())
		}
		if err == nil && measured {
			r.Coverage, err = j.OpenCoverage(b.Context(), nil)
		}
		if err != nil {
			b.Fatal(err)
		}
		if measured {
			defer r.Coverage.Release()
		}
		generator, err := generate.New(scenario.NewDraft("rocksdb").Root, j.Space(), grammar.New(j.Verbs(), j.Space(), nil), nil)
		if err != nil {
			b.Fatal(err)
		}
		runner := cases.NewRunner(r, j.Want, 1, b.TempDir())
		runner.Searching, runner.KeepProcesses, runner.SearchSettings = true, true, j.Space().SearchSettings
		for n := range int64(b.N) {
			_, _ = runner.Try(b.Context(), generator.Case(1, n+1, generate.Steering{}), cases.Limit) // a few cases do not suit the release
		}
		if err := runner.Close(); err != nil {
			b.Fatal(err)
		}
		return cpuSeconds() - before
	}
	cpuOf(false) // the first pass also pays for probing the library
	plain, measured := cpuOf(false), cpuOf(true)
	b.ReportMetric(measured/plain, "cpu-ratio")
	b.ReportMetric(plain, "plain-cpu-s")
}

func cpuSeconds() (total float64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it cannot fail for these
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	return total
}
