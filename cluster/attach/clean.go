package attach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/attach/internal/journal"
	"github.com/stalemate-dev/stalemate/history"
)

// CleanAfterKill implements cluster.Attached.
func (r *runtime) CleanAfterKill(args ...string) { r.guardArgs = args }

// CleanSite implements cluster.Attached.
func (r *runtime) CleanSite(ctx context.Context, find cluster.SystemFinder, progress cluster.Progress) (removed []string, err error) {
	paths, err := journal.Ended()
	for _, path := range paths {
		entries, _ := journal.Read[entry](path) // its guard may have just removed it
		if len(entries) == 0 || entries[0].Origin == nil || !entries[0].Origin.Source.sameFile(r.source) {
			continue
		}
		things, failed := r.cleanAfter(ctx, path, find, progress)
		removed = append(removed, things...)
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("%w (%s lists what is left)", failed, path))
		}
	}
	return removed, err
}

func (s source) sameFile(other source) bool {
	ours, _ := os.Stat(filepath.Join(s.Dir, filepath.Base(s.Name)))
	theirs, _ := os.Stat(filepath.Join(other.Dir, filepath.Base(other.Name)))
	return os.SameFile(ours, theirs)
}

// adopt takes over what a run that has ended left undone.
func adopt(ctx context.Context, journalPath string) (*changes, error) {
	j, err := journal.Adopt[entry](ctx, journalPath)
	if err != nil {
		return nil, err
	}
	entries, err := journal.Read[entry](journalPath)
	if err != nil {
		return nil, errors.Join(err, j.Close(true))
	}
	left := newChanges(entries...)
	left.journal = j
	return left, nil
}

func (r *runtime) cleanAfter(ctx context.Context, journalPath string, find cluster.SystemFinder, progress cluster.Progress) (removed []string, err error) {
	progress.Status("cleaning up after " + filepath.Base(journalPath))
	left, err := adopt(ctx, journalPath)
	if errors.Is(err, fs.ErrNotExist) { // the run's guard has done it all
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	removed, err = r.undoLeftFaults(ctx, left)
	if before := len(left.written()); before > 0 && err == nil {
		err = r.removeLeftKeys(ctx, left, find, progress)
		if gone := before - len(left.written()); gone > 0 {
			removed = append(removed, fmt.Sprintf("%s with the prefix %s", words.Count(gone, "key"), left.origin.Prefix))
		}
	}
	return removed, errors.Join(err, left.close())
}

func (r *runtime) undoLeftFaults(ctx context.Context, left *changes) (undone []string, err error) {
	for _, which := range left.faults() {
		if r.faultOn(which) == nil {
			return nil, r.notListed(which)
		}
		if r.pods != nil {
			r.pods.Rename(r.Nodes[which.Node].Pod, left.podNames[which.Node])
		}
		undone = append(undone, fmt.Sprintf("the fault %s on %s", which.Fault, which.Node))
	}
	ctx, cancel := context.WithTimeout(ctx, undoTimeout)
	defer cancel()
	if err := (&sandbox{runtime: r, changes: left}).restore(ctx); err != nil {
		return nil, err
	}
	return undone, nil
}

// removeLeftKeys connects as the run did, and then closes, which removes the run's keys.
func (r *runtime) removeLeftKeys(ctx context.Context, left *changes, find cluster.SystemFinder, progress cluster.Progress) error {
	system, err := find(left.origin.Memo.System)
	if err != nil {
		return err
	}
	whole, err := system.Configure(func(any) error { return nil })
	if err != nil {
		return err
	}
	site := r.site
	site.Prefix, site.Memo, site.Cleaning = left.origin.Prefix, left.origin.Memo, true
	p, err := r.adapt(system, whole, &site)
	if err != nil {
		return err
	}
	if _, err := p.Prepare(ctx, cluster.Want{Progress: progress}.On(r)); err != nil {
		return err
	}
	space, err := cluster.NewWorkspace()
	if err != nil {
		return err
	}
	defer space.Close()
	recorder, err := history.NewRecorder(io.Discard, history.Header{})
	if err != nil {
		return err
	}
	defer recorder.Close()
	s := &sandbox{runtime: r, changes: left}
	site.Visit = newVisit(s, progress)
	connected, err := p.Plan.Start(ctx, cluster.Env{Sandbox: s, Dir: space.Dir, Logs: space.Dir, Recorder: recorder, Progress: progress})
	if err != nil {
		return errors.New(site.Redact(err.Error()))
	}
	return connected.Close(ctx)
}
