package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func TestEveryFaultInsideACallLandsWithProof(t *testing.T) {
	t.Parallel()
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		run := runText(t, r, `
steps:
  - put primary a
  - hold secondary-0 list .
  - together:
      - catch-up secondary-0 expect=ok
      - [await-hold secondary-0, pause secondary-0, put primary b, resume secondary-0, release secondary-0]
  - slow primary sync *.log 20ms
  - put primary b sync=true
  - heal
  - power-cut secondary-0 list .
  - catch-up secondary-0 expect=unknown
  - restart secondary-0
  - power-cut primary sync *.sst
  - put primary c
  - flush primary expect=unknown
  - heal
  - pause secondary-0
  - kill primary
  - power-cut primary keep=random seed=7
  - restart primary
  - fail primary write *.log error=ENOSPC
  - put primary d expect=unknown
  - reopen primary
  - put primary e
  - reopen secondary-0
  - scan secondary-0
  - scan primary
checks: {staleness: catch-up}
`)
		expectRun(t, run, reports.ExitOK)
		var proofs strings.Builder
		for _, f := range run.Faults {
			fmt.Fprintf(&proofs, "%s %s: %s\n", f.Op, f.Node, f.Proof)
		}
		for _, want := range []string{
			`hold secondary-0: getdents64 of \. at \S+ was held`,
			`slow primary: fdatasync of \d+\.log at \S+ waited 20ms`,
			`power-cut secondary-0: getdents64 of \. at \S+ never ran: primary, secondary-0 ended`,
			`power-cut primary: f\w*sync of \d+\.sst at \S+ never ran`,
			`power-cut primary: secondary-0 ended; the disk lost .* seed=7`,
			`fail primary: write of \d+\.log at \S+ returned ENOSPC`,
		} {
			if !regexp.MustCompile(want).MatchString(proofs.String()) {
				t.Errorf("no proof like %q in\n%s", want, &proofs)
			}
		}
		if put := opsOf(t, run, history.Put)[2]; *put.Return-put.Call < 20e6 {
			t.Errorf("the slowed put took %d ns", *put.Return-put.Call)
		}
	})
}

func TestACallThatNeverCameDidNotLand(t *testing.T) {
	for _, steps := range []string{
		"fail primary sync *.sst", "slow primary any nothing 1s", "power-cut primary rename CURRENT, heal",
		"hold primary sync *.log nth=2, put primary k sync=true, release primary", "await-hold primary",
		"hold primary read *, await-hold primary timeout=1ms",
	} {
		run := runText(t, rocksRunner(t), "steps: ["+steps+"]")
		expectRun(t, run, reports.ExitInconclusive)
		if len(run.Faults) == 0 || run.Faults[0].Landed || len(opsOf(t, run, "restart")) > 0 {
			t.Errorf("%s: faults %+v", steps, run.Faults)
		}
	}
}

func TestWrongCallStepsAreRefused(t *testing.T) {
	for step, want := range map[string]string{
		"fail primary reed *":                      `did you mean "read"`,
		"fail primary read ../x":                   "not inside the node's data folder",
		"fail primary read * times=0":              "or all",
		"fail primary read * error=EBAD":           "EACCES",
		"hold primary read * nth=0":                "the limit is 1",
		"slow primary read * soon":                 "a duration",
		"power-cut primary sync":                   "CALL PATTERN",
		"power-cut primary seed=3":                 "keep=random",
		"chaos 1s faults=fail call=everything":     "unknown file call",
		"chaos 1s faults=await-hold nodes=primary": "unknown fault",
	} {
		_, err := tryOperand(t, rocksRunner(t), scenarioIn(t, t.TempDir(), "system: rocksdb\nsteps:\n  - "+step))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "my.yaml:3") {
			t.Errorf("%s: got %v, want %q", step, err, want)
		}
	}
}

func TestTheManifestScenarioHoldsWithoutItsFault(t *testing.T) {
	t.Parallel()
	source, err := new(workflows.Catalog).Named("rocksdb/manifest-read-error")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(source.Text, "system: rocksdb\n")
	text, _, _ = strings.Cut(text, "known:")
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		expectRun(t, runText(t, r, text), reports.ExitViolated, "stale-read")
		expectRun(t, runText(t, r, regexp.MustCompile(`  - fail .*\n`).ReplaceAllString(text, "")), reports.ExitOK)
	})
}

