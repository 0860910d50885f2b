package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

// maxWorkers is the most shards that a suite has.
const maxWorkers = 256

// lineWriter hands over whole lines, one at a time among all that share mu.
type lineWriter struct {
	mu      *sync.Mutex
	each    func(line []byte)
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.partial = append(w.partial, data...)
	for bytes.IndexByte(w.partial, '\n') >= 0 {
		line, rest, _ := bytes.Cut(w.partial, []byte{'\n'})
		w.each(line)
		w.partial = rest
	}
	return len(data), nil
}

// spread runs the command in --workers pods. Each gets its share by the flag share, writes in a
// folder of its own under dir, and prints results, which each is given. It returns why any share is missing.
func spread[Result any](a *app, c *cli.Context, remote cluster.Remote, needs cluster.RequiredFiles, dir, share string, each func(Result)) (missing []string, err error) {
	n, seed := c.Int("workers"), []string(nil)
	if !c.IsSet("seed") && share == "part" {
		seed = []string{fmt.Sprint("--seed=", rand.Int64N(1_000_000_000))}
	}
	var mu sync.Mutex
	workers, unread, exits := make([]cluster.Worker, n), make([]error, n), make([]int, n)
	for i := range workers {
		out := filepath.Join(dir, fmt.Sprint("worker-", i+1))
		added := append([]string{"--json", "--out=" + out, fmt.Sprintf("--%s=%d/%d", share, i+1, n)}, seed...)
		workers[i] = cluster.Worker{
			Args: argsWithout(c, []string{"json", "out", "baseline", "fail-on-regression"}, added...), Out: out,
			Stdout: &lineWriter{mu: &mu, each: func(line []byte) {
				var result Result
				var own struct{ Exit int }
				if unread[i] = cmp.Or(unread[i], json.Unmarshal(line, &result), json.Unmarshal(line, &own)); unread[i] == nil {
					exits[i] = reports.Worse(exits[i], own.Exit)
					each(result)
				}
			}},
			Stderr: &lineWriter{mu: &mu, each: func(line []byte) {
				// The index of one share is of no interest.
				if len(line) > 0 && !bytes.HasPrefix(line, []byte("wrote ")) {
					a.progress.Note(fmt.Sprintf("worker %d: %s", i+1, line))
				}
			}},
		}
	}
	ends, err := a.dispatch(c, remote, needs, workers, "suite")
	for i, end := range ends {
		if end.Lost == nil && end.Status != exits[i] {
			end.Lost = fmt.Errorf("it exited with status %d, which its results do not explain", end.Status)
		}
		if why := cmp.Or(end.Lost, unread[i]); why != nil {
			missing = append(missing, fmt.Sprintf("The share of worker %d of %d is missing: %v.", i+1, n, why))
		}
	}
	return missing, err
}

// spreadRuns is a suiteRun in which each worker takes a shard.
func (a *app) spreadRuns(c *cli.Context, remote cluster.Remote, needs cluster.RequiredFiles) (suiteRun, error) {
	if c.IsSet("shard") || c.IsSet("vary") {
		return nil, errors.New("--workers takes no --shard, and no --vary, since variants are compared on one machine")
	}
	return func(dir string, manifest *workflows.Manifest, each func(reports.Run)) error {
		// In a folder that is used again, an earlier suite's shares could stand in for missing ones.
		if earlier, _ := filepath.Glob(filepath.Join(dir, "worker-*")); earlier != nil {
			return fmt.Errorf("--out: %s has the shares of an earlier run; name another folder", dir)
		}
		missing, err := spread(a, c, remote, needs, dir, "shard", each)
		for _, why := range missing {
			run := workflows.MissingShare(cmp.Or(manifest.Suite, "the run"), why)
			manifest.Unrun = append(manifest.Unrun, run)
			each(run)
		}
		return err
	}, nil
}

// spreadSearch has each worker take a part of a search, and hands over the whole for each release.
func (a *app) spreadSearch(c *cli.Context, remote cluster.Remote, needs cluster.RequiredFiles, r *workflows.Runner, each func(reports.Exploration)) error {
	var byRelease [][]reports.Exploration
	dir := filepath.Join(r.Out, time.Now().Format("20060102-150405-")+"workers")
	missing, err := spread(a, c, remote, needs, dir, "part", func(part reports.Exploration) {
		i := slices.IndexFunc(byRelease, func(parts []reports.Exploration) bool { return parts[0].Release == part.Release })
		if i < 0 {
			i, byRelease = len(byRelease), append(byRelease, nil)
		}
		byRelease[i] = append(byRelease[i], part)
	})
	if err != nil {
		return err
	}
	for _, parts := range byRelease {
		var whole reports.Exploration
		if whole, err = r.MergeSearches(parts, missing); err != nil {
			break
		}
		each(whole)
	}
	if err != nil || byRelease == nil {
		for _, why := range missing {
			err = errors.Join(err, errors.New(why))
		}
		reports.Terminal{Out: os.Stderr}.Error(fmt.Errorf("inconclusive: %w", err))
		return exitStatus(reports.ExitInconclusive)
	}
	return nil
}
