package explore

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/export"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// What an exploration's folder holds, beside logs.
const (
	findingsFolder    = "findings"
	unconfirmedFolder = "unconfirmed"
	historiesFolder   = "histories"
	explorationFile   = "exploration.json"
	explorationPage   = "report.html"
)

func (fs *findings) describe(f cases.Failure, change compare.Change) reports.Group {
	g := reports.Group{Kind: f.Symptom.Kind, Shape: append([]string{}, fs.grammar.Shape(f.Draft)...), Case: f.Case(), Change: change}
	if g.Key = fmt.Sprint(f.Symptom); !f.Symptom.HasMessage() {
		g.Key += fmt.Sprint(g.Shape)
	}
	g.Key = fmt.Sprintf("%.8x", sha256.Sum256([]byte(g.Key)))
	if f.Symptom.Worse {
		return g // whatever it resembles, the other side does not have it
	}
	g.Scenario, g.Link = fs.namedLike(f)
	g.Unfixed = g.Scenario != "" && fs.runner.Judge.ClaimsFix(g.Scenario)
	g.Known = !g.Unfixed && (g.Scenario != "" || change == compare.Same && fs.runner.Against == "")
	return g
}

// namedLike returns the named scenario, if any, that lists a failure's kind as
// known on this release, has its shape, and does what it saw go wrong.
func (fs *findings) namedLike(f cases.Failure) (name, link string) {
	shape, shortest := fs.grammar.Shape(f.Draft), 0
	release := cmp.Or(fs.job.Software.Release, fs.runner.Judge.KnownAs)
	if fs.job.Other != nil {
		release = cmp.Or(release, fs.job.Other.Software.Release)
	}
	for _, candidate := range fs.runner.Catalog.Names() {
		s := fs.named(candidate)
		if s == nil {
			continue
		}
		d := fs.grammar.Resolved(s.Draft())
		known := slices.IndexFunc(s.Known, func(k scenario.Known) bool { return k.Covers(release) && k.Matches(f.Finding) })
		sees := slices.ContainsFunc(d.Lines(), func(line scenario.Step) bool {
			return grammar.Role(fs.grammar.Node(line)) == f.Symptom.Role && (line.Verb == f.Symptom.Verb || f.Symptom.Verb == "" && (fs.grammar.Reads(line) || f.Symptom.Kind == "crash"))
		})
		alike := slices.Equal(shape, fs.grammar.Shape(d)) || slices.Equal(shape, fs.grammar.Shape(fs.grammar.Plainest(d)))
		// Of several, the one that has least else in it is the likeliest.
		length := len(d.Lines())
		if !slices.Equal(shape, fs.grammar.Shape(d)) {
			length *= 2
		}
		if known >= 0 && sees && alike && (name == "" || length < shortest) {
			name, link, shortest = candidate, s.Known[known].Link, length
		}
	}
	return name, link
}

// named parses a named scenario of the system, or returns nil.
func (fs *findings) named(name string) *scenario.Scenario {
	source, err := fs.runner.Catalog.Named(name)
	if err != nil || !strings.HasPrefix(name, fs.job.Scenario.System+"/") {
		return nil
	}
	s, _ := scenario.Parse(source.Source, nil)
	return s
}

// save writes a group's scenario, and the history of one run of it.
func (fs *findings) save(g *reports.Group, f cases.Failure, folder string, number int) error {
	name := fmt.Sprintf("%02d-%s", number, g.Kind)
	for _, ingredient := range g.Shape {
		verb, _, _ := strings.Cut(strings.ReplaceAll(ingredient, "=", " "), " ")
		name += "-" + verb[strings.LastIndex(verb, ".")+1:]
	}
	g.Name = fmt.Sprintf("%.70s", rundir.SafeName(name))
	g.File = filepath.Join(fs.dir, folder, g.Name+".yaml")
	if folder != findingsFolder {
		g.Name = folder + "-" + g.Name
	}
	g.History = filepath.Join(fs.dir, historiesFolder, g.Name+".jsonl")
	summary := cases.About(g.Case)
	switch {
	case g.Change == compare.Worse && g.BothViolated:
		summary += " It does less damage on " + fs.against() + "."
	case g.Change == compare.Worse:
		summary += " It holds on " + fs.against() + "."
	case g.Scenario != "":
		summary += " It has the shape of " + g.Scenario + "."
	}
	text := f.Standalone(summary, fs.job.Software, fs.seed)
	err := errors.Join(rundir.WriteIn(g.File, []byte(text)), rundir.WriteIn(g.History, f.Recorded))
	if err != nil || folder != findingsFolder {
		return err
	}
	return fs.saveBugReport(g, text)
}

// saveBugReport writes a group's program and Markdown beside its scenario.
func (fs *findings) saveBugReport(g *reports.Group, text string) error {
	report := reports.BugReport{
		System: fs.job.Scenario.System, Runtime: fs.runner.Runtime.Name(), Stalemate: buildinfo.Version(), Case: g.Case, Scenario: text,
	}
	u := &report.Upstream
	if other := fs.job.Other; other != nil {
		release := cmp.Or(other.Software.Release, reports.OwnBuild)
		switch {
		case g.BothViolated:
			u.Affected = append(u.Affected, release)
		case g.Change == compare.Worse:
			u.Unaffected = []string{release}
		}
	}
	err := export.Beside(&report)
	g.Upstream = report.Upstream
	return err
}

// removeFiles removes what save wrote.
func removeFiles(g reports.Group) (err error) {
	for _, file := range []string{g.File, g.History, g.Upstream.Program, g.Upstream.Markdown} {
		if file != "" {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return err
}

func saveReport(x reports.Exploration) error {
	data, err := json.MarshalIndent(x, "", "  ")
	var page bytes.Buffer
	return errors.Join(err, x.HTML(&page), os.MkdirAll(filepath.Join(x.Dir, findingsFolder), 0o777),
		rundir.WriteIn(filepath.Join(x.Dir, explorationFile), append(data, '\n')), rundir.WriteIn(filepath.Join(x.Dir, explorationPage), page.Bytes()))
}
