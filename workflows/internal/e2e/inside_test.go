package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

// expectInside fails unless the nodes themselves issued the given number of streams.
func expectInside(t *testing.T, run reports.Run, streams int) {
	t.Helper()
	lines := opsOf(t, run, history.Workload)
	if inside := slices.DeleteFunc(slices.Clone(lines), func(op history.Op) bool { return !slices.Contains(op.Args, history.Inside) }); len(inside) != streams {
		t.Fatalf("want %d streams inside their nodes, got %v", streams, lines)
	}
}

func caveatKinds(run reports.Run) string {
	var kinds []string
	for _, c := range run.Benchmark.Caveats {
		kinds = append(kinds, c.Kind)
	}
	return strings.Join(kinds, " ")
}

func TestAClosedLoopStopsAtItsLimitAndSaysSo(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		run := runText(t, r, `cluster: {secondaries: 0}
steps:
  - load primary keys=5000 value-size=100
  - start register write=primary read=primary keys=5000 write-rate=0/s read-rate=max workers=1 operations=2000
  - sleep 1500ms
checks: {staleness: 0s}`)
		expectRun(t, run, reports.ExitOK)
		expectInside(t, run, 1)
		if got := caveatKinds(run); busiest(run).Count != 2000 || *run.Benchmark.HitRate != 1 || got != "never-flushed closed-loop stopped-at-limit" {
			t.Errorf("%d gets, hit rate %v, caveats %q", busiest(run).Count, *run.Benchmark.HitRate, got)
		}
	})
}

// A secondary shows writes that the killed primary never answered. Any that the history lacked would be a phantom.
func TestAKilledNodesHistoryExplainsEveryRead(t *testing.T) {
	run := runText(t, rocksRunner(t), `steps:
  - start register keys=4 write-rate=20000/s read-rate=4000/s workers=4 inside=true
  - start catch-up every=5ms
  - repeat: 5
    steps: [sleep 80ms, kill primary, sleep 30ms, restart primary]
  - sleep 100ms
checks: {lost-reads: true}`)
	expectRun(t, run, reports.ExitOK)
	expectInside(t, run, 3)
	if !slices.ContainsFunc(opsOf(t, run, history.Put), func(op history.Op) bool { return op.Outcome == history.Fail }) {
		t.Error("the puts that fell due while the primary was dead are not in the history")
	}
}

func TestAPausedNodeShowsInTheP99OfItsOwnLoad(t *testing.T) {
	run := runText(t, rocksRunner(t), `cluster: {secondaries: 0}
steps: [put primary k0, start register keys=1 write-rate=0/s read-rate=2000/s inside=true, sleep 300ms, pause primary, sleep 400ms, resume primary, sleep 300ms]`)
	expectInside(t, run, 1)
	if got := time.Duration(busiest(run).P99NS); got < 300*time.Millisecond {
		t.Errorf("p99 is %s, though the node stood still for 400 ms of about 1 s", got)
	}
}

func TestLoadInsideANodeFindsTheStaleSecondary(t *testing.T) {
	run := runText(t, rocksRunner(t), `steps:
  - load primary keys=10
  - catch-up secondary-0
  - load primary keys=10
  - flush primary
  - catch-up secondary-0
  - start register read=secondary-0 write-rate=0/s read-rate=1000/s
  - sleep 500ms
checks: {staleness: catch-up}`)
	expectInside(t, run, 1)
	expectRun(t, run, reports.ExitViolated, "stale-read")
}

func TestANodeIssuesReadsBesideTransactions(t *testing.T) {
	run := runText(t, rocksRunner(t), `steps:
  - load primary keys=2
  - start register read=primary keys=2 write-rate=0/s read-rate=2000/s inside=true
  - repeat: 20
    steps: [cas primary key-0, catch-up secondary-0, get secondary-0 key-0]
checks: {staleness: catch-up}`)
	expectInside(t, run, 1)
	expectRun(t, run, reports.ExitOK)
}

func TestLoadThatANodeCannotIssueSaysWhy(t *testing.T) {
	run := runText(t, rocksRunner(t), "steps: [start register write=primary read-rate=0/s wal=false inside=true, sleep 200ms]")
	expectInside(t, run, 0)
	if got := caveatKinds(run); !strings.Contains(got, "not-inside") {
		t.Errorf("caveats: %q", got)
	}
}

// Each WAL write takes 10 ms, so one thread cannot pass 100 puts a second, however fast the machine is.
func TestASearchStopsBelowWhatTheNodeCanDo(t *testing.T) {
	run := runText(t, rocksRunner(t), `cluster: {secondaries: 0}
steps: [slow primary write *.log 10ms, find-rate register read-share=0 workers=1 rate=80/s within=50ms each=300ms, heal]`)
	search := run.Benchmark.Searches[0]
	if search.AtLeast || search.Rate != nil && *search.Rate >= 160 || !slices.ContainsFunc(search.Trials, func(t checker.RateTrial) bool { return !t.Held }) {
		t.Errorf("got %+v", search)
	}
}
