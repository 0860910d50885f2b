package reference_test

import (
	"cmp"
	"flag"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

var (
	releaseFlag = flag.String("release", "reference", "the `release` that BenchmarkProposal measures")
	buildFlag   = flag.String("build", "", "the `folder` of a build that it measures in place of a release")
	setFlag     = flag.String("set", "", "`overrides` as for --set, with spaces between them and quoted as in a shell")
	runtimeFlag = flag.String("runtime", "process", "docker or process")
	idleFlag    = flag.Duration("idle", time.Minute, "how long the idle row lasts; the proposal's was 10m")
	outFlag     = flag.String("out", "", "a `folder` in which to keep the runs")
	fromFlag    = flag.String("from", "", "measure the runs in this `folder`, and run nothing")
)

// BenchmarkProposal measures each row of the lease proposal's table. The metric
// "met" is 1 if the run held and its figures are as good as the published ones.
func BenchmarkProposal(b *testing.B) {
	for _, row := range []struct {
		scenario, published string
		measure             func(*measured) (met bool)
	}{
		{"ddl-latency", "visible in p50 8.2 ms, p99 16.8 ms", (*measured).visibility},
		{"ddl-burst", "50 to 51 frames a Server, no 503, all listed", (*measured).burst},
		{"idle", "one echo and one Alive a second; no frames, no KV traffic", (*measured).idling},
		{"pd-leader-kill", "streams back in 2.4 s, none fenced", election(2400)},
		{"pd-leader-transfer", "streams back in 0.39 s, none fenced", election(390)},
		{"frozen-server", "503 on resume, fresh 80 ms later", (*measured).frozenServer},
		{"half-open-link", "fenced at echo + 12.001 s, fresh 190 ms after the link returns", (*measured).halfOpen},
		{"ddl-during-handshake", "no change lost", verdictAlone},
		{"graph-opened-late", "no change lost", verdictAlone},
		{"frozen-first-leader", "failed: no leader for 11 s, all fenced for 0.6 to 1.8 s", (*measured).frozenLeader},
	} {
		b.Run(row.scenario, func(b *testing.B) {
			m := &measured{b: b}
			for b.Loop() {
				m.run = runRow(b, "hugegraph/"+row.scenario)
			}
			m.readHistory()
			met := 0.0
			if row.measure(m) && m.run.Verdict == checker.Held {
				met = 1
			}
			b.ReportMetric(met, "met")
			b.ReportMetric(0, "ns/op")
			b.Logf("%s: %s; published: %s", m.run.Release, m.run.Verdict, row.published)
			for _, f := range m.run.Findings {
				b.Logf("%s on %s", f.Kind, f.Node)
			}
		})
	}
}

// runRow runs a named scenario, or finds its run under -from.
func runRow(b *testing.B, name string) (run reports.Run) {
	if *fromFlag != "" {
		archive, err := workflows.Judge{}.Load(b.Context(), *fromFlag)
		if err != nil {
			b.Fatal(err)
		}
		i := slices.IndexFunc(archive.Runs, func(r reports.Run) bool { return r.Scenario == name })
		if i < 0 {
			b.Skip("not run")
		}
		return archive.Runs[i]
	}
	runtime, err := spell.Find("runtime", *runtimeFlag, []cluster.Runtime{process.New(), docker.New("")}, cluster.Runtime.Name)
	if err != nil {
		b.Fatal(err)
	}
	overrides, err := shellquote.Split(*setFlag)
	if err != nil {
		b.Fatal(err)
	}
	r, sources := runner(b, runtime, *releaseFlag, overrides...), find(b, name)
	if r.Build = *buildFlag; r.Build != "" {
		r.Releases = nil
	}
	r.Out, sources[0].Text = cmp.Or(*outFlag, r.Out), adapt(name, sources[0].Text)
	if err := r.Run(b.Context(), sources, func(result reports.Run) { run = result }); err != nil || run.Dir == "" {
		b.Fatalf("%s gave no run: %v %q", name, err, run.Reasons)
	}
	return run
}

// adapt makes the changes that a measurement needs and a check does not.
func adapt(name, scenario string) string {
	switch name {
	case "hugegraph/half-open-link": // frequent reads time the fence
		return strings.Replace(scenario, "\nsteps:\n", "\nsteps:\n  - start scan nodes=server-1 every=2ms\n", 1)
	case "hugegraph/idle": // there is no DDL to count, or to be stale about
		steps := "\nsteps: [scan server, sleep " + idleFlag.String() + ", scan server]\n"
		scenario = regexp.MustCompile(`\nsteps:\n(?: .*\n)+`).ReplaceAllString(scenario, steps)
		return strings.Replace(scenario, "staleness: 12s", "staleness: false", 1)
	}
	return scenario
}

// measured is a run, with its finished operations. Its methods report metrics, in
// milliseconds unless their units say otherwise.
type measured struct {
	b        *testing.B
	run      reports.Run
	ops      map[history.Kind][]history.Op
	refusals int
}

func (m *measured) readHistory() {
	h, err := history.ReadFile(filepath.Join(m.run.Dir, "history.jsonl"))
	if err != nil {
		m.b.Fatal(err)
	}
	m.ops = map[history.Kind][]history.Op{}
	for i := range h.Len() {
		if op := h.Op(i); op.Return != nil {
			m.ops[op.Kind] = append(m.ops[op.Kind], op)
		}
		if h.Row(i).Outcome() == history.Refused {
			m.refusals++
		}
	}
	m.report(float64(m.refusals), "503s")
}

func (m *measured) report(value float64, unit string) float64 {
	m.b.ReportMetric(value, unit)
	return value
}

func milliseconds(ns int64) float64 { return float64(ns) / 1e6 }

// most reports the highest value of a counter among the Servers. If none keeps the
// counter it returns +Inf, which meets no limit.
func (m *measured) most(counter string) float64 {
	var values []int64
	for _, c := range m.run.Counters {
		if c.Name == counter && strings.HasPrefix(c.Node, "server-") {
			values = append(values, c.Value)
		}
	}
	if values == nil {
		return math.Inf(1)
	}
	return m.report(float64(slices.Max(values)), counter)
}

// wait reports a percentile, by nearest rank, of the waits of a kind. If any
// failed, it reports how many and returns +Inf.
func (m *measured) wait(kind history.Kind, share float64, unit string) float64 {
	var lengths []int64
	for _, op := range m.ops[kind] {
		if op.Outcome == history.OK {
			lengths = append(lengths, *op.Return-op.Call)
		}
	}
	if failed := len(m.ops[kind]) - len(lengths); failed > 0 || lengths == nil {
		m.report(float64(failed), "failed-"+string(kind))
		return math.Inf(1)
	}
	slices.Sort(lengths)
	return m.report(milliseconds(lengths[int(math.Ceil(share*float64(len(lengths))))-1]), unit)
}

func (m *measured) visibility() bool {
	p50, p99 := m.wait("visible", 0.5, "p50-ms"), m.wait("visible", 0.99, "p99-ms")
	return p50 <= 8.2 && p99 <= 16.8
}

func (m *measured) burst() bool {
	var length int64
	created := 0
	for _, op := range m.ops[history.Create] {
		length = max(length, *op.Return-m.ops[history.Create][0].Call)
		if op.Outcome == history.OK {
			created++
		}
	}
	listed := map[string]int{} // by each node's last scan
	for _, op := range m.ops[history.Scan] {
		listed[op.Node] = len(op.Items)
	}
	fewest := created
	for _, n := range listed {
		fewest = min(fewest, n)
	}
	m.report(float64(created), "created")
	m.report(float64(fewest), "listed-everywhere")
	// One frame opens the first window of 200 ms, and one closes each.
	windows := math.Ceil(m.report(milliseconds(length), "burst-ms") / 200)
	return m.most("frames") <= 1+windows && fewest == created && m.refusals == 0
}

func (m *measured) idling() bool {
	for _, counter := range []string{"link-bytes-sent", "echoes", "alives"} {
		m.most(counter)
	}
	return m.most("frames")+m.most("kv-reads")+m.most("kv-writes") == 0
}

// unfenced reports whether no Server was fenced, by its own count or by a client's.
// It also reports the longest time from one DDL to the next, or to the last attempt's end.
func (m *measured) unfenced() bool {
	if puts := m.ops[history.Put]; puts != nil {
		last, longest := puts[0].Call, int64(0)
		for _, op := range puts {
			longest = max(longest, *op.Return-last)
			if op.Outcome == history.OK {
				last = max(last, *op.Return)
			}
		}
		m.report(milliseconds(longest), "between-DDLs-ms")
	}
	fenced := m.most("fenced-ms")
	return (fenced == 0 || math.IsInf(fenced, 1)) && m.refusals == 0
}

func election(publishedMS float64) func(*measured) bool {
	return func(m *measured) bool {
		back := m.most("no-stream-ms")
		return m.unfenced() && back <= publishedMS
	}
}

func (m *measured) frozenLeader() bool {
	m.wait("await-leader", 1, "no-leader-ms")
	return m.unfenced()
}

func (m *measured) frozenServer() bool { return m.wait("fresh-after-resume", 1, "fresh-ms") <= 80 }

// halfOpen takes the time of the first 503 from the Server, which alone knows
// when it sent the echo. The fence may come 50 ms after the lease of 12 s.
func (m *measured) halfOpen() bool {
	fresh, fence := m.wait("fresh-after-unstall", 1, "fresh-ms"), m.most("fenced-after-us")
	return fresh <= 190 && fence > 0 && fence <= 12_050_000
}

func verdictAlone(*measured) bool { return true }
