package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

const (
	teardownTimeout = 2 * time.Minute
	statusInterval  = 200 * time.Millisecond
)

// execute makes a run's folder, and runs the job there on each of its sides.
func (r *Runner) execute(ctx context.Context, j *job, seed int64) reports.Run {
	rules := r.rules(j)
	if unsupported(j.obstacle) && !rules.Fixed {
		return r.unrun(j, seed, j.obstacle, rules)
	}
	dir, err := newFolder(r.Out, j, time.Now())
	if err == nil {
		err = rules.save(dir)
	}
	if err != nil {
		return r.unrun(j, seed, cmp.Or(j.obstacle, err), rules)
	}
	return r.runIn(ctx, j, seed, dir, rules)
}

// runSide makes one of the further runs that a comparison takes.
func (r *Runner) runSide(ctx context.Context, j *job, seed int64, dir string) reports.Run {
	side := r.Judge.add(rules{}, j.scenario.Name)
	if err := errors.Join(os.Mkdir(dir, 0o777), side.save(dir)); err != nil {
		return r.unrun(j, seed, err, side)
	}
	return r.runIn(ctx, j, seed, dir, side)
}

// runIn records a history in a folder, and judges that file just as "stalemate
// check" would. A job that cannot start leaves only its result.
func (r *Runner) runIn(ctx context.Context, j *job, seed int64, dir string, rules rules) reports.Run {
	var run reports.Run
	var h *history.History
	var leftovers error
	began, err := time.Now(), j.obstacle
	if err == nil {
		err = fillFolder(dir, j, seed)
	}
	if err == nil {
		leftovers, err = r.record(ctx, j, dir, r.header(j, seed, dir, began))
	}
	if err == nil {
		r.Progress.Status(j.scenario.Name + ": checking")
		run, h, err = r.Judge.side(context.WithoutCancel(ctx), dir, rules)
	}
	if err != nil {
		run = r.unrun(j, seed, err, rules)
	} else if rules.Against {
		run = r.runOtherSide(ctx, j, run, rules)
	}
	if leftovers != nil {
		run.Warnings = append(run.Warnings, "cleaning up: "+leftovers.Error())
	}
	run.Dir, run.DurationNS = dir, int64(time.Since(began))
	if err = saveResult(run); err == nil && h != nil {
		err = saveReports(run, h)
	}
	if err != nil {
		run.Reasons, run.Exit = append(run.Reasons, err.Error()), reports.Worse(run.Exit, reports.ExitInconclusive)
	}
	return run
}

func (r *Runner) header(j *job, seed int64, dir string, began time.Time) history.Header {
	s := j.scenario
	command := []string{"stalemate", "run", filepath.Join(dir, scenarioFile)}
	if s.source.dir == "" {
		command = []string{"stalemate", "run", s.source.Name, "--seed", strconv.FormatInt(seed, 10), "--release", j.software.Release}
		if j.software.Build != "" {
			command = append(command[:len(command)-2], "--build", j.software.Build)
		}
		for _, override := range r.overrides(s.source) {
			command = append(command, "--set", override)
		}
	}
	if j.other != nil {
		command = append(command, "--against", cmp.Or(j.other.software.Release, j.other.software.Build))
	}
	command = append(command, "--runtime", r.Runtime.Name())
	if r.Image != "" {
		command = append(command, "--image", r.Image)
	}
	return history.Header{
		Scenario: s.Name, About: s.About, System: s.System, Release: j.software.Release, Build: j.software.Build,
		Runtime: r.Runtime.Name(), Seed: seed, Started: began.UTC(), Command: shellquote.Join(command...),
		Checks: s.checks, Nodes: j.software.Nodes, Caveat: j.software.Caveat,
	}
}

// record fails only if the history cannot be written. What goes wrong with the
// cluster is written in the history.
func (r *Runner) record(ctx context.Context, j *job, dir string, header history.Header) (leftovers, err error) {
	file, err := os.Create(filepath.Join(dir, historyFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	header.Started = time.Now().UTC() // when its clock reads 0, so that logs can be lined up with it
	recorder, err := history.NewRecorder(file, header)
	if err != nil {
		return nil, err
	}
	last := history.Op{Kind: history.End, Outcome: history.OK}
	failure, leftovers := r.withCluster(ctx, j, dir, recorder, func(c cluster.Cluster) error {
		stage := script.NewStage(ctx, c, recorder, cmp.Or(j.scenario.Timeout, j.plan.Layout().Timeout), header.Seed)
		defer r.showPosition(ctx, j, stage, recorder)()
		defer sampleNodes(ctx, dir, c, j.plan.Layout().Nodes, recorder)()
		err := stage.Run(ctx, j.script)
		return cmp.Or(err, stage.Finish(ctx))
	})
	if failure != nil {
		last = history.Op{Kind: history.Abort, Outcome: history.Fail, Error: failure.Error()}
	}
	recorder.Mark(last)
	return leftovers, errors.Join(recorder.Close(), file.Close())
}

// withCluster starts the job's cluster for use, and then removes every trace of
// it, even if ctx has ended.
func (r *Runner) withCluster(ctx context.Context, j *job, dir string, recorder *history.Recorder, use func(cluster.Cluster) error) (failure, leftovers error) {
	tearDown := func(closer func(context.Context) error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), teardownTimeout)
		defer cancel()
		leftovers = errors.Join(leftovers, closer(ctx))
	}
	notStarted := func(err error) error {
		return fmt.Errorf("the cluster did not start: %w", cmp.Or(context.Cause(ctx), err))
	}
	r.Progress.Status(j.scenario.Name + ": starting the cluster")
	logs, err := filepath.Abs(filepath.Join(dir, logsFolder))
	if err != nil {
		return notStarted(err), nil
	}
	space, err := cluster.NewWorkspace()
	if err != nil {
		return notStarted(err), nil
	}
	defer tearDown(func(context.Context) error { return space.Close() })
	sandbox, err := r.Runtime.Open(ctx, space)
	if err != nil {
		return notStarted(err), nil
	}
	defer tearDown(sandbox.Close)
	watcher := &watched{Sandbox: sandbox, logs: logs, recorder: recorder}
	c, err := j.plan.Start(ctx, cluster.Env{Sandbox: watcher, Dir: space.Dir, Logs: logs, Recorder: recorder, Progress: r.Progress})
	if err != nil {
		return notStarted(err), nil
	}
	watcher.started()
	defer tearDown(c.Close)
	return use(c), nil
}

func (r *Runner) showPosition(ctx context.Context, j *job, stage *script.Stage, recorder *history.Recorder) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var showing sync.WaitGroup
	showing.Go(func() {
		for pace.Sleep(ctx, statusInterval) == nil {
			taken, text := stage.Position()
			r.Progress.Status(fmt.Sprintf("%s: %d operations, step %d of %d: %s", j.scenario.Name, recorder.Count(), taken, j.script.Steps, text))
		}
	})
	return func() {
		cancel()
		showing.Wait()
	}
}
