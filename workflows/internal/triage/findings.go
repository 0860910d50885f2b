package triage

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/export"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// What an exploration's folder holds, beside logs.
const (
	FindingsFolder    = "findings"
	waysFolder        = "ways"
	unconfirmedFolder = "unconfirmed"
	differencesFolder = "differences"
	historiesFolder   = "histories"
)

// newWay describes a failure, and looks for its cause among the listed bugs. The change is empty on one side.
func (g *grouper) newWay(f cases.Failure, cause causes.Cause, change compare.Change) *way {
	cause = g.listed.Identify(cause, f.Finding)
	needed, shape := f.Draft, g.Grammar.Shape(f.Draft)
	if cause.Bug != nil && !cause.Minimal {
		needed, shape = cause.Bug.Needed(g.Grammar, f.Draft), cause.Bug.Shape(g.Grammar, f.Draft)
	}
	w := &way{cause: cause, symptom: f.Symptom, shapes: []grammar.Shape{shape}}
	w.trigger = generate.NewTrigger(g.Grammar, needed, f.Finding.Key)
	if f.Hangs() {
		w.trigger.Costly, w.trigger.Role = true, f.Symptom.Role
	}
	w.Group = reports.Group{
		Kind: f.Symptom.Kind, Shape: append([]string{}, shape...), Case: f.Case(), Change: change, BothViolated: change == compare.Same,
		Site: cause.Site, FoundAfterNS: int64(time.Since(g.Began)),
	}
	if cause.EndedBy != causes.NoRelease {
		w.EndedBy = cause.EndedBy
	}
	identity := fmt.Sprint(cause.Effect, cause.EndedBy)
	switch {
	case cause.Bug != nil:
		identity, w.Scenario, w.Link = cause.Bug.ID, cause.Bug.Scenario, cause.Bug.Link
		w.Unfixed = cause.Known && g.Runner.Judge.ClaimsFix(w.Scenario)
	case cause.Site != "":
		identity = cause.Site + w.EndedBy
	case cause.Minimal && cause.Error == "":
		identity += fmt.Sprint(cause.Needs.Names())
	}
	w.Key = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, change, identity)))
	w.Known = !w.Unfixed && (cause.Known || change == compare.Same && g.Runner.Against == "")
	return w
}

// named parses a named scenario of the system, or returns nil.
func (t *progress) named(name string) *scenario.Scenario {
	if !strings.HasPrefix(name, t.Job.Scenario.System+"/") {
		return nil
	}
	source, err := t.Runner.Catalog.Named(name)
	if err != nil {
		return nil
	}
	s, _ := scenario.Parse(source.Source, nil)
	return s
}

// save writes a way's scenario, the history of one run of it, and its bug report if it has been exported.
func (g *grouper) save(w *way, f cases.Failure, folder string) error {
	name := fmt.Sprintf("%02d-%s", g.saved.Add(1), w.Kind)
	for _, ingredient := range w.Shape {
		verb, _, _ := strings.Cut(strings.ReplaceAll(ingredient, "=", " "), " ")
		name += "-" + verb[strings.LastIndex(verb, ".")+1:]
	}
	w.Name = fmt.Sprintf("%.70s", rundir.SafeName(name))
	w.File = filepath.Join(g.Dir, folder, w.Name+".yaml")
	if folder == unconfirmedFolder {
		w.Name = folder + "-" + w.Name
	}
	w.History = filepath.Join(g.Dir, historiesFolder, w.Name+".jsonl")
	summary := cases.About(w.Case)
	switch {
	case w.Change == g.alone && w.BothViolated:
		summary += " It does less damage on " + g.other.Tested() + "."
	case w.Change == g.alone:
		summary += " It holds on " + g.other.Tested() + "."
	case w.Scenario != "":
		summary += " It is like " + w.Scenario + "."
	}
	text := f.Standalone(summary, g.own.Software, g.Seed)
	err := errors.Join(rundir.WriteIn(w.File, []byte(text)), rundir.WriteIn(w.History, f.Recorded))
	if err != nil || w.Upstream.Affected == nil {
		return err
	}
	return g.saveBugReport(&w.Group, text)
}

// saveBugReport writes a group's program and Markdown beside its scenario.
func (g *grouper) saveBugReport(group *reports.Group, text string) error {
	report := reports.BugReport{
		System: g.own.Scenario.System, Runtime: g.Runner.Runtime.Name(), Stalemate: buildinfo.Version(), Case: group.Case, Scenario: text,
	}
	u := &report.Upstream
	switch {
	case group.BothViolated:
		u.Affected = append(u.Affected, g.other.Tested())
	case group.Change == g.alone:
		u.Unaffected = []string{g.other.Tested()}
	case group.EndedBy != "":
		u.Unaffected = []string{group.EndedBy}
	}
	err := export.Beside(&report)
	group.Upstream = report.Upstream
	return err
}

// moveFiles gives a group a name, and moves its files to a folder of dir.
func moveFiles(g *reports.Group, dir, folder, name string) (err error) {
	old, stem := strings.TrimPrefix(g.Name, unconfirmedFolder+"-"), strings.TrimPrefix(name, unconfirmedFolder+"-")
	g.Name = name
	for _, file := range []*string{&g.File, &g.History, &g.Upstream.Program, &g.Upstream.Markdown} {
		if *file == "" {
			continue
		}
		to := filepath.Join(dir, folder, stem+filepath.Ext(*file))
		if file == &g.History {
			to = filepath.Join(dir, historiesFolder, name+filepath.Ext(*file))
		}
		if to == *file {
			continue
		}
		data, failed := os.ReadFile(*file)
		if file == &g.Upstream.Markdown { // it names the other files
			data = bytes.ReplaceAll(data, []byte(old), []byte(stem))
		}
		if failed == nil {
			failed = rundir.WriteIn(to, data)
		}
		if failed == nil {
			failed = os.Remove(*file)
		}
		*file, err = to, errors.Join(err, failed)
	}
	return err
}
