package workflows

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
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
}

// Endpoint says where a running node is.
type Endpoint struct {
	Name, Data string
	PID        int
	Addresses  []string
}

// Up starts a system's cluster and takes steps, one a line, until ctx ends or a
// line says "quit". The run's folder gets the history, and the steps as a
// scenario. err is a mistake in the input, and means that nothing was started;
// failure is what went wrong after that.
func (r *Runner) Up(ctx context.Context, name string, steps io.Reader, console Console) (failure, err error) {
	system, err := spell.Find("system", name, r.Systems, cluster.System.Name)
	if err != nil {
		return nil, err
	}
	if len(r.Releases) > 1 {
		return nil, errors.New("up takes one release")
	}
	jobs, err := r.plan(ctx, []Source{{Name: "up-" + system.Name(), Text: "system: " + system.Name() + "\nsteps: [heal]\n", dir: "."}})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.Out, 0o777); err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	if jobs[0].obstacle != nil {
		return jobs[0].obstacle, nil
	}
	_, _ = Clean(ctx, r.Runtime) // what dead runs left is no reason to stop this one
	s := &session{Runner: r, job: jobs[0], system: system, console: console, seed: *cmp.Or(r.Seed, new(rand.Int64N(1_000_000_000)))}
	return s.run(ctx, steps), nil
}

// session is one cluster under Up.
type session struct {
	*Runner
	job     *job
	system  cluster.System
	console Console
	seed    int64
	// taken are the steps so far.
	taken []*tree.Node
}

func (s *session) run(ctx context.Context, steps io.Reader) error {
	began := time.Now()
	dir, err := makeFolder(s.Out, s.job, s.seed, began)
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, historyFile))
	if err != nil {
		return err
	}
	defer file.Close()
	recorder, err := history.NewRecorder(file, s.header(s.job, s.seed, dir, began))
	if err != nil {
		return err
	}
	recorder.Tap = func(op history.Op) {
		// Of all operations, only scripted ones have an expectation.
		if op.Return != nil && (op.Expect != "" || op.Fault || op.Kind == history.Exit) {
			s.console.Done(op)
		}
	}
	failure, leftovers := s.withCluster(ctx, s.job, dir, recorder, func(c cluster.Cluster) error {
		s.console.Ready(s.endpoints(c), dir)
		stage := script.NewStage(ctx, c, recorder, cmp.Or(s.job.scenario.Timeout, s.job.plan.Layout().Timeout), s.seed)
		s.serve(ctx, stage, steps)
		if err := stage.Finish(ctx); err != nil {
			s.console.Failed(err)
		}
		return nil
	})
	last := history.Op{Kind: history.End, Outcome: history.OK}
	if failure != nil {
		last = history.Op{Kind: history.Abort, Outcome: history.Fail, Error: failure.Error()}
	}
	recorder.Mark(last)
	if s.taken != nil {
		s.job.scenario.root.Put("steps", &tree.Node{Kind: tree.List, Children: s.taken})
	}
	return errors.Join(failure, leftovers, recorder.Close(), saveScenario(dir, s.job, s.seed))
}

func (s *session) endpoints(c cluster.Cluster) (all []Endpoint) {
	for _, described := range s.job.software.Nodes {
		node := c.Node(described.Name)
		e := Endpoint{Name: described.Name, Data: node.Data()}
		if p := node.Process(); p != nil {
			e.PID = p.PID
		}
		if reachable, ok := c.(cluster.Addresser); ok {
			e.Addresses = reachable.Addresses(described.Name)
		}
		all = append(all, e)
	}
	return all
}

// serve outlasts the end of the input, since the cluster is there for other
// tools too.
func (s *session) serve(ctx context.Context, stage *script.Stage, steps io.Reader) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	lines := make(chan string)
	go s.read(reading, steps, lines) // not waited for: a read of a terminal cannot be interrupted
	compile := script.Incremental(s.system, s.job.plan)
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
		step, err := compile(line)
		if err == nil {
			s.taken = append(s.taken, tree.Text(line))
			err = stage.Run(ctx, step)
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
