// Package workflows reads scenarios, runs them, and judges what they recorded.
// The named scenarios are embedded in it.
package workflows

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/textfile"
)

const maxScenarioSize = 1 << 20

//go:embed scenarios
var embedded embed.FS

// Source is a scenario's text, not yet checked.
type Source struct {
	// Name is a named scenario's name, or a file's path.
	Name string
	Text string
	// dir is where its relative paths start; empty for a named scenario.
	dir string
	// swept says that a glob, folder or suite brought it in, so that it may be skipped.
	swept bool
	// entry is how a suite runs it.
	entry entry
}

func names() (all []string) {
	files, _ := fs.Glob(embedded, "scenarios/*/*.yaml")
	for _, file := range files {
		all = append(all, strings.TrimSuffix(strings.TrimPrefix(file, "scenarios/"), ".yaml"))
	}
	return all
}

// Named returns one named scenario.
func Named(name string) (Source, error) {
	all := names()
	i, err := spell.Match("scenario", name, all)
	if err != nil {
		return Source{}, fmt.Errorf("%w (stalemate list names them all)", err)
	}
	text, err := embedded.ReadFile("scenarios/" + all[i] + ".yaml")
	return Source{Name: all[i], Text: string(text)}, err
}

// Find returns what an operand stands for: a scenario file, a run's folder, the
// files in any other folder, a named scenario, or the named scenarios or files that match a glob.
func Find(operand string) ([]Source, error) {
	info, statErr := os.Stat(operand)
	if statErr == nil && info.IsDir() {
		return inFolder(operand)
	}
	if statErr == nil {
		source, err := readSource(operand)
		return []Source{source}, err
	}
	if strings.ContainsAny(operand, "*?[") {
		return glob(operand)
	}
	if isYAML(operand) {
		return nil, statErr
	}
	source, err := Named(operand)
	return []Source{source}, err
}

func isYAML(file string) bool {
	ext := strings.ToLower(filepath.Ext(file))
	return ext == ".yaml" || ext == ".yml"
}

// inFolder returns a run's scenario, or else the YAML files directly in the folder.
func inFolder(dir string) (found []Source, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	isRun := false
	for _, e := range entries {
		if isYAML(e.Name()) && !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			files = append(files, e.Name())
		}
		isRun = isRun || e.Name() == historyFile
	}
	if slices.Contains(files, scenarioFile) && (isRun || len(files) == 1) {
		source, err := readSource(filepath.Join(dir, scenarioFile))
		return []Source{source}, err
	}
	if files == nil {
		if source, err := Named(dir); err == nil { // the folder only shares its name
			return []Source{source}, nil
		}
		return nil, fmt.Errorf("%s: this folder has no .yaml or .yml file; its subfolders are not searched", dir)
	}
	for _, file := range files {
		source, failed := readSource(filepath.Join(dir, file))
		source.swept = true
		found, err = append(found, source), errors.Join(err, failed)
	}
	return found, err
}

func readSource(file string) (Source, error) {
	text, err := textfile.Read(file, maxScenarioSize)
	return Source{Name: file, Text: text, dir: filepath.Dir(file)}, err
}

func glob(pattern string) (found []Source, err error) {
	add := func(s Source, failed error) {
		s.swept = true
		found, err = append(found, s), errors.Join(err, failed)
	}
	for _, name := range names() {
		matches, bad := path.Match(strings.ToLower(pattern), name)
		if bad != nil {
			return nil, fmt.Errorf("%q: %w", pattern, bad)
		}
		if matches || pattern == "*" {
			add(Named(name))
		}
	}
	if found == nil {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			add(readSource(file))
		}
	}
	if found == nil {
		_, err := Named(pattern)
		return nil, fmt.Errorf("nothing matches: %w", err)
	}
	return found, err
}

// Listing describes a named scenario.
type Listing struct {
	Name   string  `json:"name"`
	System string  `json:"system"`
	About  string  `json:"about"`
	Known  []Known `json:"known"`
}

// List describes the named scenarios, in order.
func List() (all []Listing, err error) {
	for _, name := range names() {
		source, err := Named(name)
		if err != nil {
			return nil, err
		}
		s, err := parse(source, nil)
		if err != nil {
			return nil, err
		}
		all = append(all, Listing{Name: name, System: s.System, About: s.About, Known: append([]Known{}, s.known...)})
	}
	return all, nil
}
