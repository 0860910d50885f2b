package hugegraph_test

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	gopsutil "github.com/shirou/gopsutil/v3/process"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

type logged struct {
	cluster.Sandbox
	logs string
}

func (l logged) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	spec.Log = filepath.Join(l.logs, spec.Name+".log")
	return l.Sandbox.Add(ctx, spec)
}

func configure(settings string) (cluster.Plan, error) {
	return hugegraph.New().Configure(func(into any) error { return yaml.UnmarshalWithOptions([]byte(settings), into, yaml.Strict()) })
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// requireSoftware skips on a machine that cannot run HugeGraph.
func requireSoftware(tb testing.TB) {
	tb.Helper()
	for _, d := range hugegraph.New().Diagnose(tb.Context()) {
		if !d.OK {
			testenv.Need(tb, errors.New(d.Detail))
		}
	}
}

// prepare fetches the default release.
func prepare(tb testing.TB, settings string) cluster.Plan {
	tb.Helper()
	requireSoftware(tb)
	plan := must(configure(settings))(tb)
	must(plan.Prepare(tb.Context(), cluster.Want{Progress: testenv.Quiet{}}))(tb)
	return plan
}

// start starts the plan as processes, shows use what came of it, and ends them.
func start(tb testing.TB, plan cluster.Plan, use func(cluster.Cluster, error)) {
	tb.Helper()
	space := must(cluster.NewWorkspace())(tb)
	defer space.Close()
	sandbox := must(process.New().Open(tb.Context(), space))(tb)
	defer sandbox.Close(context.Background())
	recorder := must(history.NewRecorder(io.Discard, history.Header{}))(tb)
	defer recorder.Close()
	logs := tb.TempDir()
	c, err := plan.Start(tb.Context(), cluster.Env{Sandbox: logged{sandbox, logs}, Dir: space.Dir, Logs: logs, Recorder: recorder, Progress: testenv.Quiet{}})
	if err == nil {
		defer c.Close(context.Background())
	}
	use(c, err)
}

// BenchmarkStart times 3 PDs, a Store and 3 Servers from nothing until each
// Server has served a DDL, under each tuning. A first start, which is not timed,
// fills the cache. cpu-s/op is the nodes' CPU time, which other load disturbs less.
//
//	go test ./cluster/hugegraph -run '^$' -bench Start -benchtime 1x
func BenchmarkStart(b *testing.B) {
	start(b, prepare(b, "{pds: 1, servers: 1}"), func(c cluster.Cluster, err error) { must(c, err)(b) })
	for _, tuning := range []string{"stock", "quick"} {
		b.Run(tuning, func(b *testing.B) {
			plan := prepare(b, "jvm: "+tuning)
			var took time.Duration
			var cpu float64
			for b.Loop() {
				began := time.Now()
				start(b, plan, func(c cluster.Cluster, err error) {
					took += time.Since(began)
					must(c, err)(b)
					for _, n := range plan.Layout().Nodes {
						times := must((&gopsutil.Process{Pid: int32(c.Node(n.Name).Process().PID)}).Times())(b)
						cpu += times.User + times.System
					}
				})
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took.Seconds()/float64(b.N), "s/op")
			b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
		})
	}
}
