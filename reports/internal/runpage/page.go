// Package runpage draws one run with its history: its findings, tables and charts over time.
package runpage

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/layout"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
	"github.com/stalemate-dev/stalemate/reports/internal/versus"
)

// MaxStepsShown is the length up to which a page draws every operation.
const MaxStepsShown = 40

// Page is all that is known of one run.
type Page struct {
	Run     result.Run
	History *history.History
	Samples []history.Sample
	// Logs is the run's folder of logs, or nil.
	Logs fs.FS
	// Dir is the folder that the page's links start from.
	Dir string
	// Index is the page that lists the run. Tested is the folder of the run that this one was made
	// to be compared with. Each is empty if there is none, and may be written after this page.
	Index, Tested string
}

type pageView struct {
	result.Run
	Name, Standing, Headline string
	Caveats                  string
	Facts                    []show.Fact
	Findings                 []findingView
	MoreFindings             int
	Steps                    *Lanes
	Timeline                 timeline
	Latency                  latencyTable
	Curve                    *chart.Figure
	Searches                 []searchView
	Faults                   faultTable
	Resources                []resourceRow
	Setup                    result.Setup
	Versuses                 []versus.Table
	Around                   []show.Link
	Differences              []differenceView
	Subtitle                 string
}

// WriteHTML writes the run's report: one file that needs no network.
func (p Page) WriteHTML(w io.Writer) error {
	r := p.Run
	v := pageView{
		Run: r, Name: cmp.Or(r.Name(), "A history"), Standing: r.Standing(), Caveats: r.CaveatNames(), Facts: append(factsOf(r), r.Statistics()...),
		Latency: newLatencyTable(r.Latency), Faults: p.faultTable(), Resources: resourceRows(p.Samples),
	}
	v.Setup, v.Versuses = result.SharedSetup(r), versus.Tables([]result.Run{r})
	v.Headline = headlineOf(r, v.Faults.Count)
	v.Around, v.Differences = p.links(), p.differences()
	if lead := leadOf(r); lead != "" {
		v.Headline, v.Subtitle = lead, v.Headline
	}
	v.Findings, v.MoreFindings = p.findings()
	v.Searches = searchesOf(r)
	if p.History.Len() <= MaxStepsShown {
		v.Steps = p.steps()
	}
	if t := newTimings(p.History); len(t.series) > 0 {
		v.Timeline, v.Curve = p.timeline(t), t.curve()
	}
	return layout.Templates().ExecuteTemplate(w, "run.html", v)
}

// deeds say what a node did, with %s for the key.
var deeds = checker.Headlines()

// leadOf is the answer of a run that asks more than whether its checks held: how it stands against
// the other side, or how fast a benchmark was. For any other run it is empty.
func leadOf(r result.Run) string {
	switch {
	case r.Against != nil && r.Change == compare.Same:
		return fmt.Sprintf("No worse than on %s.", r.Against.Tested())
	case r.Against != nil && r.Change != "":
		word := map[compare.Change]string{compare.Worse: "Worse", compare.Better: "Better"}[r.Change]
		return fmt.Sprintf("%s than on %s: %s.", word, r.Against.Tested(), result.ListDifferences(r.Differences, r.Change))
	case r.Benchmark == nil || r.Verdict != checker.Held || r.Exit != result.ExitOK || len(r.Faults) > 0:
		return ""
	}
	var sentences []string
	if len(r.Benchmark.Searches) > 0 {
		sentences = append(sentences, "Highest rate: "+result.HighestRate(r.Benchmark.Searches[0])+".")
	}
	busiest := slices.SortedStableFunc(slices.Values(r.Latency), func(a, b checker.Latency) int { return b.Count - a.Count })
	for _, l := range busiest[:min(len(busiest), 2)] {
		if compare.Loaded(l) {
			sentences = append(sentences, fmt.Sprintf("%s on %s: p50 %s, p99 %s.", show.Label(l.Op), show.Label(l.Node), show.Span(l.P50NS), show.Span(l.P99NS)))
		}
	}
	return strings.Join(sentences, " ")
}

