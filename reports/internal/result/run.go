// Package result has the Run, which is one scenario's result, and the words in which every report
// gives its standing, its findings and its configuration.
package result

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
)

// The exit statuses, which package reports describes.
const (
	ExitOK = iota
	ExitViolated
	ExitUsage
	ExitInconclusive
)

// Skipped stands in for the verdict of a scenario that could not run.
const Skipped checker.Verdict = "skipped"

// Run is what result.json holds: a history's judgement, and what that means
// given the bugs that are known.
type Run struct {
	checker.Result
	Exit int `json:"exit"`
	// Stalemate is the version of stalemate that made the result.
	Stalemate string `json:"stalemate"`
	// About is the scenario's own description.
	About   string    `json:"about,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Night is set in a result that was kept. It is the same for all that were kept together.
	Night time.Time `json:"night,omitzero"`
	// Variant tells apart the entries of a suite that run one scenario, and names the values of --vary.
	Variant string `json:"variant,omitempty"`
	// VariantNumber counts the variants of --vary from 1, which is the reference.
	VariantNumber int `json:"variant_number,omitempty"`
	// Configuration and Machine are empty if the run did not record them.
	Configuration *Configuration `json:"configuration,omitempty"`
	Machine       string         `json:"machine,omitempty"`
	// Question is what the suite asks with this run. The answer is yes if it held.
	Question string `json:"question,omitempty"`
	// Upgrade is set if the suite asks whether the step from the other side is safe.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	// Planted says that the suite expects a violation, and fails without one.
	Planted bool `json:"planted,omitempty"`
	// Reason says why the scenario was skipped.
	Reason string `json:"reason,omitempty"`
	// Missing are the kinds of finding that are known to appear every time, and did not.
	Missing []string `json:"missing,omitempty"`
	// Links lead to the reports of the known bugs that appeared.
	Links []string `json:"links,omitempty"`
	// Command repeats the run.
	Command    string `json:"command,omitempty"`
	DurationNS int64  `json:"duration_ns,omitempty"`
	// Nodes say which release each node ran.
	Nodes []history.Node `json:"nodes,omitempty"`
	// Race says that two runs of the scenario may show different things.
	Race bool `json:"race,omitempty"`

	// Change, Differences and Against are set for a run that was made on two
	// sides. Against is the other side's first result.
	Change      compare.Change       `json:"change,omitempty"`
	Differences []compare.Difference `json:"differences,omitempty"`
	Against     *Run                 `json:"against,omitempty"`
	// BothViolated says that some run of each side was violated.
	BothViolated bool `json:"both_violated,omitempty"`
	// Repeats are the further runs of this side, without their witnesses and series.
	Repeats []Run `json:"repeats,omitempty"`

	// Difference is set by tellApart.
	Difference string
}

// Results returns the checker's part of each run.
func Results(runs []Run) []checker.Result {
	return collect.Map(runs, func(r Run) checker.Result { return r.Result })
}

// MadeBy names this version of stalemate, and any other that made one of the runs.
func MadeBy(runs ...Run) string {
	var others []string
	for _, r := range runs {
		if r.Stalemate != "" && r.Stalemate != buildinfo.Version() && !slices.Contains(others, r.Stalemate) {
			others = append(others, r.Stalemate)
		}
	}
	text := "stalemate " + buildinfo.Version()
	if others != nil {
		text += ", from results of " + strings.Join(others, ", ")
	}
	return text
}

// Standing sums a run up in a word or two, such as "held", "known bug" or "worse".
func (r Run) Standing() string {
	switch {
	case r.Exit == ExitInconclusive:
		return string(checker.Inconclusive)
	case r.Change == compare.Worse, r.Change != "" && r.Exit == ExitOK:
		return string(r.Change)
	case r.Exit == ExitOK && r.Planted:
		return "caught"
	case r.Exit == ExitOK && r.Known:
		return "known bug"
	case r.Verdict == checker.Held && r.Unchecked():
		return Measured
	}
	return string(r.Verdict)
}

// Unchecked reports whether the run asked for no check, and had no audit.
func (r Run) Unchecked() bool { return len(r.Checks) > 0 && r.Checks[0].Always && r.Audit == nil }

// Measured is the standing of a run that held though no check was asked for.
const Measured = "measured"

// Tested names the release or build, and the nodes that ran another.
func (r Run) Tested() string {
	var others []string
	for _, n := range r.Nodes {
		if n.Release != r.Release {
			others = append(others, n.Name+" on "+cmp.Or(n.Release, "a build"))
		}
	}
	name := cmp.Or(r.Release, r.Build, "no release")
	if others != nil {
		name += " (" + strings.Join(others, ", ") + ")"
	}
	return name
}

// Name is the scenario's, with its variant.
func (r Run) Name() string {
	if detail := strings.TrimSpace(r.Variant + " " + r.Difference); detail != "" {
		return strings.TrimSpace(r.Scenario + " (" + detail + ")")
	}
	return r.Scenario
}

// standings are from worst to best.
var standings = []string{"worse", "violated", "inconclusive", "better", "same", "known bug", "caught", "held", Measured, "skipped"}

// WorstRunFirst orders runs by their standing.
func WorstRunFirst(a, b Run) int {
	return slices.Index(standings, a.Standing()) - slices.Index(standings, b.Standing())
}

// CompareReleases orders runs by release, with builds last.
func CompareReleases(a, b Run) int {
	first, badA := version.NewVersion(a.Release)
	second, badB := version.NewVersion(b.Release)
	switch {
	case badA == nil && badB == nil:
		return first.Compare(second)
	case badA == nil:
		return -1
	case badB == nil:
		return 1
	}
	return cmp.Compare(a.Release+a.Build, b.Release+b.Build)
}

// Summary says in a line why a run stands as it does.
func (r Run) Summary() string {
	if r.Change == compare.Worse || r.Change == compare.Better && r.Exit == ExitOK {
		return ListDifferences(r.Differences, r.Change)
	}
	if len(r.Findings) > 0 && r.Exit != ExitInconclusive {
		f := r.WorstFirst()[0]
		return f.Kind + ": " + f.Message
	}
	return strings.TrimPrefix(FirstOf(r.Reasons), ": ")
}

// WorstFirst puts the findings that are not known before those that are.
func (r Run) WorstFirst() []checker.Finding {
	known := func(f checker.Finding) bool { return f.Known }
	fresh := func(f checker.Finding) bool { return !f.Known }
	return append(slices.DeleteFunc(slices.Clone(r.Findings), known), slices.DeleteFunc(slices.Clone(r.Findings), fresh)...)
}

// Loaded reports whether the run has enough operations for its timings to be compared.
func (r Run) Loaded() bool { return slices.ContainsFunc(r.Latency, compare.Loaded) }

// Kinds lists what was found, after lead if there is anything.
func Kinds(r Run, lead string) string {
	var list []string
	for _, f := range r.Findings {
		kind := kindOf(f)
		if f.Known && r.Exit == ExitViolated && r.Against == nil {
			kind += " (known)"
		}
		list = collect.AppendNew(list, kind)
	}
	if list == nil {
		return ""
	}
	return lead + strings.Join(list, ", ")
}

// Software is the release, or the word "build".
func (r Run) Software() string {
	if r.Build != "" {
		return "build"
	}
	return cmp.Or(r.Release, "-")
}

// FirstOf returns the first line of the first reason, after a colon.
func FirstOf(reasons []string) string {
	if len(reasons) == 0 {
		return ""
	}
	first, _, _ := strings.Cut(reasons[0], "\n")
	return ": " + first
}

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
