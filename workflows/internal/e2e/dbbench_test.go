package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
)

// turnSeconds is how long each side of BenchmarkBesideDBBench works in one turn.
const turnSeconds = 2

// speeds has a rate a second, and a p50 in microseconds, for each turn.
type speeds struct{ rates, p50s []float64 }

func (s *speeds) add(rate, p50 float64) { s.rates, s.p50s = append(s.rates, rate), append(s.p50s, p50) }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkBesideDBBench has db_bench and stalemate take turns at one job, with one thread, on
// the library that db_bench links. Each figure is the median of the turns. Give it -benchtime 5x.
func BenchmarkBesideDBBench(b *testing.B) {
	const gets, puts = "write-rate=0/s read-rate=max", "write-rate=max read-rate=0/s"
	const values = "value-size=100 compressibility=0.5" // db_bench's defaults
	for _, c := range []struct {
		name               string
		keys               int
		jobs, flush, rates string
	}{
		{"get/100", 100, "readrandom", "", gets},
		{"get/100000", 100_000, "readrandom", "", gets},
		{"get/100000-flushed", 100_000, "flush,readrandom", "flush primary, ", gets},
		{"put/100", 100, "overwrite", "", puts},
		{"put/100000", 100_000, "overwrite", "", puts},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := rocksRunner(b)
			r.Build = dbBenchLibrary(b)
			scenario := fmt.Sprintf("cluster: {secondaries: 0}\nchecks: {staleness: 0s}\n"+
				"steps: [load primary keys=%[1]d %[2]s, %[3]sstart register keys=%[1]d %[2]s %[4]s workers=1, sleep %[5]ds, stop, get primary k0]\n",
				c.keys, values, c.flush, c.rates, turnSeconds)
			var theirs, ours speeds
			for b.Loop() {
				theirs.add(dbBench(b, c.jobs, c.keys))
				run := runText(b, r, scenario)
				expectRun(b, run, reports.ExitOK)
				busy := busiest(run)
				ours.add(busy.PerSecond, float64(busy.Inside.P50NS)/1000)
			}
			for unit, figure := range map[string]float64{
				"ns/op": 0, "db_bench/s": median(theirs.rates), "ours/s": median(ours.rates), "rate-ratio": median(ours.rates) / median(theirs.rates),
				"db_bench-p50-µs": median(theirs.p50s), "ours-p50-µs": median(ours.p50s), "p50-ratio": median(ours.p50s) / median(theirs.p50s),
				// db_bench counts whole microseconds, so below two only its mean says how long a call took.
				"p50-to-mean": median(ours.p50s) * median(theirs.rates) / 1e6,
			} {
				b.ReportMetric(figure, unit)
			}
		})
	}
}

func dbBenchLibrary(b *testing.B) string {
	program, err := exec.LookPath("db_bench")
	testenv.Need(b, err)
	linked, err := exec.CommandContext(b.Context(), "ldd", program).Output()
	library := regexp.MustCompile(`/\S*librocksdb\S*`).Find(linked)
	if library == nil {
		b.Fatalf("%s links no librocksdb.so: %v", program, err)
	}
	return string(library)
}

// dbBench fills the keys, which are as long as ours, and returns the speed of the last job. It
// keeps the library's statistics, as a benchmark of ours does.
func dbBench(b *testing.B, jobs string, keys int) (rate, p50 float64) {
	out, err := exec.CommandContext(b.Context(), "db_bench", "--benchmarks=filluniquerandom,"+jobs, "--histogram", "--statistics", "--db="+b.TempDir(),
		fmt.Sprint("--key_size=", len(fmt.Sprint("k", keys-1))), fmt.Sprint("--num=", keys), fmt.Sprint("--duration=", turnSeconds)).Output()
	all := regexp.MustCompile(`(?s) (\d+) ops/sec.*?P50: ([\d.]+)`).FindAllStringSubmatch(string(out), -1)
	if err != nil || len(all) != 2 {
		b.Fatalf("db_bench: %v\n%s", err, out)
	}
	rate, _ = strconv.ParseFloat(all[1][1], 64)
	p50, _ = strconv.ParseFloat(all[1][2], 64)
	return rate, p50
}

// BenchmarkOwnLateness sets the p50 of ycsb-b's gets, which counts from when each was due, against
// their service time. Give it -benchtime 3x.
func BenchmarkOwnLateness(b *testing.B) {
	var latencies, ratios []float64
	for b.Loop() {
		gets := busiest(runOperand(b, rocksRunner(b), "rocksdb/ycsb-b"))
		latencies, ratios = append(latencies, float64(gets.P50NS)/1000), append(ratios, float64(gets.P50NS)/float64(gets.Service.P50NS))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(latencies), "p50-µs")
	b.ReportMetric(median(ratios), "p50-to-service")
}
