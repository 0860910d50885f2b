// Package up leaves a cluster running, and takes its steps from a reader.
package up

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// maxTyped is above the limit on a step, so that the step's own error is shown.
const maxTyped = 1 << 20

// Console is the user's end of a cluster that is left running.
type Console interface {
	// Ready is told of the nodes once they serve, and of the run's folder.
	Ready(nodes []Endpoint, dir string)
	// Done is told of each step's operations and faults as they end, and of
	// crashes. It may be called concurrently.
	Done(op history.Op)
	// Failed is told of a step that was rejected, or that could not be taken.
	Failed(err error)
	// Result is told the verdict, once the cluster has ended.
	Result(run reports.Run)
}

// Endpoint says where a running node is.
type Endpoint struct {
	Name, Data string
	PID        int
	Addresses  []string
}

func endpoint(c cluster.Cluster, name string) Endpoint {
	node := c.Node(name)
	e := Endpoint{Name: name, Data: node.Data()}
	if p := node.Process(); p != nil {
		e.PID = p.PID
	}
	if reachable, ok := c.(cluster.Addresser); ok {
		e.Addresses = reachable.Addresses(name)
	}
	return e
}

// Run starts a system's cluster and takes steps, one a line, until ctx ends or a
// line says "quit". err is a mistake in the input, and means that nothing was
// started; failure is what went wrong after that.
func Run(ctx context.Context, r *suite.Runner, name string, steps io.Reader, console Console) (failure, err error) {
	system, err := scenario.FindSystem(name, r.Systems)
	if err != nil {
		return nil, err
	}
	if len(r.Releases) > 1 {
		return nil, errors.New("up takes one release")
	}
	source := scenario.Source{Name: "up-" + system.Name(), Text: "system: " + strconv.Quote(name) + "\nsteps: [heal]\n", Dir: "."}
	jobs, err := r.Plan(ctx, []catalog.Source{{Source: source}})
	if err == nil {
		err = r.Begin(ctx)
	}
	if err != nil {
		return nil, err
	}
	if jobs[0].Obstacle != nil {
		return jobs[0].Obstacle, nil
	}
	return (&session{job: jobs[0], console: console}).run(ctx, r, steps), nil
}

// session is one cluster that is left running.
type session struct {
	job     *suite.Job
	console Console
	// taken are the steps so far.
	taken []scenario.Step
}

// run leaves a folder with the history, its result, and the steps as a scenario.
func (s *session) run(ctx context.Context, r *suite.Runner, steps io.Reader) error {
	j, seed := s.job, r.SeedFor(s.job.Scenario)
	dir, err := rundir.New(r.Out, j.Scenario.Name, j.Software.Release)
	if err == nil {
		err = rundir.SaveScenario(dir, j.Scenario, j.Software, seed)
	}
	if err != nil {
		return err
	}
	bed, began := r.Testbed(dir), time.Now()
	bed.Interactive = true
	bed.Tap = func(op history.Op) {
		// Of all operations, only scripted ones have an expectation.
		if op.Return != nil && (op.Expect != "" || op.Fault || op.Kind == history.Exit) {
			s.console.Done(op)
		}
	}
	outcome, err := bed.Record(ctx, &j.Job, filepath.Join(dir, rundir.HistoryFile), r.Header(j, seed, dir),
		func(stage *script.Stage, _ *history.Recorder) error {
			var nodes []Endpoint
			for _, node := range j.Software.Nodes {
				nodes = append(nodes, endpoint(bed.Cluster, node.Name))
			}
			s.console.Ready(nodes, dir)
			s.serve(ctx, stage, steps)
			// A fault that was never proven is no failure of the session.
			if err := stage.Finish(ctx); err != nil {
				s.console.Failed(err)
			}
			return nil
		})
	if s.taken != nil {
		j.Scenario.Steps = s.taken
	}
	err = errors.Join(outcome.Failure, err, rundir.SaveScenario(dir, j.Scenario, j.Software, seed))
	if err == nil && s.taken != nil {
		var run reports.Run
		if run, err = r.Conclude(context.WithoutCancel(ctx), j, dir, began); err == nil {
			s.console.Result(run)
		}
	}
	return errors.Join(err, outcome.Leftovers)
}

// serve outlasts the end of the input, since the cluster is there for other
// tools too.
func (s *session) serve(ctx context.Context, stage *script.Stage, steps io.Reader) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	lines := make(chan string)
	go s.read(reading, steps, lines) // not waited for: a read of a terminal cannot be interrupted
	compile := script.Incremental(s.job.System, s.job.Plan)
	for {
		var line string
		select {
		case line = <-lines:
		case <-ctx.Done():
			return
		}
		if strings.EqualFold(line, "quit") {
			return
		}
		var compiled *script.Script
		step, err := scenario.ParseStep(line)
		if err == nil {
			compiled, err = compile(step)
		}
		if err == nil {
			s.taken = append(s.taken, step)
			err = stage.Run(ctx, compiled)
		}
		if err != nil && ctx.Err() == nil {
			s.console.Failed(err)
		}
	}
}

// read takes lines as they are typed, or as they are pasted from a scenario.
func (s *session) read(ctx context.Context, steps io.Reader, lines chan<- string) {
	scanner := bufio.NewScanner(steps)
	scanner.Buffer(nil, maxTyped)
	for scanner.Scan() {
		line, _, _ := strings.Cut(" "+strings.TrimPrefix(scanner.Text(), "\ufeff"), " #")
		if line = strings.TrimPrefix(strings.TrimSpace(line), "- "); line == "" {
			continue
		}
		select {
		case lines <- line:
		case <-ctx.Done():
			return
		}
	}
	if err := scanner.Err(); err != nil && ctx.Err() == nil {
		s.console.Failed(fmt.Errorf("reading steps: %w", err))
	}
}
