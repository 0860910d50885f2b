package rundir

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stalemate-dev/stalemate/reports"
)

// Load reads runs back. Each name is a run's folder, a history, or a folder with
// runs anywhere below it. Each history is judged as "stalemate check" would.
func (j Judge) Load(ctx context.Context, names ...string) (*Archive, error) {
	l := loader{ctx: ctx, judge: j, seen: map[string]bool{}}
	a := new(Archive)
	for _, name := range names {
		found := l.found
		if err := l.load(name); err != nil {
			return nil, err
		}
		if l.found == found {
			return nil, fmt.Errorf("%s has no runs in it", name)
		}
	}
	if len(names) == 1 && len(l.runs) == 1 && l.manifests == nil {
		if run := l.runs[0]; run.Dir == "" {
			a.single = names[0]
		} else if run.Dir == filepath.Clean(names[0]) {
			a.single = filepath.Join(run.Dir, HistoryFile)
		}
	}
	a.Title, a.Runs = mergeManifests(l.manifests, l.runs)
	return a, nil
}

// LoadBaseline reads the runs under a folder, which may have none yet. It leaves
// out those that cannot be read, since nothing can be done about them now.
func LoadBaseline(ctx context.Context, dir string) ([]reports.Run, error) {
	l := loader{ctx: ctx, seen: map[string]bool{}, lenient: true, runs: []reports.Run{}}
	if _, err := os.ReadDir(dir); err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return l.runs, l.load(dir)
}

type loader struct {
	ctx       context.Context
	judge     Judge
	lenient   bool
	seen      map[string]bool
	found     int
	runs      []reports.Run
	manifests []Manifest
}

func (l *loader) load(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		run, err := l.judge.Path(l.ctx, name)
		l.found, l.runs = l.found+1, append(l.runs, run)
		return err
	}
	return fs.WalkDir(os.DirFS(name), ".", func(below string, entry fs.DirEntry, err error) error {
		path := filepath.Join(name, below)
		isRun := err == nil && entry.IsDir() && (exists(path, ResultFile) || exists(path, HistoryFile) || exists(path, rulesFile))
		if err == nil && (isRun || isManifest(entry.Name())) {
			err = l.loadOnce(path, isRun, below == ".")
		}
		if err != nil && !l.lenient {
			return err
		}
		if isRun {
			return fs.SkipDir
		}
		return context.Cause(l.ctx)
	})
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func (l *loader) loadOnce(path string, isRun, named bool) error {
	full, _ := filepath.Abs(path)
	l.found++
	if l.seen[full] {
		return nil
	}
	l.seen[full] = true
	if !isRun {
		var m Manifest
		err := readJSON(path, &m)
		l.manifests = append(l.manifests, m)
		return err
	}
	run, err := readResult(path)
	switch {
	case l.lenient:
	case named:
		run, err = l.judge.folder(l.ctx, path)
	default: // one damaged folder must not cost the report of all the others
		run, err = l.judge.folderOrReason(l.ctx, path), nil
	}
	if err == nil {
		l.runs = append(l.runs, run)
	}
	return err
}

func readJSON[T any](name string, target *T) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), target); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