func TestAnErrorExcusesFailuresOnlyUntilTheNodeReopens(t *testing.T) {
	run := runText(t, rocksRunner(t), `
steps:
  - fail primary sync *.log
  - put primary a sync=true
  - heal
  - put primary b
  - reopen primary
  - put primary c
`)
	expectRun(t, run, reports.ExitOK)
	var got []string
	for _, put := range opsOf(t, run, history.Put) {
		got = append(got, fmt.Sprint(put.Outcome, "/", put.Expect))
	}
	if want := []string{"unknown/any", "unknown/any", "ok/ok"}; !slices.Equal(got, want) {
		t.Errorf("outcomes and expectations %v, want %v", got, want)
	}
}

// callSpy is a runtime that notes each node's filter, and can change the disk after a power cut.
type callSpy struct {
	cluster.Runtime
	probe               error
	filters             sync.Map
	beforeCut, afterCut func(data string)
}

type callSpySandbox struct {
	cluster.Sandbox
	spy *callSpy
}

type callSpyNode struct {
	cluster.Node
	cluster.Interceptor
	cluster.Inspector
	spy *callSpy
}

func (s *callSpy) ProbeCalls(context.Context) error { return s.probe }

func (s *callSpy) Open(ctx context.Context, space *cluster.Workspace) (cluster.Sandbox, error) {
	sandbox, err := s.Runtime.Open(ctx, space)
	return callSpySandbox{sandbox, s}, err
}

func (s callSpySandbox) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	s.spy.filters.Store(spec.Name, spec.Intercept)
	node, err := s.Sandbox.Add(ctx, spec)
	if err != nil {
		return nil, err
	}
	return callSpyNode{node, node.(cluster.Interceptor), node.(cluster.Inspector), s.spy}, nil
}

func (n callSpyNode) DropUnsynced(ctx context.Context, how cluster.PowerCut) (cluster.PowerLoss, error) {
	if n.spy.beforeCut != nil {
		n.spy.beforeCut(n.Data())
	}
	loss, err := n.Interceptor.DropUnsynced(ctx, how)
	if n.spy.afterCut != nil {
		n.spy.afterCut(n.Data())
	}
	return loss, err
}

func TestNodesAreFilteredOnlyAsTheScenarioNeeds(t *testing.T) {
	r := rocksRunner(t)
	runtime := &callSpy{Runtime: r.Runtime}
	r.Runtime = runtime
	const steps = "cluster: {secondaries: 2}\nsteps: [fail secondary-0 list ., catch-up secondary-0, power-cut secondary-0]"
	expectRun(t, runText(t, r, steps), reports.ExitOK)
	for node, want := range map[string]cluster.Interception{
		"primary": {PowerCuts: true}, "secondary-0": {Calls: cluster.ListCalls}, "secondary-1": {},
	} {
		if got, _ := runtime.filters.Load(node); got != want {
			t.Errorf("%s was started with %+v, want %+v", node, got, want)
		}
	}

	runtime.probe = errors.New("the kernel is too old")
	_, err := tryOperand(t, r, scenarioIn(t, t.TempDir(), "system: rocksdb\n"+steps))
	if unsupported, ok := errors.AsType[*cluster.UnsupportedError](err); !ok || !strings.Contains(unsupported.Reason, "too old") {
		t.Errorf("got %v, want the reason why it is unsupported", err)
	}
	expectRun(t, runText(t, r, "steps: [put primary k]"), reports.ExitOK)
}

func TestAPowerCutRevokesOnlyTheUnsyncedEnd(t *testing.T) {
	const steps = `
cluster: {secondaries: 0}
steps:
  - put primary flushed
  - flush primary
  - put primary before
  - put primary synced sync=true
  - put primary after
  - power-cut primary
  - restart primary
  - get primary before
  - scan primary
checks: {staleness: 0s}
`
	r := rocksRunner(t)
	run := runText(t, r, steps)
	expectRun(t, run, reports.ExitOK)
	last, opens := opsOf(t, run, history.Put)[3], opsOf(t, run, "open")
	if revoked := opens[len(opens)-1].Revokes; !slices.Equal(revoked, []int64{last.ID}) {
		t.Errorf("revoked %v, want only %d", revoked, last.ID)
	}
	if items := opsOf(t, run, history.Scan)[0].Items; len(items) != 3 {
		t.Errorf("the primary kept %d keys, want all but the last", len(items))
	}

	// A disk that loses what was synced is caught.
	r.Runtime = &callSpy{Runtime: r.Runtime, afterCut: func(data string) { rewriteWAL(t, data, func([]byte) []byte { return nil }) }}
	expectRun(t, runText(t, r, steps), reports.ExitViolated, "stale-read")
}

