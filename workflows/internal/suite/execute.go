package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// StatusInterval is how often a long task says where it is.
const StatusInterval = 200 * time.Millisecond

// Execute makes a run's folder, and runs the job there on each of its sides.
func (r *Runner) Execute(ctx context.Context, j *Job, seed int64) reports.Run {
	e := j.Source.Entry
	rules := r.Judge.Extend(rundir.Rules{
		Variant: strings.TrimSpace(cmp.Or(e.Name, strings.Join(e.Set, " ")) + " " + j.Variant.Name), VariantNumber: j.Variant.Number,
		Planted: e.Planted(), Finds: e.Finds,
		Against: j.Other != nil, OneSided: j.OneSided, Question: e.Question, Strict: e.MustHold(),
	}, j.Scenario.Name)
	var err error
	if rules.Upgrade, err = r.upgradeOf(ctx, j); err != nil {
		j.Obstacle = err
	}
	if r.indexed && j.Script != nil {
		rules.Job = r.fingerprint(j)
	}
	if r.Resume && rules.Job != "" {
		if run, found, err := r.takeEarlier(ctx, rules.Job); found {
			return run
		} else if err != nil {
			j.Obstacle = err
		}
	}
	if testbed.Unsupported(j.Obstacle) && !rules.Fixed {
		return r.unrun(j, seed, j.Obstacle, rules)
	}
	if e.Sweep != nil && j.Obstacle == nil {
		return r.sweep(ctx, j, seed, rules)
	}
	dir, err := rundir.New(r.Out, j.Scenario.Name, cmp.Or(j.Software.Release, j.Want.Release))
	if err == nil {
		err = rules.Save(dir)
	}
	if err != nil {
		return r.unrun(j, seed, cmp.Or(j.Obstacle, err), rules)
	}
	return r.runIn(ctx, j, seed, dir, rules)
}

// sweep leaves a result in the sweep's folder, so that a report counts it among the runs.
func (r *Runner) sweep(ctx context.Context, j *Job, seed int64, rules rundir.Rules) reports.Run {
	run, err := r.RunSweep(ctx, r, j)
	if err == nil && run.Dir != "" {
		err = errors.Join(rundir.SaveResult(run), rules.Save(run.Dir))
	}
	if err != nil {
		return r.unrun(j, seed, err, rules)
	}
	return run
}

// runSide makes one of the further runs that a comparison takes.
func (r *Runner) runSide(ctx context.Context, j *Job, seed int64, dir string) reports.Run {
	side := r.Judge.Extend(rundir.Rules{}, j.Scenario.Name)
	if err := errors.Join(os.Mkdir(dir, 0o777), side.Save(dir)); err != nil {
		return r.unrun(j, seed, err, side)
	}
	return r.runIn(ctx, j, seed, dir, side)
}

// runIn records a history in a folder, and judges that file just as "stalemate
// check" would. A job that cannot start leaves only its result.
func (r *Runner) runIn(ctx context.Context, j *Job, seed int64, dir string, rules rundir.Rules) reports.Run {
	var run reports.Run
	var h *history.History
	defer func() { h.Close() }()
	var outcome testbed.Outcome
	began, waited := time.Now(), time.Duration(0)
	runOnce := func() (_ reports.Run, judged bool) {
		var err error
		if outcome, waited, err = r.record(ctx, j, seed, dir); err == nil {
			r.Progress.Status(j.Scenario.Name + ": checking")
			run, h, err = r.Judge.Side(context.WithoutCancel(ctx), dir, rules)
		}
		if err != nil {
			return r.unrun(j, seed, err, rules), false
		}
		return run, true
	}
	if rules.Against {
		run = r.runBothSides(ctx, j, seed, dir, rules, runOnce)
	} else {
		run, _ = runOnce()
		began = began.Add(waited)
	}
	if outcome.Leftovers != nil {
		run.Warnings = append(run.Warnings, "cleaning up: "+outcome.Leftovers.Error())
	}
	run.Dir, run.DurationNS = dir, int64(time.Since(began))
	err := rundir.SaveResult(run)
	if err == nil && h != nil {
		err = rundir.SaveReports(run, h)
	}
	if err != nil {
		run.Reasons, run.Exit = append(run.Reasons, err.Error()), reports.Worse(run.Exit, reports.ExitInconclusive)
	}
	return run
}

