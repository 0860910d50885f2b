package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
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

// BenchmarkVary counts the comparisons that show a difference, between equal builds and with
// gets that take 30% longer. Give it -benchtime 20x.
func BenchmarkVary(b *testing.B) {
	const scenario = "system: rocksdb\ncluster: {secondaries: 0}\n" +
		"steps: [load primary keys=10000 value-size=100, flush primary, start register keys=10000 write-rate=0/s read-rate=max, sleep 200ms]\n"
	for _, percent := range []int{0, 30} {
		b.Run(fmt.Sprintf("%d%%-slower", percent), func(b *testing.B) {
			r, file := rocksRunner(b), scenarioIn(b, b.TempDir(), scenario)
			r.Vary = []string{fmt.Sprintf("build=[%s, %s]", slowedLibrary(b, 0), slowedLibrary(b, percent))}
			var worse, better, runs float64
			for b.Loop() {
				r.Out = b.TempDir()
				all, err := tryOperand(b, r, file)
				if err != nil {
					b.Fatal(err)
				}
				var table strings.Builder
				reports.Terminal{Out: &table}.Summary(reports.Index{Runs: all})
				runs += float64(len(all))
				if strings.Contains(table.String(), " better") {
					better++
				} else if strings.Contains(table.String(), " worse") {
					worse++
				}
			}
			b.ReportMetric(worse, "shown-worse")
			b.ReportMetric(better, "shown-better")
			b.ReportMetric(runs/2/float64(b.N), "rounds/op")
		})
	}
}
