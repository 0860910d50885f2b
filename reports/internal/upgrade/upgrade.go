// Package upgrade sums up an upgrade suite's runs. Each of its questions has an Answer, and each
// step between two releases a Decision.
package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// Decision is one answer on a step between two releases, with the runs that it rests on.
type Decision struct {
	// Step is such as "rocksdb 8.11.4 to 11.8.1".
	Step       string
	Conditions []string
	Questions  []Answer
	// Each run that differs is in one of these.
	applies, byFeature, byOption, unjudged, better []upgradeRow
	// Of the other scenarios, same were compared, and uncompared could not run on one side or both.
	same, uncompared int
	// Warnings are those of the questions' runs, such as that an option was left out.
	Warnings []string
}

type upgradeRow struct {
	Run result.Run
	// Needs names the features or options without which the scenario does not apply.
	Needs string
}

// Sentence says what the scenario is about, or why it has no verdict.
func (r upgradeRow) Sentence() string {
	if r.Run.Exit == result.ExitInconclusive {
		return r.Run.Summary()
	}
	return cmp.Or(r.Run.About, r.Run.Summary())
}

// Evidence says in how many runs of each side the difference showed.
func (r upgradeRow) Evidence() string { return r.Run.Evidence() }

// Section is the scenarios that bear on a decision in one way.
type Section struct {
	Title string
	Rows  []upgradeRow
}

// Sections leaves out those that have no rows.
func (d Decision) Sections() []Section {
	return slices.DeleteFunc([]Section{
		{"Worse, with your options", d.applies},
		{"Worse, if your application uses a feature", d.byFeature},
		{"Could not be judged", d.unjudged},
		{"Worse only with options that you do not set", d.byOption},
		{"Better: only the old side fails these, or it does more damage", d.better},
	}, func(s Section) bool { return s.Rows == nil })
}

// Answer is no if anything that applies to every user of these options is worse.
func (d Decision) Answer() string {
	answered := func(word string) bool {
		return slices.ContainsFunc(d.Questions, func(a Answer) bool { return a.Word == word && a.condition() == "" })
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
func (d Decision) Headline() string {
	question := "Is the step from " + d.Step + " safe? "
	switch d.Answer() {
	case answerNo:
		if d.applies == nil {
			return question + "No."
		}
		return fmt.Sprintf("%sNo: with your options it is worse in %s.", question, show.Plural(len(d.applies), "scenario"))
	case answerUnknown:
		return question + "Not known: some scenarios could not be judged. Run those again, with --resume."
	case answerYesIf:
		return question + "Yes, if:"
	}
	return question + "Yes."
}

// ShownConditions are none after a no, since meeting them would not be enough.
func (d Decision) ShownConditions() []string {
	if d.Answer() == answerYesIf {
		return d.Conditions
	}
	return nil
}

// Tally counts the scenarios that no section lists.
func (d Decision) Tally() string {
	text := fmt.Sprintf("Nothing changes in %s.", show.Plural(d.same, "other scenario"))
	if d.same == 0 {
		text = "No other scenario was compared."
	}
	if d.uncompared > 0 {
		text += fmt.Sprintf(" %s could not run on both sides.", show.Plural(d.uncompared, "scenario"))
	}
	return text
}

// DecideAll has a decision for each release or build that an upgrade suite ran on.
func DecideAll(runs []result.Run) (all []Decision) {
	var steps [][]result.Run
	var gaps []upgradeRow
	for _, r := range runs {
		if r.Upgrade != nil {
			step := collect.FindOrAdd(&steps, nil, func(runs []result.Run) bool { return StepOf(runs[0]) == StepOf(r) })
			*step = append(*step, r)
		} else if r.Exit != result.ExitOK {
			gaps = append(gaps, upgradeRow{Run: r}) // as when a shard is missing
		}
	}
	for _, runs := range steps {
		d := decide(runs)
		d.unjudged = append(d.unjudged, gaps...)
		all = append(all, d)
	}
	return all
}

// StepOf is such as "rocksdb 8.11.4 to 11.8.1".
func StepOf(r result.Run) string {
	return fmt.Sprintf("%s %s to %s", r.System, r.Upgrade.From, cmp.Or(r.Release, r.Build))
}

func decide(runs []result.Run) Decision {
	d := Decision{Step: StepOf(runs[0]), Questions: Answers(runs)}
	for _, a := range d.Questions {
		if condition := a.condition(); condition != "" {
			d.Conditions = collect.AppendNew(d.Conditions, condition)
		}
		for _, warning := range a.Run.Warnings {
			d.Warnings = collect.AppendNew(d.Warnings, warning)
		}
	}
	for _, r := range runs {
		if r.Question == "" {
			d.add(r)
		}
	}
	for _, row := range d.byFeature {
		d.Conditions = collect.AppendNew(d.Conditions, "you do not use "+row.Needs)
	}
	return d
}

func (d *Decision) add(r result.Run) {
	features, options := featuresNeeded(r), strings.Join(r.Upgrade.Options, ", ")
	switch {
	case r.Exit == result.ExitOK && r.Change == compare.Better:
		d.better = append(d.better, upgradeRow{r, options})
	case r.Exit == result.ExitOK && r.Change == "":
		d.uncompared++
	case r.Exit == result.ExitOK:
		d.same++
	case r.Exit != result.ExitViolated:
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
func featuresNeeded(r result.Run) []string {
	findings := slices.Concat(r.Findings, slices.Concat(collect.Map(r.Repeats, func(again result.Run) []checker.Finding { return again.Findings })...))
	roles := slices.Compact(collect.Map(findings, func(f checker.Finding) string { return r.Upgrade.Roles[f.Role] }))
	if len(roles) == 1 && roles[0] != "" {
		return append(roles, r.Upgrade.Features...)
	}
	return r.Upgrade.Features
}

func (r upgradeRow) Text() string {
	if r.Needs == "" {
		return r.Sentence()
	}
	return r.Sentence() + " (needs " + r.Needs + ")"
}
