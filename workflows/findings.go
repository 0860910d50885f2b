package workflows

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/draft"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
)

// What an exploration's folder holds, beside logs.
const (
	findingsFolder    = "findings"
	unconfirmedFolder = "unconfirmed"
	historiesFolder   = "histories"
	explorationFile   = "exploration.json"
	explorationPage   = "report.html"
)

func (fs *findings) describe(f shrink.Failure, change reports.Change) reports.Group {
	g := reports.Group{Kind: f.Symptom.Kind, Shape: append([]string{}, fs.grammar.Shape(f.Draft)...), Case: describeCase(f), Change: change}
	if f.Symptom.Worse {
		return g // whatever it resembles, the other side does not have it
	}
	g.Scenario, g.Link = fs.namedLike(f)
	g.Unfixed = g.Scenario != "" && fs.runner.Judge.fixes(g.Scenario)
	g.Known = !g.Unfixed && (g.Scenario != "" || change == reports.ChangeSame && fs.runner.Against == "")
	return g
}

func describeCase(f shrink.Failure) reports.Case {
	return reports.Case{Steps: f.Draft.Text(), Length: len(f.Draft.Lines()), Finding: f.Finding}
}

// namedLike returns the named scenario, if any, that lists a failure's kind as
// known on this release, has its shape, and does what it saw go wrong.
func (fs *findings) namedLike(f shrink.Failure) (name, link string) {
	shape, shortest := fs.grammar.Shape(f.Draft), 0
	release := cmp.Or(fs.job.software.Release, fs.runner.Judge.KnownAs)
	if fs.job.other != nil {
		release = cmp.Or(release, fs.job.other.software.Release)
	}
	for _, candidate := range names() {
		s, d, err := fs.namedDraft(candidate)
		if err != nil {
			continue
		}
		known := slices.IndexFunc(s.known, func(k Known) bool { return k.covers(release) && k.matches(f.Finding) })
		sees := slices.ContainsFunc(d.Lines(), func(line draft.Step) bool {
			return draft.Role(draft.Node(line)) == f.Symptom.Role && (line.Verb == f.Symptom.Verb || f.Symptom.Verb == "" && (draft.Reads(line) || f.Symptom.Kind == "crash"))
		})
		alike := slices.Equal(shape, fs.grammar.Shape(d)) || slices.Equal(shape, fs.grammar.Shape(fs.grammar.Plainest(d)))
		// Of several, the one that has least else in it is the likeliest.
		length := len(d.Lines())
		if !slices.Equal(shape, fs.grammar.Shape(d)) {
			length *= 2
		}
		if known >= 0 && sees && alike && (name == "" || length < shortest) {
			name, link, shortest = candidate, s.known[known].Link, length
		}
	}
	return name, link
}

func (fs *findings) namedDraft(name string) (s *scenario, d draft.Draft, err error) {
	if !strings.HasPrefix(name, fs.job.scenario.System+"/") {
		return nil, d, errors.New("another system's")
	}
	source, err := Named(name)
	if err == nil {
		s, err = parse(source, nil)
	}
	if err == nil {
		d, err = draft.From(s.root)
	}
	return s, d, err
}

// save writes a group's scenario, and the history of one run of it.
func (fs *findings) save(g *reports.Group, f shrink.Failure, folder string, number int) error {
	name := fmt.Sprintf("%02d-%s", number, g.Kind)
	for _, ingredient := range g.Shape {
		verb, _, _ := strings.Cut(strings.ReplaceAll(ingredient, "=", " "), " ")
		name += "-" + verb[strings.LastIndex(verb, ".")+1:]
	}
	g.Name = fmt.Sprintf("%.70s", notInFolderName.ReplaceAllString(name, "-"))
	g.File = filepath.Join(fs.dir, folder, g.Name+".yaml")
	if folder != findingsFolder {
		g.Name = folder + "-" + g.Name
	}
	g.History = filepath.Join(fs.dir, historiesFolder, g.Name+".jsonl")
	summary := about(g.Case)
	if g.Change == reports.ChangeWorse {
		summary += " It holds on " + fs.against() + "."
	} else if g.Scenario != "" {
		summary += " It has the shape of " + g.Scenario + "."
	}
	text := standalone(f, summary, fs.job.software, fs.seed)
	return errors.Join(writeIn(g.File, []byte(text)), writeIn(g.History, f.Recorded))
}

func about(c reports.Case) string {
	return fmt.Sprintf("%s (%s).", strings.TrimSuffix(c.Finding.Message, "."), c.Odds())
}

// standalone writes a failure's case as a scenario that runs as it is, and that
// passes once the bug is fixed: it knows no bug, and has no check that it gives
// nothing to judge.
func standalone(f shrink.Failure, about string, software cluster.Software, seed int64) string {
	d := f.Draft.With(strconv.Itoa(history.Format), "format").With(about, "about").With("", "name").With("", "known")
	d = d.With(software.Release, "release").With(software.Build, "build").With(strconv.FormatInt(seed, 10), "seed")
	for _, c := range f.Result.Checks {
		if !c.Always && c.Verdict == checker.Inconclusive {
			d = d.With("", "checks", c.Name).With("", "checks", strings.ReplaceAll(c.Name, "-", "_"))
		}
	}
	return d.Tree().YAML()
}

func writeIn(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o666)
}

func (fs *findings) saveReport(x reports.Exploration) error {
	data, err := json.MarshalIndent(x, "", "  ")
	var page bytes.Buffer
	return errors.Join(err, x.HTML(&page), os.MkdirAll(filepath.Join(fs.dir, findingsFolder), 0o777),
		writeIn(filepath.Join(fs.dir, explorationFile), append(data, '\n')), writeIn(filepath.Join(fs.dir, explorationPage), page.Bytes()))
}
