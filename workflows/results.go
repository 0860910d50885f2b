package workflows

import (
	"context"
	"io"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

// Judge turns histories into results. The verdict comes from the history alone;
// known bugs bear only on the exit status. Its fields are the flags of "stalemate
// check", and add to those that a run's folder was made with.
type Judge rundir.Judge

// Validate rejects settings that are wrong whatever the history.
func (j Judge) Validate() error { return rundir.Judge(j).Validate() }

// Path judges a run's folder, or a history file by itself. It changes neither.
func (j Judge) Path(ctx context.Context, name string) (reports.Run, error) {
	return rundir.Judge(j).Path(ctx, name)
}

// Stream judges a history that has no file.
func (j Judge) Stream(ctx context.Context, r io.Reader, name string) (reports.Run, error) {
	return rundir.Judge(j).Stream(ctx, r, name)
}

// Load reads runs back, and judges each history. Each name is a run's folder, a
// history, or a folder with runs anywhere below it.
func (j Judge) Load(ctx context.Context, names ...string) (*Archive, error) {
	a, err := rundir.Judge(j).Load(ctx, names...)
	return (*Archive)(a), err
}

// Load is Judge.Load with no settings.
func Load(ctx context.Context, names ...string) (*Archive, error) { return Judge{}.Load(ctx, names...) }

// LoadBaseline reads the runs under a folder, which may have none yet. It leaves
// out those that cannot be read, since nothing can be done about them now.
func LoadBaseline(ctx context.Context, dir string) ([]reports.Run, error) {
	return rundir.LoadBaseline(ctx, dir)
}

// SetBaseline compares the speed of an index's runs with that of earlier ones, and fills in its Comparison.
func SetBaseline(x *reports.Index, earlier []reports.Run) { rundir.SetBaseline(x, earlier) }

// Slower returns each latency and rate that is worse than on the side that its runs were made against.
func Slower(runs []reports.Run) []reports.Regression { return rundir.Slower(runs) }

// Archive is runs that were read back from their folders. It embeds a reports.Index.
type Archive rundir.Archive

// Single reports whether the archive is one run that was named by itself.
func (a *Archive) Single() bool { return (*rundir.Archive)(a).Single() }

// Rebuild writes the reports of the runs that have a history and no report, and
// that of a Single run in any case.
func (a *Archive) Rebuild() error { return (*rundir.Archive)(a).Rebuild() }

// Write makes the kind of file that the name's extension says. A folder, or a
// name with no extension, gets an index page, JUnit XML and a Markdown summary.
func (a *Archive) Write(name string) (written []string, err error) {
	return (*rundir.Archive)(a).Write(name)
}

// Keep adds the runs' results, without their histories, to a folder that serves
// as a later baseline. It drops those that it kept there 30 days before the newest.
func (a *Archive) Keep(dir string) error { return (*rundir.Archive)(a).Keep(dir) }

// WriteIndex writes an index page, JUnit XML and a Markdown summary in a folder.
func WriteIndex(dir string, x reports.Index) (written []string, err error) {
	return rundir.WriteIndex(dir, x)
}

// Shard is part Index of Of parts of a run, counted from 1. The zero value is the whole.
type Shard rundir.Shard

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) {
	s, err := rundir.ParseShard(text)
	return Shard(s), err
}

// Manifest is what a suite or shard leaves beside its runs' folders, so that a
// merged report cannot pass for want of a shard or of the end of one.
type Manifest struct {
	Suite    string `json:"suite"`
	Shard    Shard  `json:"shard"`
	Finished bool   `json:"finished"`
	// Unrun are the results that have no folder: skips, mostly.
	Unrun []reports.Run `json:"unrun"`
}

func (m Manifest) inner() rundir.Manifest {
	return rundir.Manifest{Suite: m.Suite, Shard: rundir.Shard(m.Shard), Finished: m.Finished, Unrun: m.Unrun}
}

// Save writes the manifest in a folder of runs.
func (m Manifest) Save(dir string) error { return m.inner().Save(dir) }

// Gaps returns an inconclusive result if the shard did not finish.
func (m Manifest) Gaps() []reports.Run { return m.inner().Gaps() }
