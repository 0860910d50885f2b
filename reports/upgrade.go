package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
)

// Upgrade says how a run bears on the step from one release to another.
type Upgrade struct {
	// From is the release or build that runs today.
	From string `json:"from"`
	// Otherwise is the condition on which the step is safe though the run's question is answered with no.
	Otherwise string `json:"otherwise,omitempty"`
	// Features are what the scenario does that an application may not, such as "transactions".
	Features []string `json:"features,omitempty"`
	// Roles names the roles that a deployment may lack, as features.
	Roles map[string]string `json:"roles,omitempty"`
	// Options are those that the scenario turns on, and the user's own leave off.
	Options []string `json:"options,omitempty"`
	// Unpinned are the user's options that this run left to the releases' defaults, which differ.
	Unpinned []string `json:"unpinned,omitempty"`
}

// decision is one answer on a step between two releases, with the runs that it rests on.
type decision struct {
	// Step is such as "rocksdb 8.11.4 to 11.8.1".
	Step       string
	Conditions []string
	Questions  []answer
	// Each run that differs is in one of these.
	applies, byFeature, byOption, unjudged, better []upgradeRow
	// Of the other scenarios, same were compared, and uncompared could not run on one side or both.
	same, uncompared int
	// Warnings are those of the questions' runs, such as that an option was left out.
	Warnings []string
}

type upgradeRow struct {
	Run Run
	// Needs names the features or options without which the scenario does not apply.
	Needs string
}

// Sentence says what the scenario is about, or why it has no verdict.
func (r upgradeRow) Sentence() string {
	if r.Run.Exit == ExitInconclusive {
		return r.Run.summary()
	}
	return cmp.Or(r.Run.About, r.Run.summary())
}

// Evidence says in how many runs of each side the difference showed.
func (r upgradeRow) Evidence() string { return r.Run.evidence() }

type upgradeSection struct {
	Title string
	Rows  []upgradeRow
}

// Sections leaves out those that have no rows.
func (d decision) Sections() []upgradeSection {
	return slices.DeleteFunc([]upgradeSection{
		{"Worse, with your options", d.applies},
		{"Worse, if your application uses a feature", d.byFeature},
		{"Could not be judged", d.unjudged},
		{"Worse only with options that you do not set", d.byOption},
		{"Better", d.better},
	}, func(s upgradeSection) bool { return s.Rows == nil })
}

// Answer is no if anything that applies to every user of these options is worse.
func (d decision) Answer() string {
	answered := func(word string) bool {
		return slices.ContainsFunc(d.Questions, func(a answer) bool { return a.Word == word && a.condition() == "" })
	}
	switch {
	case d.applies != nil || answered(answerNo):
		return answerNo
	case d.unjudged != nil || answered(answerUnknown):
		return answerUnknown
	case d.Conditions != nil:
		return answerYesIf
	}
	return answerYes
}

// Headline is the question and its answer in a sentence. The Conditions follow it.
func (d decision) Headline() string {
	question := "Is the step from " + d.Step + " safe? "
	switch d.Answer() {
	case answerNo:
		if d.applies == nil {
			return question + "No."
		}
		return fmt.Sprintf("%sNo: with your options it is worse in %s.", question, plural(len(d.applies), "scenario"))
	case answerUnknown:
		return question + "Not known: some scenarios could not be judged. Run those again, with --resume."
	case answerYesIf:
		return question + "Yes, if:"
	}
	return question + "Yes."
}

// ShownConditions are none after a no, since meeting them would not be enough.
func (d decision) ShownConditions() []string {
	if d.Answer() == answerYesIf {
		return d.Conditions
	}
	return nil
}

// Tally counts the scenarios that no section lists.
func (d decision) Tally() string {
	text := fmt.Sprintf("Nothing changes in %s.", plural(d.same, "other scenario"))
	if d.same == 0 {
		text = "No other scenario was compared."
	}
	if d.uncompared > 0 {
		text += fmt.Sprintf(" %s could not run on both sides.", plural(d.uncompared, "scenario"))
	}
	return text
}

