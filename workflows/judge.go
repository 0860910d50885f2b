package workflows

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
)

// Judge turns histories into results. The verdict comes from the history alone;
// known bugs bear only on the exit status.
type Judge struct {
	// Checks, unless nil, replace those that the history's header names.
	Checks []string
	// Options are the engine and its budgets; their Checks are ignored.
	Options checker.Options
	// Strict makes known bugs fail too.
	Strict bool
	// KnownAs lets a user's own build have that release's known bugs, except
	// in the scenarios that match one of Fixes.
	KnownAs string
	Fixes   []string
}

// Validate rejects settings that are wrong whatever the history.
func (j Judge) Validate() error {
	if _, err := checker.ParseChecks(j.Checks); err != nil {
		return fmt.Errorf("--check: %w", err)
	}
	if _, err := version.NewVersion(j.KnownAs); j.KnownAs != "" && err != nil {
		return fmt.Errorf("--known-as: %q is not a release number", j.KnownAs)
	}
	for _, pattern := range j.Fixes {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("--fixes %q: %w", pattern, err)
		}
	}
	return nil
}

func (j Judge) fixes(scenario string) bool {
	return slices.ContainsFunc(j.Fixes, func(pattern string) bool {
		matches, _ := path.Match(pattern, scenario)
		return matches || pattern == "*"
	})
}

// Path judges a run's folder, or a history file by itself. It changes neither.
func (j Judge) Path(ctx context.Context, name string) (reports.Run, error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		h, err := history.ReadFile(name)
		if err != nil {
			return reports.Run{}, err
		}
		return j.history(ctx, h, nil)
	}
	run, _, err := j.folder(ctx, name)
	return run, err
}

// folder also returns the history that it judged.
func (j Judge) folder(ctx context.Context, name string) (reports.Run, *history.History, error) {
	var known []Known
	source, err := readSource(filepath.Join(name, scenarioFile))
	if err == nil {
		var s *scenario
		if s, err = parse(source, nil); err == nil {
			known = s.known
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return reports.Run{}, nil, err
	}
	h, err := history.ReadFile(filepath.Join(name, historyFile))
	if err != nil {
		return reports.Run{}, nil, err
	}
	run, err := j.history(ctx, h, known)
	run.Dir = name
	return run, h, err
}

// Stream judges a history that has no file.
func (j Judge) Stream(ctx context.Context, r io.Reader, name string) (reports.Run, error) {
	h, err := history.Read(r, name)
	if err != nil {
		return reports.Run{}, err
	}
	return j.history(ctx, h, nil)
}

func (j Judge) history(ctx context.Context, h *history.History, known []Known) (run reports.Run, err error) {
	checks := j.Checks
	if checks == nil {
		checks = h.Header.Checks
	}
	if j.Options.Checks, err = checker.ParseChecks(checks); err != nil {
		return run, fmt.Errorf("the history's checks: %w", err)
	}
	run.Result, run.Command = checker.Check(ctx, h, j.Options), h.Header.Command
	run.About, run.Started = h.Header.About, h.Header.Started
	if len(checks) == 0 {
		run.Warnings = append(run.Warnings, "no check was asked for, so only those that are always on ran")
	}
	if j.fixes(h.Header.Scenario) {
		j.KnownAs = ""
	}
	markKnown(&run, h.Header, known, j.KnownAs)
	if j.Checks == nil && len(run.Reasons) == 0 {
		markMissing(&run, h.Header, known)
	}
	switch {
	case run.Verdict == checker.Violated && (j.Strict || !run.Known):
		run.Exit = reports.ExitViolated
	case run.Verdict == checker.Inconclusive, len(run.Reasons) > 0:
		run.Exit = reports.ExitInconclusive
	}
	return run, nil
}
