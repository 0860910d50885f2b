package testbed

import (
	"context"
	"errors"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/coverage"
)

// Coverage measures the clusters that run one release or build.
type Coverage struct {
	coverage.Meter
	of    cluster.Software
	space *cluster.Workspace
}

// OpenCoverage readies the measuring of a prepared job's code, which it compares with that of
// other, unless that is nil. A *cluster.UnsupportedError says why such code cannot be measured, and any other what went wrong.
func (j *Job) OpenCoverage(ctx context.Context, other *Job) (c *Coverage, err error) {
	measurable, measures := j.Plan.(cluster.Measurable)
	if !measures && j.Software.Library == "" {
		return nil, cluster.Unsupported("%s is not a native library that stalemate loads", j.Scenario.System)
	}
	if !j.Want.Abilities().SharedFiles {
		return nil, cluster.Unsupported("the nodes do not share this machine's files")
	}
	if other == nil {
		other = new(Job)
	}
	c = &Coverage{of: j.Software}
	if c.space, err = cluster.NewWorkspace(); err != nil {
		return nil, err
	}
	if measures {
		c.Meter, err = measurable.OpenMeter(ctx, other.Plan, c.space.Dir, j.Want.Progress)
	} else if c.Meter, err = coverage.Native(j.Software.Library, other.Software.Library, c.space.Dir); err != nil {
		err = cluster.Unsupported("%v", err)
	}
	if err != nil {
		return nil, errors.Join(err, c.space.Close())
	}
	return c, nil
}

// Release ends the measuring. "stalemate clean" finds what it leaves.
func (c *Coverage) Release() { _, _ = c.Close(), c.space.Close() }

// measure gives a cluster that is about to start a probe, if it runs the code that is measured.
func (w *exitWatcher) measure(c *Coverage, software cluster.Software) (err error) {
	w.coverage = c
	if c != nil && c.of.Library == software.Library && c.of.Release == software.Release && c.of.Build == software.Build {
		w.probe, err = c.NewProbe()
	}
	return err
}

func (w *exitWatcher) variables() []string {
	if w.probe == nil {
		return nil
	}
	return w.probe.Variables()
}

// reach returns what the nodes have reached since the last run. finished says that this run took all its steps.
func (w *exitWatcher) reach(finished bool) coverage.Reach {
	if w.probe == nil {
		return coverage.Reach{}
	}
	if !finished {
		w.probe.Spoil()
	}
	return w.probe.Take()
}

func (w *exitWatcher) closeProbe() error {
	if w.probe == nil {
		return nil
	}
	return w.probe.Close()
}