// decisions has one for each release or build that an upgrade suite ran on.
func (x Index) decisions() (all []decision) {
	var steps [][]Run
	var gaps []upgradeRow
	for _, r := range x.Runs {
		if r.Upgrade != nil {
			step := findOrAdd(&steps, nil, func(runs []Run) bool { return runs[0].step() == r.step() })
			*step = append(*step, r)
		} else if r.Exit != ExitOK {
			gaps = append(gaps, upgradeRow{Run: r}) // as when a shard is missing
		}
	}
	for _, runs := range steps {
		d := decide(runs)
		d.unjudged = append(d.unjudged, gaps...)
		if c := x.Comparison; c != nil {
			slower := slices.DeleteFunc(slices.Clone(c.Regressions), func(r Regression) bool { return r.Run.Upgrade == nil || r.Run.step() != d.Step })
			if len(slower) > 0 {
				d.Conditions = append(d.Conditions, "you accept that it is slower: "+largest(slower))
			}
		}
		all = append(all, d)
	}
	return all
}

func (r Run) step() string {
	return fmt.Sprintf("%s %s to %s", r.System, r.Upgrade.From, cmp.Or(r.Release, r.Build))
}

func decide(runs []Run) decision {
	d := decision{Step: runs[0].step(), Questions: answers(runs)}
	for _, a := range d.Questions {
		if condition := a.condition(); condition != "" {
			d.Conditions = appendNew(d.Conditions, condition)
		}
		for _, warning := range a.Run.Warnings {
			d.Warnings = appendNew(d.Warnings, warning)
		}
	}
	for _, r := range runs {
		if r.Question == "" {
			d.add(r)
		}
	}
	for _, row := range d.byFeature {
		d.Conditions = appendNew(d.Conditions, "you do not use "+row.Needs)
	}
	return d
}

func (d *decision) add(r Run) {
	features, options := r.featuresNeeded(), strings.Join(r.Upgrade.Options, ", ")
	switch {
	case r.Exit == ExitOK && r.Change == compare.Better:
		d.better = append(d.better, upgradeRow{r, options})
	case r.Exit == ExitOK && r.Change == "":
		d.uncompared++
	case r.Exit == ExitOK:
		d.same++
	case r.Exit != ExitViolated:
		d.unjudged = append(d.unjudged, upgradeRow{r, options})
	case options != "":
		d.byOption = append(d.byOption, upgradeRow{r, options})
	case features != nil:
		d.byFeature = append(d.byFeature, upgradeRow{r, english.WordSeries(features, "together with")})
	default:
		d.applies = append(d.applies, upgradeRow{Run: r})
	}
}

// featuresNeeded counts a role only if nothing was found on any other.
func (r Run) featuresNeeded() []string {
	findings := slices.Concat(r.Findings, slices.Concat(mapped(r.Repeats, func(again Run) []checker.Finding { return again.Findings })...))
	roles := slices.Compact(mapped(findings, func(f checker.Finding) string { return r.Upgrade.Roles[f.Role] }))
	if len(roles) == 1 && roles[0] != "" {
		return append(roles, r.Upgrade.Features...)
	}
	return r.Upgrade.Features
}

func (t Terminal) decision(d decision) {
	t.printf("%s\n", d.Headline())
	for _, condition := range d.ShownConditions() {
		t.printf("  - %s\n", condition)
	}
	t.printf("\n")
	for _, a := range d.Questions {
		t.printf("%s\n", a.String())
	}
	for _, warning := range d.Warnings {
		t.printf("warning: %s\n", warning)
	}
	for _, s := range d.Sections() {
		t.printf("\n%s:\n", s.Title)
		t.table(func(t Terminal) {
			for _, row := range s.Rows {
				t.printf("  %s\t%s\n", row.Run.Scenario, row.text())
			}
		})
	}
	t.printf("\n%s\n", d.Tally())
}

func (r upgradeRow) text() string {
	if r.Needs == "" {
		return r.Sentence()
	}
	return r.Sentence() + " (needs " + r.Needs + ")"
}

func (d decision) markdown(out *strings.Builder) {
	fmt.Fprintf(out, "## %s\n\n", escapeMarkdown(d.Headline()))
	for _, condition := range d.ShownConditions() {
		fmt.Fprintf(out, "- %s\n", escapeMarkdown(condition))
	}
	for _, a := range d.Questions {
		fmt.Fprintf(out, "\n%s\n", escapeMarkdown(a.String()))
	}
	for _, warning := range d.Warnings {
		fmt.Fprintf(out, "\nWarning: %s\n", escapeMarkdown(warning))
	}
	for _, s := range d.Sections() {
		fmt.Fprintf(out, "\n### %s\n\n", s.Title)
		for _, row := range s.Rows[:min(len(s.Rows), maxListed)] {
			fmt.Fprintf(out, "- **%s**: %s\n", escapeMarkdown(row.Run.Scenario), escapeMarkdown(row.text()))
		}
	}
	fmt.Fprintf(out, "\n%s\n\n", d.Tally())
}
