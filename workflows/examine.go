package workflows

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// FindSystem returns the one of the systems that has a name, or else the system
// that a system file describes. A path has a slash, or ends in .yaml or .yml.
func FindSystem(nameOrFile string, systems []cluster.System) (cluster.System, error) {
	return scenario.FindSystem(nameOrFile, systems)
}

// Examine starts the system of a system file, and tries each of its verbs and probes. If
// one is wrong, the nodes' output is kept in a folder under Out. An error is a mistake
// in the input, and means that nothing was started.
func (r *Runner) Examine(ctx context.Context, nameOrFile string) ([]cluster.Diagnosis, error) {
	runner := r.inner()
	j, err := runner.OfSystem(ctx, "doctor", nameOrFile)
	if err != nil {
		return nil, err
	}
	if _, declared := j.System.(cluster.Declared); !declared {
		return nil, fmt.Errorf("%s has no system file to examine", j.Scenario.System)
	}
	if err := j.Prepare(ctx); testbed.Mistake(err) {
		return nil, err
	} else if err != nil {
		return []cluster.Diagnosis{{Subject: "software", Detail: err.Error()}}, nil //nolint:nilerr // it is the diagnosis
	}
	return examine(ctx, runner, j)
}

func examine(ctx context.Context, r *suite.Runner, j *suite.Job) (found []cluster.Diagnosis, err error) {
	if err := r.Begin(ctx); err != nil {
		return nil, err
	}
	dir, err := rundir.New(r.Out, j.Scenario.Name, "")
	if err != nil {
		return nil, err
	}
	recorder, err := history.NewRecorder(io.Discard, history.Header{})
	if err != nil {
		return nil, err
	}
	bed := r.Testbed(dir)
	if err := bed.Start(ctx, &j.Job, recorder); err != nil {
		found = []cluster.Diagnosis{{Subject: "start", Detail: err.Error()}}
	} else if driven, ok := bed.Cluster.(cluster.Driven); ok {
		found = driven.Examine(ctx)
	}
	err = errors.Join(bed.Close(), recorder.Close())
	if slices.ContainsFunc(found, func(d cluster.Diagnosis) bool { return !d.OK }) {
		return append(found, cluster.Diagnosis{Subject: "logs", OK: true, Detail: "kept in " + filepath.Join(dir, rundir.LogsFolder)}), err
	}
	return found, errors.Join(err, os.RemoveAll(dir))
}