// rewriteWAL changes the only WAL in a folder.
func rewriteWAL(t *testing.T, data string, change func([]byte) []byte) {
	wals, _ := filepath.Glob(filepath.Join(data, "*.log"))
	if len(wals) != 1 {
		t.Errorf("WALs: %v", wals)
		return
	}
	content, err := os.ReadFile(wals[0])
	if err := errors.Join(err, os.WriteFile(wals[0], change(content), 0o666)); err != nil {
		t.Error(err)
	}
}

func TestAHoleAmongUnsyncedWritesIsCaught(t *testing.T) {
	const steps = `
cluster: {secondaries: 0}
steps: [put primary a, put primary b, put primary c, power-cut primary, restart primary, get primary a, get primary b]
checks: {staleness: 0s}
`
	// The WAL is saved before the cut, and a part of its three records is put back after it.
	for _, c := range []struct {
		keep  []int
		exit  int
		finds []string
	}{{[]int{0}, reports.ExitOK, nil}, {[]int{0, 1, 2}, reports.ExitOK, nil}, {[]int{1, 2}, reports.ExitViolated, []string{"stale-read"}}} {
		r := rocksRunner(t)
		var whole []byte
		r.Runtime = &callSpy{
			Runtime:   r.Runtime,
			beforeCut: func(data string) { rewriteWAL(t, data, func(b []byte) []byte { whole = b; return b }) },
			afterCut: func(data string) {
				records := slices.Collect(slices.Chunk(whole, len(whole)/3))
				rewriteWAL(t, data, func([]byte) (kept []byte) {
					for _, i := range c.keep {
						kept = append(kept, records[i]...)
					}
					return kept
				})
			},
		}
		expectRun(t, runText(t, r, steps), c.exit, c.finds...)
	}
}

func TestATraceListsTheSystemsCallsInsideTheirSteps(t *testing.T) {
	t.Parallel()
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		run := runText(t, r, `
steps: [trace primary durable=true, trace secondary-0, put primary a sync=true, put primary b sync=true, catch-up secondary-0]
`)
		expectRun(t, run, reports.ExitOK)
		during := func(step history.Op, sort cluster.CallSet) (calls []cluster.FileCall) {
			for _, op := range opsOf(t, run, history.FileCall) {
				if call, ok := nemesis.TracedCall(op); ok && call.Sort == sort && op.Node == step.Node && step.Call <= op.Call && op.Call <= *step.Return {
					calls = append(calls, call)
				}
			}
			return calls
		}
		puts := opsOf(t, run, history.Put)
		first, second := during(puts[0], cluster.SyncCalls), during(puts[1], cluster.SyncCalls)
		if len(first) == 0 || len(second) != 1 || first[0].Durable >= second[0].Durable || !strings.HasSuffix(second[0].File, ".log") {
			t.Errorf("the puts synced %+v and %+v", first, second)
		}
		// RocksDB lists the folder once, in two calls. The node's own look at it is not traced.
		if lists := during(opsOf(t, run, history.CatchUp)[0], cluster.ListCalls); len(lists) != 2 {
			t.Errorf("the catch-up listed %+v", lists)
		}
		if len(run.Faults) > 0 || puts[0].Expect != history.OK {
			t.Errorf("a trace is no fault, yet there are %+v, and a put expects %q", run.Faults, puts[0].Expect)
		}
	})
}

func TestChaosTakesFaultsInsideACall(t *testing.T) {
	for _, fault := range []string{"fail", "hold", "slow"} {
		run := runText(t, rocksRunner(t), `
steps:
  - start catch-up rate=200/s
  - chaos 100ms faults=`+fault+` nodes=secondary call=open file=CURRENT every=20ms
`)
		expectRun(t, run, reports.ExitOK)
		if len(run.Faults) < 2 || run.Faults[0].Op != fault {
			t.Errorf("%s: faults %+v", fault, run.Faults)
		}
	}
}
