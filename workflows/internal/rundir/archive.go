package rundir

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/ownfile"
	"github.com/stalemate-dev/stalemate/reports"
)

// What a run's folder, and a folder of runs, hold for people and other programs.
const (
	csvFile      = "latency.csv"
	hlogFile     = "latency.hlog"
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

// report is a file in a folder of results.
type report struct {
	name  string
	write func(io.Writer) error
}

// writeReports returns the paths that it wrote. Where a file of the user's has a report's name, the report takes another.
func writeReports(dir string, all ...report) (written []string, err error) {
	for _, r := range all {
		name := ownfile.Pick(filepath.Join(dir, r.name))
		written, err = append(written, name), errors.Join(err, writeFile(name, func(w io.Writer) error {
			var text bytes.Buffer
			if err := r.write(&text); err != nil {
				return err
			}
			_, err := w.Write(ownfile.Seal(name, text.Bytes()))
			return err
		}))
	}
	return written, err
}

// newPage gathers what a run's folder has beside its history, for a page that goes in dir.
func newPage(run reports.Run, h *history.History, dir string) reports.Page {
	page := reports.Page{Run: run, History: h, Dir: dir}
	if run.Dir == "" {
		return page
	}
	page.Logs, page.Samples = os.DirFS(filepath.Join(run.Dir, LogsFolder)), readSamples(run.Dir)
	above := filepath.Dir(run.Dir)
	if rules, _ := readRules(above, reports.Run{}); rules.Against {
		page.Tested = above
	} else if rules, _ := readRules(run.Dir, run); rules.Job != "" && exists(above, reports.IndexFile) {
		page.Index = filepath.Join(above, reports.IndexFile)
	}
	return page
}

func readSamples(dir string) []history.Sample {
	file, err := os.Open(filepath.Join(dir, SamplesFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	samples, _ := history.ReadSamples(file) // those before any damage still serve
	return samples
}

// SaveReports writes a run's report and exports in its folder.
func SaveReports(run reports.Run, h *history.History) error {
	page := newPage(run, h, run.Dir)
	writeCSV := func(w io.Writer) error { return reports.WriteCSV(w, []reports.Run{run}) }
	_, err := writeReports(run.Dir, report{reports.PageFile, page.WriteHTML}, report{hlogFile, page.WriteHistogramLog}, report{csvFile, writeCSV})
	return err
}

// Archive is runs that were read back from their folders.
type Archive struct {
	reports.Index
	// single is the history of the one run that was named, if that is all there is.
	single string
}

// Single reports whether the archive is one run that was named by itself.
func (a *Archive) Single() bool { return a.single != "" }

// Rebuild writes the reports of the runs that have a history and no report, and
// that of a Single run in any case.
func (a *Archive) Rebuild() error {
	for _, run := range a.Runs {
		if run.Dir == "" || !a.Single() && (exists(run.Dir, reports.PageFile) || !exists(run.Dir, HistoryFile)) {
			continue
		}
		h, err := history.ReadFile(filepath.Join(run.Dir, HistoryFile))
		if err == nil {
			err = SaveReports(run, h)
			h.Close()
		} else if !a.Single() {
			continue // its result says so
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// GateFile has what "stalemate gate" decided, in its folder.
const GateFile = "gate.json"

// withGate gives an index the gate of a folder, if its runs are that gate's. Its reports would otherwise lose which code ran.
func withGate(x reports.Index, dir string) reports.Index {
	var gate reports.Gate
	text, _ := os.ReadFile(filepath.Join(dir, GateFile))
	if json.Unmarshal(text, &gate) == nil && len(gate.Runs) == len(x.Runs) && gate.Exit == x.Exit() {
		x.Gate = &gate
	}
	return x
}

// Write makes the kind of file that the name's extension says. A folder, or a
// name with no extension, gets an index page, JUnit XML and a Markdown summary.
func (a *Archive) Write(name string) (written []string, err error) {
	ext := strings.ToLower(filepath.Ext(name))
	if info, err := os.Stat(name); err == nil && info.IsDir() || ext == "" {
		return WriteIndex(name, withGate(a.Index, name))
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
			defer h.Close()
			return write(newPage(a.Runs[0], h, a.Dir), w)
		}
	}
	writers := map[string]func(io.Writer) error{
		".html": a.WriteHTML, ".xml": a.WriteJUnit, ".md": a.WriteMarkdown, ".hlog": onPage(reports.Page.WriteHistogramLog),
		".csv": func(w io.Writer) error { return reports.WriteCSV(w, a.Runs) },
	}
	if a.Single() && a.Baseline == nil {
		writers[".html"] = onPage(reports.Page.WriteHTML)
	}
	writers[".htm"] = writers[".html"]
	if writers[ext] == nil {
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
	return writeReports(dir, report{reports.IndexFile, x.WriteHTML}, report{junitFile, x.WriteJUnit}, report{markdownFile, x.WriteMarkdown})
}

// WritePage writes only the index page, in the folder that has the runs.
func WritePage(dir string, x reports.Index) (written []string, err error) {
	x.Dir = dir
	return writeReports(dir, report{reports.IndexFile, x.WriteHTML})
}
