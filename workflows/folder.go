package workflows

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

// What a run's folder holds.
const (
	scenarioFile = "scenario.yaml"
	historyFile  = "history.jsonl"
	resultFile   = "result.json"
	rulesFile    = "rules.json"
	logsFolder   = "logs"
	filesFolder  = "files"
)

// againstFolder holds a run of the other side, and repeatFolder a further run of
// the side under test. Pairs count from 1.
func againstFolder(dir string, pair int) string {
	return filepath.Join(dir, strings.TrimSuffix(fmt.Sprint("against-", pair), "-1"))
}

func repeatFolder(dir string, pair int) string {
	return filepath.Join(dir, fmt.Sprint("repeat-", pair))
}

var notInFolderName = regexp.MustCompile(`[^\w.]+`)

// makeFolder makes a folder that no other run has, with the scenario in it.
func makeFolder(out string, j *job, seed int64, now time.Time) (string, error) {
	dir, err := newFolder(out, j, now)
	if err != nil {
		return "", err
	}
	return dir, fillFolder(dir, j, seed)
}

func fillFolder(dir string, j *job, seed int64) error {
	return errors.Join(os.MkdirAll(filepath.Join(dir, logsFolder), 0o777), saveScenario(dir, j, seed))
}

func newFolder(out string, j *job, now time.Time) (string, error) {
	name := j.scenario.Name
	if ext := filepath.Ext(name); ext == ".yaml" || ext == ".yml" {
		name = strings.TrimSuffix(filepath.Base(name), ext)
	}
	name = fmt.Sprintf("%s-%.60s-%s", now.Format("20060102-150405"), name, cmp.Or(j.software.Release, "build"))
	base := filepath.Join(out, notInFolderName.ReplaceAllString(name, "-"))
	dir := base
	err := os.Mkdir(dir, 0o777)
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		dir = fmt.Sprintf("%s-%d", base, n)
		err = os.Mkdir(dir, 0o777)
	}
	return dir, err
}

// saveScenario writes the scenario with all that the command line chose, and
// the files that it reads, so that it runs again as it is.
func saveScenario(dir string, j *job, seed int64) error {
	s := j.scenario
	for i, n := range s.files {
		kept := filepath.Join(filesFolder, strconv.Itoa(i)+"-"+filepath.Base(n.Text))
		data, err := os.ReadFile(n.Text)
		if err != nil {
			return err
		}
		if err := errors.Join(os.MkdirAll(filepath.Join(dir, filesFolder), 0o777), os.WriteFile(filepath.Join(dir, kept), data, 0o666)); err != nil {
			return err
		}
		defer func(original string) { n.Text = original }(n.Text)
		n.Text = kept
	}
	saved := &tree.Node{Kind: tree.Map}
	chosen := [][2]string{
		{"format", strconv.Itoa(history.Format)}, {"name", s.Name}, {"release", j.software.Release},
		{"build", j.software.Build}, {"seed", strconv.FormatInt(seed, 10)},
	}
	rest := s.root.Clone()
	for _, field := range chosen {
		if rest.Put(field[0], nil); field[1] != "" {
			saved.Put(field[0], tree.Text(field[1]))
		}
	}
	saved.Children = append(saved.Children, rest.Children...)
	return os.WriteFile(filepath.Join(dir, scenarioFile), []byte(saved.YAML()), 0o666)
}

func readResult(dir string) (run reports.Run, err error) {
	name := filepath.Join(dir, resultFile)
	if err = readJSON(name, &run); err == nil && (run.Format != history.Format || run.Verdict == "") {
		err = fmt.Errorf("%s is not a result in format %d", name, history.Format)
	}
	run.Dir = dir
	return run, err
}

func saveResult(run reports.Run) error {
	data, err := json.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(run.Dir, resultFile), append(data, '\n'), 0o666)
}
