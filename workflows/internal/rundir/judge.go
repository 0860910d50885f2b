package rundir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// Judge turns histories into results. The verdict comes from the history alone;
// known bugs bear only on the exit status. Its settings add to those that a
// run's folder was made with.
type Judge struct {
	// Checks, unless nil, replace those that the history's header names.
	Checks []string
	// Options are the engine and its budgets; their Checks are ignored.
	Options checker.Options
	// Strict makes known bugs fail too.
	Strict bool
	// KnownAs lets a user's own build have that release's known bugs.
	KnownAs string
	// Fixes are globs of the scenarios that must hold, whatever is known.
	Fixes []string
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

// ClaimsFix reports whether --fixes names a scenario.
func (j Judge) ClaimsFix(name string) bool { return scenario.NameMatches(name, j.Fixes...) }

// Path judges a run's folder, or a history file by itself. It changes neither.
func (j Judge) Path(ctx context.Context, name string) (reports.Run, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return j.folder(ctx, name)
	}
	h, err := history.ReadFile(name)
	if err != nil {
		return reports.Run{}, err
	}
	defer h.Close()
	run, err := j.history(ctx, h, nil, Rules{})
	run.Configuration = configurationBeside(name)
	return run, err
}

// configurationBeside returns that of the run whose history a file is. Any other file is
// known only by its name, which keeps it apart from the rest.
func configurationBeside(file string) *reports.Configuration {
	if filepath.Base(file) == HistoryFile {
		if stored, err := scenario.ReadStored(filepath.Join(filepath.Dir(file), ScenarioFile)); err == nil {
			return &reports.Configuration{Settings: stored.Settings, Steps: stored.Steps}
		}
	}
	return &reports.Configuration{Settings: map[string]string{"history": file}}
}

// History judges one that has been read.
func (j Judge) History(ctx context.Context, h *history.History) (reports.Run, error) {
	return j.history(ctx, h, nil, Rules{})
}

// Stream judges a history that has no file.
func (j Judge) Stream(ctx context.Context, r io.Reader, name string) (reports.Run, error) {
	h, err := history.Read(r, name)
	if err != nil {
		return reports.Run{}, err
	}
	defer h.Close()
	return j.history(ctx, h, nil, Rules{})
}

// folder judges a run's folder, with the other side's runs if it has any. A
// folder with no history, such as a kept result, stands as it was stored.
func (j Judge) folder(ctx context.Context, dir string) (reports.Run, error) {
	stored, unread := readResult(dir)
	if !exists(dir, HistoryFile) && !errors.Is(unread, fs.ErrNotExist) {
		return stored, unread
	}
	// The first release did not save --known-as, so only its result tells what was tolerated.
	if stored.Build != "" && stored.Known && !exists(dir, rulesFile) && j.KnownAs == "" && j.Checks == nil && j.Fixes == nil && !j.Strict {
		return stored, nil
	}
	saved, err := readRules(dir, stored)
	if err != nil {
		return reports.Run{}, err
	}
	run, h, err := j.Side(ctx, dir, saved)
	h.Close()
	run.DurationNS = stored.DurationNS
	if err != nil || !saved.Against {
		return run, err
	}
	var repeats, others []reports.Run
	for pair := 1; pair <= compare.MostRounds; pair++ {
		if again := RepeatFolder(dir, pair); exists(again, "") {
			repeats = append(repeats, j.folderOrReason(ctx, again))
		}
		if other := AgainstFolder(dir, pair); exists(other, "") {
			others = append(others, j.folderOrReason(ctx, other))
		}
	}
	return j.Extend(saved, run.Scenario).Compare(run, repeats, others), nil
}

// folderOrReason gives a folder that cannot be read as an inconclusive run.
func (j Judge) folderOrReason(ctx context.Context, dir string) reports.Run {
	run, err := j.folder(ctx, dir)
	if err != nil {
		stored, _ := readResult(dir)
		run = Inconclusive(stored.Scenario, err.Error())
		run.System, run.Release, run.Build, run.Dir = stored.System, stored.Release, stored.Build, dir
	}
	return run
}

// Side judges the history of one folder, and returns that too, for the caller to close.
func (j Judge) Side(ctx context.Context, dir string, saved Rules) (reports.Run, *history.History, error) {
	stored, err := scenario.ReadStored(filepath.Join(dir, ScenarioFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return reports.Run{}, nil, err
	}
	h, err := history.ReadFile(filepath.Join(dir, HistoryFile))
	if err != nil {
		return reports.Run{}, nil, err
	}
	run, err := j.history(ctx, h, stored.Known, saved)
	run.Dir = dir
	if run.Benchmark != nil {
		run.Costs = checker.Costs(h, readSamples(dir))
	}
	if stored.Settings != nil {
		run.Configuration = &reports.Configuration{Settings: stored.Settings, Steps: stored.Steps}
	}
	return run, h, err
}

func (j Judge) history(ctx context.Context, h *history.History, known []scenario.Known, saved Rules) (run reports.Run, err error) {
	checks, rules := j.Checks, j.Extend(saved, h.Header.Scenario)
	if checks == nil {
		checks = h.Header.Checks
	}
	j.Options.Engine, j.Options.TimeBudget, j.Options.MemoryBudget = rules.Engine, rules.TimeBudget, rules.MemoryBudget
	if j.Options.Checks, err = checker.ParseChecks(checks); err != nil {
		return run, fmt.Errorf("the history's checks: %w", err)
	}
	run.Result, run.Command = checker.Check(ctx, h, j.Options), h.Header.Command
	run.Stalemate, run.Machine = buildinfo.Version(), h.Header.Machine
	run.About, run.Started, run.Nodes = h.Header.About, h.Header.Started, h.Header.Nodes
	run.Race = overlaps(h) || scenario.AnySometimes(known)
	if len(checks) == 0 {
		run.Warnings = append(run.Warnings, "no check was asked for, so only those that are always on ran")
	}
	if !rules.Fixed {
		markKnown(&run, h.Header, known, rules.KnownAs)
	}
	if !rules.Fixed && !rules.Against && j.Checks == nil && len(run.Reasons) == 0 {
		markMissing(&run, h.Header, known)
	}
	rules.Apply(&run)
	return run, nil
}

// overlaps reports whether any client but the script's own took part.
func overlaps(h *history.History) bool {
	for i := range h.Len() {
		if h.Row(i).Client() > 0 {
			return true
		}
	}
	return false
}

// Inconclusive is the result of something that has no history.
func Inconclusive(name, reason string) reports.Run {
	return reports.Run{Stalemate: buildinfo.Version(), Exit: reports.ExitInconclusive, Result: checker.Result{
		Format: history.Format, Scenario: name, Verdict: checker.Inconclusive, Reasons: []string{reason},
		Findings: []checker.Finding{}, Faults: []checker.Fault{}, Latency: []checker.Latency{},
	}}
}
