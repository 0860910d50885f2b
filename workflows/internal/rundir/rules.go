package rundir

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports"
)

// Rules are what the command line and the suite asked of a run. They are saved
// in its folder, so that every command gives that folder the same exit status.
type Rules struct {
	Strict  bool   `json:"strict,omitempty"`
	KnownAs string `json:"known_as,omitempty"`
	// Fixed says that --fixes names the scenario, so it must hold.
	Fixed   bool   `json:"fixed,omitempty"`
	Variant string `json:"variant,omitempty"`
	// VariantNumber is as in a result.
	VariantNumber int `json:"variant_number,omitempty"`
	// Question is the suite entry's.
	Question string `json:"question,omitempty"`
	// Upgrade is as in a result.
	Upgrade *reports.Upgrade `json:"upgrade,omitempty"`
	// Job is set for a run that an index lists. It is equal for runs that were asked for in the same way.
	Job string `json:"job,omitempty"`
	// Planted says that the suite expects a violation, with each kind in Finds.
	Planted bool     `json:"planted,omitempty"`
	Finds   []string `json:"finds,omitempty"`
	// Against says that the run is judged by its difference from another side.
	// OneSided says why it is not, though --against was given.
	Against  bool   `json:"against,omitempty"`
	OneSided string `json:"one_sided,omitempty"`

	Engine       checker.Engine `json:"engine,omitempty"`
	TimeBudget   time.Duration  `json:"time_budget_ns,omitempty"`
	MemoryBudget int64          `json:"memory_budget,omitempty"`
}

// Extend puts the judge's own settings on top of a scenario's saved Rules.
func (j Judge) Extend(saved Rules, scenario string) Rules {
	saved.Strict, saved.KnownAs = saved.Strict || j.Strict, cmp.Or(j.KnownAs, saved.KnownAs)
	saved.Fixed, saved.Engine = saved.Fixed || j.ClaimsFix(scenario), cmp.Or(j.Options.Engine, saved.Engine)
	saved.TimeBudget, saved.MemoryBudget = cmp.Or(j.Options.TimeBudget, saved.TimeBudget), cmp.Or(j.Options.MemoryBudget, saved.MemoryBudget)
	return saved
}

// Save writes the rules in a run's folder, if there are any.
func (r Rules) Save(dir string) error {
	if reflect.ValueOf(r).IsZero() {
		return nil
	}
	data, err := json.Marshal(r)
	return errors.Join(err, WriteIn(filepath.Join(dir, rulesFile), append(data, '\n')))
}

// readRules falls back on what a stored result shows of them, since the first
// release did not save them.
func readRules(dir string, stored reports.Run) (r Rules, err error) {
	if err = readJSON(filepath.Join(dir, rulesFile), &r); errors.Is(err, fs.ErrNotExist) {
		strict := stored.Known && stored.Exit == reports.ExitViolated
		return Rules{Variant: stored.Variant, Planted: stored.Planted, Finds: stored.Missing, Strict: strict}, nil
	}
	return r, err
}

// Apply gives a run its exit status, as far as one side decides that.
func (r Rules) Apply(run *reports.Run) {
	run.Variant, run.VariantNumber, run.Question, run.Upgrade = r.Variant, r.VariantNumber, r.Question, r.Upgrade
	if r.OneSided != "" {
		run.Warnings = append(run.Warnings, "not compared, so known bugs decide: "+r.OneSided)
	}
	switch {
	case run.Verdict == reports.Skipped && r.Fixed:
		run.Verdict, run.Exit = checker.Inconclusive, reports.ExitInconclusive
		run.Reason, run.Reasons = "", []string{"--fixes names it, but it cannot run: " + run.Reason}
	case run.Verdict == reports.Skipped:
	case r.Planted:
		r.expectViolation(run)
	case run.Verdict == checker.Violated && (r.Strict || !run.Known):
		run.Exit = reports.ExitViolated
	case run.Verdict == checker.Inconclusive, len(run.Reasons) > 0:
		run.Exit = reports.ExitInconclusive
	}
}

// expectViolation fails the run unless the planted bug was caught.
func (r Rules) expectViolation(run *reports.Run) {
	run.Planted, run.Missing = true, nil
	for _, kind := range r.Finds {
		if !slices.ContainsFunc(run.Findings, func(f checker.Finding) bool { return f.Kind == kind }) {
			run.Missing = append(run.Missing, kind)
		}
	}
	run.Exit = reports.ExitOK
	if run.Verdict != checker.Violated || run.Missing != nil {
		run.Exit = reports.ExitInconclusive
		expected := cmp.Or(strings.Join(run.Missing, " and "), "a violation")
		run.Reasons = append(run.Reasons, fmt.Sprintf("The suite expects %s, and it was not found.", expected))
	}
}