// differenceView is a difference from the other side, with a link to a run that shows it.
type differenceView struct{ Standing, Text, Link string }

func (p Page) differences() []differenceView {
	return collect.Map(p.Run.Differences[:min(len(p.Run.Differences), show.MaxRows)], func(d compare.Difference) differenceView {
		v := differenceView{Standing: cmp.Or(string(d.Change), "inconclusive"), Text: result.DescribeDifference(d)}
		if d.Dir != p.Run.Dir {
			v.Link = show.PageLink(p.Dir, d.Dir)
		}
		return v
	})
}

// headlineOf is the verdict in a sentence.
func headlineOf(r result.Run, faults int) string {
	switch {
	case r.Exit == result.ExitInconclusive && len(r.Missing) > 0:
		return "An expected bug did not appear: " + strings.Join(r.Missing, ", ") + "."
	case len(r.Findings) > 0:
		f := r.WorstFirst()[0]
		if f.MissingKeys > 0 {
			return fmt.Sprintf("A scan on %.40s lacked %d of %d keys.", cmp.Or(f.Node, "a node"), f.MissingKeys, f.OfKeys)
		}
		if f.Lost {
			return fmt.Sprintf("%.40s lost a write of key %.40s.", cmp.Or(f.Node, "A node"), f.Key)
		}
		deed := strings.Replace(cmp.Or(deeds[f.Kind], f.Kind), "%s", fmt.Sprintf("key %.40s", f.Key), 1)
		return fmt.Sprintf("%.40s %s.", cmp.Or(f.Node, "A node"), deed)
	case r.Exit == result.ExitInconclusive || r.Verdict != checker.Held:
		return "This run gives no verdict."
	}
	headline := "Every check held"
	if r.Unchecked() {
		headline = "This run only measured"
	}
	if faults > 0 {
		headline += ", through " + show.Plural(faults, "fault")
	}
	if r.NoAudit {
		headline += "; " + result.NothingReadBack
	}
	return headline + "."
}

func factsOf(r result.Run) []show.Fact {
	facts := []show.Fact{{Name: "Release", Value: strings.TrimSpace(r.System + " " + cmp.Or(r.Release, r.Build))}}
	if r.Build != "" {
		facts[0].Name = "Build"
	}
	for _, n := range r.Nodes {
		if n.Release != r.Release {
			facts = append(facts, show.Fact{Name: n.Name, Value: cmp.Or(n.Release, "a build")})
		}
	}
	if r.Against != nil {
		facts = append(facts, show.Fact{Name: "Against", Value: r.Against.Tested() + ": " + string(r.Against.Verdict) + result.Kinds(*r.Against, ", ")})
	}
	if r.Scenario != "" {
		facts = append(facts, show.Fact{Name: "Seed", Value: fmt.Sprint(r.Seed)}, show.Fact{Name: "Runtime", Value: r.Runtime})
	}
	if r.HasStaleness() {
		facts = append(facts, show.Fact{Name: "Staleness", Value: result.StalenessLine(r)})
	}
	if r.Round != "" {
		facts = append(facts, show.Fact{Name: "Measured", Value: "in turns with the other sides"})
	}
	facts = append(facts, show.Fact{Name: "Audit", Value: r.AuditLine()}, show.Fact{Name: "Excused", Value: r.ExcusesLine()})
	facts = append(facts, show.Fact{Name: "Operations", Value: show.Count(r.Operations)}, show.Fact{Name: "Started", Value: show.Moment(r.Started)})
	return slices.DeleteFunc(facts, func(f show.Fact) bool { return f.Value == "" })
}

// nodes lists the run's nodes, in the order that gives each its style.
func (p Page) nodes() (names []string) {
	for _, n := range p.History.Header.Nodes {
		names = append(names, n.Name)
	}
	for _, l := range p.Run.Latency {
		if len(names) < show.MaxRows && !slices.Contains(names, l.Node) {
			names = append(names, l.Node)
		}
	}
	return names
}
