package testbed

import (
	"errors"
	"fmt"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/internal/machinecode"
)

// OpenCoverage readies a map of a prepared job's code, which lasts until release is called. The error
// says why the code cannot be measured.
func (j *Job) OpenCoverage() (m *coverage.Map, release func(), err error) {
	if j.Software.Library == "" {
		return nil, nil, fmt.Errorf("%s is not a native library that stalemate loads", j.Scenario.System)
	}
	if !j.Want.Abilities().SharedFiles {
		return nil, nil, errors.New("the nodes do not share this machine's files")
	}
	library, err := machinecode.Read(j.Software.Library)
	if err != nil {
		return nil, nil, err
	}
	space, err := cluster.NewWorkspace()
	if err != nil {
		return nil, nil, err
	}
	if m, err = coverage.New(library, space.Dir); err != nil {
		return nil, nil, errors.Join(err, space.Close())
	}
	return m, func() { _, _ = m.Close(), space.Close() }, nil // "stalemate clean" finds what is left
}

// measure gives a cluster that is about to start a lane, if the map is of its library.
func (w *exitWatcher) measure(m *coverage.Map, software cluster.Software) (err error) {
	w.coverage = m
	if m != nil && m.Library.Path == software.Library {
		w.lane, err = m.NewLane()
	}
	return err
}

func (w *exitWatcher) variables() []string {
	if w.lane == nil {
		return nil
	}
	return []string{w.lane.Env()}
}

// reach returns what the nodes have reached since the last run. finished says that this run took all its steps.
func (w *exitWatcher) reach(finished bool) coverage.Reach {
	if w.lane == nil {
		return coverage.Reach{}
	}
	if !finished {
		w.lane.Spoil()
	}
	return w.lane.Take()
}

func (w *exitWatcher) closeLane() error {
	if w.lane == nil {
		return nil
	}
	return w.lane.Close()
}
