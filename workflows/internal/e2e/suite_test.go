package e2e

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

func TestKeepDropsOnlyItsOwnOldResults(t *testing.T) {
	dir, first := t.TempDir(), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	if err := os.Mkdir(filepath.Join(dir, "20200101-000000.000000-mine"), 0o777); err != nil {
		t.Fatal(err)
	}
	for _, day := range []int{0, 20, 20, 40} {
		run := reports.Run{Started: first.AddDate(0, 0, day)}
		run.Format, run.Scenario, run.Verdict = history.Format, "../a", "held"
		if err := (&rundir.Archive{Index: reports.Index{Runs: []reports.Run{run}}}).Keep(dir); err != nil {
			t.Fatal(err)
		}
	}
	entries, _ := os.ReadDir(dir)
	if runs, err := workflows.LoadBaseline(t.Context(), dir); err != nil || len(runs) != 2 || len(entries) != 3 {
		t.Errorf("%d runs in %v, and error %v", len(runs), entries, err)
	}
}

func TestNodesAreSampled(t *testing.T) {
	t.Parallel()
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		run := runText(t, r, "steps: [put primary k, restart secondary-0]")
		pids := map[string]map[int]bool{}
		data, _ := os.ReadFile(filepath.Join(run.Dir, rundir.SamplesFile))
		samples, _ := history.ReadSamples(bytes.NewReader(data))
		for _, s := range samples {
			if pids[s.Node] == nil {
				pids[s.Node] = map[int]bool{}
			}
			if s.RSSBytes > 1e6 && s.Threads > 1 && s.OpenFiles > 2 {
				pids[s.Node][s.PID] = true
			}
		}
		if got := fmt.Sprint(len(pids["primary"]), len(pids["secondary-0"]), len(pids[history.Harness])); got != "1 2 1" {
			t.Errorf("processes sampled: %v", pids)
		}
	})
}

// BenchmarkFrozenNode freezes a real node for 1 s in every 10. A tenth of the
// gets wait evenly from 0 to 1 s, so arithmetic gives a p99 of 900 ms.
func BenchmarkFrozenNode(b *testing.B) {
	r := &workflows.Runner{Systems: []cluster.System{rocksdb.New()}, Runtime: process.New(), Out: b.TempDir(), Progress: testenv.Quiet{}}
	source := sourceOf("frozen", `
system: rocksdb
steps:
  - start register write-rate=0 read=secondary-0 read-rate=500/s
  - repeat: 3
    steps: [sleep 4s, pause secondary-0, sleep 1s, resume secondary-0, sleep 5s]
  - stop
`)
	err := r.Run(b.Context(), []workflows.Source{source}, func(run reports.Run) {
		if len(run.Latency) == 0 || run.Latency[0].Service == nil {
			b.Fatal(run.Reasons)
		}
		gets := run.Latency[0]
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(gets.P99NS)/1e6, "p99-ms")
		b.ReportMetric(100*math.Abs(float64(gets.P99NS)/900e6-1), "%-from-900ms")
		b.ReportMetric(float64(gets.Service.P99NS)/1e6, "service-p99-ms")
	})
	if err != nil {
		b.Fatal(err)
	}
}
