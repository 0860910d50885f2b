package workflows

import (
	"context"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

type (
	// Judge turns histories into results. The verdict comes from the history alone; known bugs
	// bear only on the exit status. Its fields are the flags of "stalemate check".
	Judge = rundir.Judge
	// Shard is part Index of Of parts of a run, counted from 1. The zero value is the whole.
	Shard = rundir.Shard
	// Manifest is what a suite or shard leaves beside its runs' folders, so that a
	// merged report cannot pass for want of a shard or of the end of one.
	Manifest = rundir.Manifest
)

// LoadBaseline reads the runs under a folder, which may have none yet. It leaves
// out those that cannot be read, since nothing can be done about them now.
func LoadBaseline(ctx context.Context, dir string) ([]reports.Run, error) {
	return rundir.LoadBaseline(ctx, dir)
}

// SetBaseline compares the speed of an index's runs with that of earlier ones, and fills in its Comparison.
func SetBaseline(x *reports.Index, earlier []reports.Run) { rundir.SetBaseline(x, earlier) }

// Slower returns each latency and rate that is worse than on the side that its runs were made against.
func Slower(runs []reports.Run) []reports.Regression { return rundir.Slower(runs) }

// WriteIndex writes an index page, JUnit XML and a Markdown summary in a folder.
func WriteIndex(dir string, x reports.Index) (written []string, err error) {
	return rundir.WriteIndex(dir, x)
}

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) { return rundir.ParseShard(text) }
