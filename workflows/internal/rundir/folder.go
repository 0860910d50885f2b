// Package rundir is a run's folder: what it holds, and the one path from it to a
// verdict and an exit status. A Judge takes that path under the folder's Rules,
// for run, check and report alike. An Archive is many folders read back.
package rundir

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// What a run's folder holds.
const (
	ScenarioFile = scenario.StoredFile
	HistoryFile  = "history.jsonl"
	ResultFile   = "result.json"
	rulesFile    = "rules.json"
	LogsFolder   = scenario.LogsFolder
	SamplesFile  = "samples.jsonl"
)

// AgainstFolder holds a run of the other side. Pairs count from 1.
func AgainstFolder(dir string, pair int) string {
	return filepath.Join(dir, strings.TrimSuffix(fmt.Sprint("against-", pair), "-1"))
}

// RepeatFolder holds a further run of the side under test.
func RepeatFolder(dir string, pair int) string {
	return filepath.Join(dir, fmt.Sprint("repeat-", pair))
}

var unsafeInName = regexp.MustCompile(`[^\w.]+`)

// SafeName makes a text fit to be a file's name.
func SafeName(text string) string { return unsafeInName.ReplaceAllString(text, "-") }

// New makes a folder in out that no other run has.
func New(out, name, release string) (string, error) {
	if ext := filepath.Ext(name); ext == ".yaml" || ext == ".yml" {
		name = strings.TrimSuffix(filepath.Base(name), ext)
	}
	name = fmt.Sprintf("%s-%.60s-%s", time.Now().Format("20060102-150405"), name, cmp.Or(release, "build"))
	base := filepath.Join(out, SafeName(name))
	dir := base
	err := os.Mkdir(dir, 0o777)
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		dir = fmt.Sprintf("%s-%d", base, n)
		err = os.Mkdir(dir, 0o777)
	}
	return dir, err
}

// SaveScenario writes the scenario with all that the command line chose, and
// the files that it reads, so that it runs again as it is.
func SaveScenario(dir string, s *scenario.Scenario, software cluster.Software, seed int64) error {
	copies := 0
	d, err := s.Standalone(software, seed, func(file string) (string, error) {
		kept := filepath.Join(scenario.FilesFolder, fmt.Sprintf("%d-%s", copies, filepath.Base(file)))
		data, err := os.ReadFile(file)
		copies++
		return kept, errors.Join(err, WriteIn(filepath.Join(dir, kept), data))
	})
	if err != nil {
		return err
	}
	return WriteIn(filepath.Join(dir, ScenarioFile), []byte(d.Tree().YAML()))
}

// WriteIn writes a file, and makes its folder if need be.
func WriteIn(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o666)
}

func readResult(dir string) (run reports.Run, err error) {
	name := filepath.Join(dir, ResultFile)
	if err = readJSON(name, &run); err == nil && (run.Format != history.Format || run.Verdict == "") {
		err = fmt.Errorf("%s is not a result in format %d", name, history.Format)
	}
	run.Dir = dir
	return run, err
}

// SaveResult writes a result in its folder.
func SaveResult(run reports.Run) error {
	data, err := json.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(run.Dir, ResultFile), append(data, '\n'), 0o666)
}
