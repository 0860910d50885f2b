package workflows

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
)

// What a run's folder, and a folder of runs, hold for people and other programs.
const (
	csvFile      = "latency.csv"
	hlogFile     = "latency.hlog"
	indexFile    = "index.html"
	junitFile    = "junit.xml"
	markdownFile = "summary.md"
)

// writeFile replaces a file in one step, so that none is ever left half written.
func writeFile(name string, write func(io.Writer) error) error {
	draft := fmt.Sprintf("%s.%d.tmp", name, os.Getpid())
	file, err := os.Create(draft)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", name, failed.Err)
	}
	defer os.Remove(draft)
	out := bufio.NewWriter(file)
	if err := errors.Join(write(out), out.Flush(), file.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return os.Rename(draft, name)
}

// newPage gathers what a run's folder has beside its history.
func newPage(run reports.Run, h *history.History) reports.Page {
	page := reports.Page{Run: run, History: h}
	if run.Dir != "" {
		page.Logs = os.DirFS(filepath.Join(run.Dir, logsFolder))
		if file, err := os.Open(filepath.Join(run.Dir, samplesFile)); err == nil {
			page.Samples, _ = history.ReadSamples(file) // those before any damage still serve
			file.Close()
		}
	}
	return page
}

// saveReports writes a run's report and exports in its folder.
func saveReports(run reports.Run, h *history.History) error {
	page := newPage(run, h)
	return errors.Join(
		writeFile(filepath.Join(run.Dir, reports.PageFile), page.WriteHTML),
		writeFile(filepath.Join(run.Dir, hlogFile), page.WriteHistogramLog),
		writeFile(filepath.Join(run.Dir, csvFile), func(w io.Writer) error { return reports.WriteCSV(w, []reports.Run{run}) }))
}

// Archive is runs that were read back from their folders.
type Archive struct {
	reports.Index
	// single is the history of the one run that was named, if that is all there is.
	single string
}

// Load reads runs back. Each name is a run's folder, a history, or a folder with
// runs anywhere below it. Each history is judged as "stalemate check" would.
func Load(ctx context.Context, names ...string) (*Archive, error) { return Judge{}.Load(ctx, names...) }

// Load is the function Load, with the judge's settings.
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
			a.single = filepath.Join(run.Dir, historyFile)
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
		isRun := err == nil && entry.IsDir() && (exists(path, resultFile) || exists(path, historyFile) || exists(path, rulesFile))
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
	if l.found++; l.seen[full] {
		return nil
	}
	if l.seen[full] = true; !isRun {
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

// Single reports whether the archive is one run that was named by itself.
func (a *Archive) Single() bool { return a.single != "" }

// Rebuild writes the reports of the runs that have a history and no report, and
// that of a Single run in any case.
func (a *Archive) Rebuild() error {
	for _, run := range a.Runs {
		if run.Dir == "" || !a.Single() && (exists(run.Dir, reports.PageFile) || !exists(run.Dir, historyFile)) {
			continue
		}
		h, err := history.ReadFile(filepath.Join(run.Dir, historyFile))
		if err == nil {
			err = saveReports(run, h)
		} else if !a.Single() {
			continue // its result says so
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Write makes the kind of file that the name's extension says. A folder, or a
// name with no extension, gets an index page, JUnit XML and a Markdown summary.
func (a *Archive) Write(name string) (written []string, err error) {
	ext := strings.ToLower(filepath.Ext(name))
	if info, err := os.Stat(name); err == nil && info.IsDir() || ext == "" {
		return WriteIndex(name, a.Index)
	}
	a.Dir = filepath.Dir(name)
	onPage := func(write func(reports.Page, io.Writer) error) func(io.Writer) error {
		return func(w io.Writer) error {
			if !a.Single() {
				return errors.New("this kind of file is of one run; name that run's folder")
			}
			h, err := history.ReadFile(a.single)
			if err != nil {
				return err
			}
			return write(newPage(a.Runs[0], h), w)
		}
	}
	writers := map[string]func(io.Writer) error{
		".html": a.WriteHTML, ".xml": a.WriteJUnit, ".md": a.WriteMarkdown, ".hlog": onPage(reports.Page.WriteHistogramLog),
		".csv": func(w io.Writer) error { return reports.WriteCSV(w, a.Runs) },
	}
	if a.Single() && a.Baseline == nil {
		writers[".html"] = onPage(reports.Page.WriteHTML)
	}
	if writers[".htm"] = writers[".html"]; writers[ext] == nil {
		return nil, fmt.Errorf("--out %s: end the name with .html, .xml, .md, .csv or .hlog, or give a folder", name)
	}
	if err := os.MkdirAll(a.Dir, 0o777); err != nil {
		return nil, err
	}
	return []string{name}, writeFile(name, writers[ext])
}

// WriteIndex writes an index page, JUnit XML and a Markdown summary in a folder.
func WriteIndex(dir string, x reports.Index) (written []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	x.Dir = dir
	written = []string{filepath.Join(dir, indexFile), filepath.Join(dir, junitFile), filepath.Join(dir, markdownFile)}
	return written, errors.Join(writeFile(written[0], x.WriteHTML), writeFile(written[1], x.WriteJUnit), writeFile(written[2], x.WriteMarkdown))
}
