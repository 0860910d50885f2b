package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func sweepText(t testing.TB, r *workflows.Runner, text string, what workflows.Sweeping) (x reports.Exploration) {
	t.Helper()
	source := sourceOf("swept", "system: rocksdb\n"+text)
	if err := r.Sweep(t.Context(), source, what, func(found reports.Exploration) { x = found }); err != nil {
		t.Fatal(err)
	}
	return x
}

const oneCatchUp = "steps: [put primary a, flush primary, put primary b, reopen secondary-0, put primary c, flush primary, put primary d, catch-up secondary-0]"

func TestASweepFindsTheReadThatFailsInSilence(t *testing.T) {
	t.Parallel()
	r := rocksRunner(t)
	x := sweepText(t, r, oneCatchUp, workflows.Sweeping{Faults: []string{"fail"}, First: 8})
	want := reports.Point{Step: 8, Node: "secondary-0", Call: "read", File: "MANIFEST-*", Nth: 1, Fault: "fail", Error: "EIO", Outcome: reports.PointViolated}
	if len(x.Groups) > 0 {
		want.Group = x.Groups[0].Key
	}
	if x.Exit != reports.ExitOK || !slices.Contains(x.Sweep.Map, want) || x.Sweep.Covered < 20 || x.Groups[0].Scenario != "rocksdb/manifest-read-error" {
		t.Fatalf("%+v\n%+v", x, x.Sweep)
	}
	expectRun(t, runOperand(t, r, x.Groups[0].File), reports.ExitViolated, "stale-read")
	page, _ := os.ReadFile(filepath.Join(x.Dir, reports.PageFile))
	if !strings.Contains(string(page), `class="point violated" href="#`+x.Groups[0].Name+`" data-tip="fail read #1 with EIO: violated"`) {
		t.Errorf("the page has no map:\n%s", page)
	}
}

func TestASweepOfPowerCutsTellsTwoReleasesApart(t *testing.T) {
	t.Parallel()
	const text = `cluster: {secondaries: 0}
steps: [put primary a sync=true, create-family primary late, reopen primary, drop-family primary late, put primary b sync=true, flush primary]`
	r, last := rocksRunner(t), workflows.Sweeping{Faults: []string{"power-cut"}, First: 6}
	r.Releases, r.Against = []string{"7.4.4"}, "11.8.1"
	if x := sweepText(t, r, text, last); x.Exit != reports.ExitViolated || x.Groups[0].Change != compare.Worse {
		t.Errorf("7.4.4: %+v", x)
	}
	r.Releases, r.Against = nil, ""
	if x := sweepText(t, r, text, last); x.Verdict != checker.Held || x.Sweep.Covered < 3 {
		t.Errorf("11.8.1: %+v\n%+v", x, x.Sweep)
	}
}

// A step that is no operation ends the playback, so with one in front every case really runs.
func TestPowerCutsThatArePlayedBackAgreeWithRealOnes(t *testing.T) {
	t.Parallel()
	const steps = `put primary a sync=true, put primary n wal=false, create-family primary late, batch primary late:x b, reopen primary,
  catch-up secondary-0, get secondary-0 a, drop-family primary late, ingest primary i, put primary b sync=true, flush primary]`
	r := rocksRunner(t)
	for release, hasBug := range map[string]bool{"7.4.4": true, "11.8.1": false} {
		r.Releases = []string{release}
		// violated returns the steps in which a cut loses something.
		violated := func(first string) (lossy []int, played int) {
			x := sweepText(t, r, "steps: ["+first+", "+steps, workflows.Sweeping{Faults: []string{"power-cut"}, First: 9})
			for _, p := range x.Sweep.Map {
				if p.Outcome == reports.PointViolated {
					lossy = append(lossy, p.Step)
				}
				if p.Played {
					played++
				}
			}
			return slices.Compact(slices.Sorted(slices.Values(lossy))), played
		}
		got, played := violated("sleep 0s")
		want, alsoPlayed := violated("heal")
		if !slices.Equal(got, want) || hasBug != (want != nil) || played < 3 || alsoPlayed > 0 {
			t.Errorf("%s: with %d cases played back, cuts in the steps %v lose data; with %d, those in %v", release, played, got, alsoPlayed, want)
		}
	}
}

func TestASweepOfHeldCallsInASuite(t *testing.T) {
	dir := t.TempDir()
	scenarioIn(t, dir, "system: rocksdb\ncluster: {secondaries: 0}\nsteps: [put primary a, put primary b sync=true, get primary a]")
	file := filepath.Join(dir, "suite.yaml")
	if err := os.WriteFile(file, []byte("entries: [{run: my.yaml, sweep: [hold]}]"), 0o666); err != nil {
		t.Fatal(err)
	}
	sources, err := new(workflows.Catalog).Suite(file)
	if err != nil {
		t.Fatal(err)
	}
	r := rocksRunner(t)
	var run reports.Run
	if err := r.Run(t.Context(), sources, func(done reports.Run) { run = done }); err != nil {
		t.Fatal(err)
	}
	expectRun(t, run, reports.ExitOK)
	archive, err := workflows.Judge{}.Load(t.Context(), r.Out)
	if err != nil || len(archive.Runs) != 1 || archive.Runs[0].Variant != "sweep of hold" || !strings.Contains(run.Warnings[0], "points covered") {
		t.Errorf("%+v, %v", archive, err)
	}
}

func TestASweepBlamesNoPointForWhatItsOwnAuditBringsOut(t *testing.T) {
	// The audit's write makes the secondary lose this commit, with no fault at all.
	const text = "steps: [prepare primary k, put primary j, flush primary, commit primary, catch-up secondary-0]"
	x := sweepText(t, rocksRunner(t), text, workflows.Sweeping{Faults: []string{"fail"}, First: 5, Cases: 6, Jobs: 1})
	blamed := slices.ContainsFunc(x.Sweep.Map, func(p reports.Point) bool { return p.Outcome == reports.PointViolated })
	if blamed || x.Sweep.Covered == 0 || len(x.Groups) != 1 || x.Groups[0].Scenario != "rocksdb/lost-commit" {
		t.Errorf("%+v\n%+v", x, x.Sweep)
	}
}

func TestASweepWithNoCallIsNotGreen(t *testing.T) {
	x := sweepText(t, rocksRunner(t), "steps: [put primary k, get primary k]", workflows.Sweeping{Faults: []string{"fail"}, First: 2})
	if x.Exit != reports.ExitInconclusive || x.Sweep.Points != 0 {
		t.Errorf("%+v\n%+v", x, x.Sweep)
	}
}

// BenchmarkSweepOneCatchUp fails each call of a catch-up. The time includes
// starting the clusters, and shrinking and confirming the bug that it finds.
func BenchmarkSweepOneCatchUp(b *testing.B) {
	r := &workflows.Runner{Systems: []cluster.System{rocksdb.New()}, Runtime: process.New(), Out: b.TempDir()}
	var points, runs int64
	for b.Loop() {
		x := sweepText(b, r, oneCatchUp, workflows.Sweeping{Faults: []string{"fail"}, First: 8})
		points, runs = points+int64(x.Sweep.Points), runs+x.Cases+x.ShrinkRuns
	}
	b.ReportMetric(float64(points)/b.Elapsed().Seconds(), "points/s")
	b.ReportMetric(float64(runs)/b.Elapsed().Seconds(), "runs/s")
}
