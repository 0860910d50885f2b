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

// CompareSpeed compares an index's runs with its Baseline, and with the side that they were made
// against. With mustKeepUp, a slowdown fails, and so does having nothing to compare.
func CompareSpeed(x *reports.Index, mustKeepUp bool) { rundir.CompareSpeed(x, mustKeepUp) }

// WriteIndex writes an index page, JUnit XML and a Markdown summary in a folder.
func WriteIndex(dir string, x reports.Index) (written []string, err error) {
	return rundir.WriteIndex(dir, x)
}

// WritePage writes only the index page, in the folder that has the runs.
func WritePage(dir string, x reports.Index) (written []string, err error) {
	return rundir.WritePage(dir, x)
}

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) { return rundir.ParseShard(text) }