// record runs a job, and leaves its history in a folder. waited is the time that other sides took meanwhile.
func (r *Runner) record(ctx context.Context, j *Job, seed int64, dir string) (outcome testbed.Outcome, waited time.Duration, err error) {
	if j.Obstacle != nil {
		return outcome, 0, j.Obstacle
	}
	if err := rundir.SaveScenario(dir, j.Scenario, j.Software, seed); err != nil {
		return outcome, 0, err
	}
	bed, done := r.testbedFor(j, dir)
	defer done()
	header := r.Header(j, seed, dir)
	var pass func()
	if r.floor != nil {
		header.Round, pass = r.floor.round, r.floor.pass
	}
	outcome, err = bed.Record(ctx, &j.Job, filepath.Join(dir, rundir.HistoryFile), header,
		func(stage *script.Stage, recorder *history.Recorder) error {
			defer r.showPosition(ctx, j, stage, recorder)()
			defer bed.Sample(ctx, filepath.Join(dir, rundir.SamplesFile))()
			defer func() { waited = time.Duration(recorder.Waited()) }()
			stage.Pass = pass
			return stage.Run(ctx, j.Script)
		})
	return outcome, waited, errors.Join(err, linkLogs(bed, dir))
}

// Conclude judges a folder whose history was recorded elsewhere, and saves its result and reports.
func (r *Runner) Conclude(ctx context.Context, j *Job, dir string, began time.Time) (reports.Run, error) {
	run, h, err := r.Judge.Side(ctx, dir, r.Judge.Extend(rundir.Rules{}, j.Scenario.Name))
	defer h.Close()
	if err != nil {
		return run, err
	}
	run.DurationNS = int64(time.Since(began))
	return run, errors.Join(rundir.SaveResult(run), rundir.SaveReports(run, h))
}

// unrun is the result of a job that has no history.
func (r *Runner) unrun(j *Job, seed int64, why error, rules rundir.Rules) reports.Run {
	run := rundir.Inconclusive(j.Scenario.Name, why.Error())
	run.System, run.Runtime, run.Seed = j.Scenario.System, r.Runtime.Name(), seed
	run.Release, run.Build = cmp.Or(j.Software.Release, j.Want.Release), j.Want.Build
	if skip, ok := errors.AsType[*cluster.UnsupportedError](why); ok {
		run.Verdict, run.Exit, run.Reason, run.Reasons = reports.Skipped, reports.ExitOK, skip.Reason, []string{skip.Reason}
	} else {
		run.Started = time.Now().UTC() // so that its night shows it
	}
	rules.Apply(&run)
	return run
}

// Testbed returns one for a run in a folder.
func (r *Runner) Testbed(dir string) *testbed.Testbed {
	return &testbed.Testbed{Runtime: r.Runtime, Progress: r.Progress, Coverage: r.Coverage, Logs: filepath.Join(dir, rundir.LogsFolder)}
}

// Header describes a run in a folder, with the command that repeats it.
func (r *Runner) Header(j *Job, seed int64, dir string) history.Header {
	header := j.Header(seed)
	header.Machine = machine()
	header.Command = r.Command(j, seed, "run", j.Source.Name)
	if j.Source.Dir != "" {
		header.Command = shellquote.Join(append([]string{buildinfo.Program, "run", filepath.Join(dir, rundir.ScenarioFile)}, r.placeFlags(j)...)...)
	}
	return header
}

// Command writes a command line that runs a job again, starting with some words.
func (r *Runner) Command(j *Job, seed int64, words ...string) string {
	software := []string{"--release", j.Software.Release}
	if j.Software.Build != "" {
		software = []string{"--build", j.Software.Build}
	} else if _, attached := r.Runtime.(cluster.Attached); attached {
		software = nil
	}
	words = slices.Concat([]string{buildinfo.Program}, words, []string{"--seed", strconv.FormatInt(seed, 10)}, software)
	for _, override := range r.overrides(j) {
		words = append(words, "--set", override)
	}
	return shellquote.Join(append(words, r.placeFlags(j)...)...)
}

// placeFlags are those that a saved scenario cannot hold.
func (r *Runner) placeFlags(j *Job) (flags []string) {
	if j.Other != nil {
		flags = append(flags, "--against", j.Other.Tested())
	}
	if r.Judge.KnownAs != "" && j.Software.Build != "" {
		flags = append(flags, "--known-as", r.Judge.KnownAs)
	}
	if r.Judge.Strict {
		flags = append(flags, "--strict")
	}
	if r.Judge.ClaimsFix(j.Scenario.Name) {
		flags = append(flags, "--fixes", j.Scenario.Name)
	}
	if attached, ok := r.Runtime.(cluster.Attached); ok {
		return append(flags, "--attach", attached.File())
	}
	flags = append(flags, "--runtime", r.Runtime.Name())
	if r.Image != "" {
		flags = append(flags, "--image", r.Image)
	}
	return flags
}

func (r *Runner) showPosition(ctx context.Context, j *Job, stage *script.Stage, recorder *history.Recorder) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var showing sync.WaitGroup
	showing.Go(func() {
		for pace.Sleep(ctx, StatusInterval) == nil {
			recorder.Now() // which waits while another side has its turn
			taken, text := stage.Position()
			r.Progress.Status(fmt.Sprintf("%s: %d operations, step %d of %d: %s", j.Scenario.Name, recorder.Count(), taken, j.Script.Steps, text))
		}
	})
	return func() {
		cancel()
		showing.Wait()
	}
}
