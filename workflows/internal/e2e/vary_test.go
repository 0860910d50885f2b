package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

// slowedLibrary builds the system's RocksDB behind a get that takes some percent longer.
func slowedLibrary(t testing.TB, percent int) string {
	_, err := exec.LookPath("g++")
	testenv.Need(t, err)
	library := filepath.Join(t.TempDir(), "librocksdb.so")
	out, err := exec.CommandContext(t.Context(), "g++", "-O2", "-shared", "-fPIC", fmt.Sprint("-DPERCENT=", percent),
		"testdata/slowget.cc", "-o", library, "-Wl,--no-as-needed", "-lrocksdb", "-ldl").CombinedOutput()
	if err != nil {
		testenv.Need(t, fmt.Errorf("g++ needs RocksDB's headers and library: %w\n%s", err, out))
	}
	return library
}

// expectTurns checks that two runs took turns: each was suspended many times, and neither sent a call in the other's time.
func expectTurns(t *testing.T, a, b reports.Run) {
	t.Helper()
	type call struct {
		at   time.Time
		side int
	}
	var calls []call
	for side, run := range []reports.Run{a, b} {
		if run.Verdict != checker.Held || run.Round == "" || run.Round != a.Round {
			t.Fatalf("side %d is %s in round %q: %q", side, run.Verdict, run.Round, run.Reasons)
		}
		h, err := history.ReadFile(filepath.Join(run.Dir, rundir.HistoryFile))
		if err != nil {
			t.Fatal(err)
		}
		suspensions, inTurns, all := latency.SuspensionsOf(h), 0, 0
		latency.Each(h, func(s *latency.Sample) {
			all++
			if suspensions.Ran(s.Row.Call-1, s.Row.Call+1) > 0 {
				inTurns++
				calls = append(calls, call{h.Header.Started.Add(time.Duration(s.Row.Call)), side})
			}
		})
		// A call may slip past the start of a turn, but the load must not go on.
		if all-inTurns > 4*len(suspensions) {
			t.Errorf("side %d made %d of %d calls while it stood aside", side, all-inTurns, all)
		}
	}
	slices.SortFunc(calls, func(a, b call) int { return a.at.Compare(b.at) })
	if turns := len(slices.CompactFunc(calls, func(a, b call) bool { return a.side == b.side })); turns < 3 {
		t.Errorf("the sides took %d turns", turns)
	}
}

func TestBenchmarksTakeTurnsInSlices(t *testing.T) {
	const scenario = "system: memory\nsteps: [start register rate=1000/s warmup=1ms, sleep 300ms]\n"
	for name, set := range map[string]func(*workflows.Runner){
		"vary":    func(r *workflows.Runner) { r.Vary = []string{"cluster.replicas=[1, 2]"} },
		"release": func(r *workflows.Runner) { r.Releases = []string{"1.0.0", "2.0.0"} },
		"against": func(r *workflows.Runner) { r.Releases, r.Against = []string{"2.0.0"}, "1.0.0" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _ := memoryRunner(t, map[string][]clustertest.Bug{"1.0.0": {}, "2.0.0": {}})
			r.Repeat = 1
			set(r)
			runs, err := tryOperand(t, r, scenarioIn(t, t.TempDir(), scenario))
			if len(runs) == 1 && runs[0].Against != nil {
				runs = append(runs, *runs[0].Against)
			}
			if err != nil || len(runs) != 2 {
				t.Fatalf("%d runs, error %v", len(runs), err)
			}
			expectTurns(t, runs[0], runs[1])
		})
	}
}

func TestLoadInsideANodeTakesTurns(t *testing.T) {
	r := rocksRunner(t)
	r.Repeat, r.Vary = 1, []string{"steps.register.read-rate=[5000/s, max]"}
	runs, err := tryOperand(t, r, scenarioIn(t, t.TempDir(), "system: rocksdb\ncluster: {secondaries: 0}\n"+
		"steps: [load primary keys=100, start register keys=100 write-rate=1000/s read-rate=max operations=200000, sleep 400ms]\n"))
	if err != nil || len(runs) != 2 {
		t.Fatalf("%d runs, error %v", len(runs), err)
	}
	expectTurns(t, runs[0], runs[1])
}

func TestSidesThatAFreezeWouldUpsetRunWhole(t *testing.T) {
	r := rocksRunner(t)
	r.Repeat, r.Vary = 1, []string{"cluster.options.rate_limiter_bytes_per_sec=[10485760, 20971520]"}
	runs, err := tryOperand(t, r, scenarioIn(t, t.TempDir(), "system: rocksdb\ncluster: {secondaries: 0}\nsteps: [start register warmup=1ms, sleep 100ms]\n"))
	if err != nil || len(runs) != 2 || runs[0].Round != "" || runs[0].Operations == 0 {
		t.Errorf("error %v: %+v", err, runs)
	}
}

// BenchmarkVary counts the comparisons that show a difference, between equal builds and with gets that take
// 10% longer. It keeps every core busy meanwhile. A slowdown counts only if p50 shows it within a minute.
func BenchmarkVary(b *testing.B) {
	const scenario = "system: rocksdb\ncluster: {secondaries: 0}\n" +
		"steps: [load primary keys=10000 value-size=100, flush primary, start register keys=10000 write-rate=0/s read-rate=max, sleep 500ms]\n"
	slower := regexp.MustCompile(`p50 of get.* worse`)
	for range runtime.NumCPU() {
		busy := exec.CommandContext(b.Context(), "sh", "-c", "while kill -0 $PPID; do :; done")
		if err := busy.Start(); err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = busy.Wait() })
	}
	for _, percent := range []int{0, 10} {
		b.Run(fmt.Sprintf("%d%%-slower", percent), func(b *testing.B) {
			r, file := rocksRunner(b), scenarioIn(b, b.TempDir(), scenario)
			r.Vary = []string{fmt.Sprintf("build=[%s, %s]", slowedLibrary(b, 0), slowedLibrary(b, percent))}
			var worse, better, runs, longest float64
			for b.Loop() {
				began := time.Now()
				all, err := tryOperand(b, r, file)
				if err = errors.Join(err, os.RemoveAll(r.Out)); err != nil {
					b.Fatal(err)
				}
				var table strings.Builder
				reports.Terminal{Out: &table}.Summary(reports.Index{Runs: all})
				runs, longest = runs+float64(len(all)), max(longest, time.Since(began).Seconds())
				if strings.Contains(table.String(), " better") {
					better++
				} else if percent == 0 && strings.Contains(table.String(), " worse") || slower.MatchString(table.String()) && time.Since(began) <= time.Minute {
					worse++
				}
				fmt.Printf("%d rounds in %.0f s: %q\n", len(all)/2, time.Since(began).Seconds(), regexp.MustCompile(`p50 of get.*|.* (worse|better) in.*`).FindAllString(table.String(), -1))
			}
			b.ReportMetric(worse, "shown-worse")
			b.ReportMetric(better, "shown-better")
			b.ReportMetric(runs/2/float64(b.N), "rounds/op")
			b.ReportMetric(longest, "longest-s")
		})
	}
}
