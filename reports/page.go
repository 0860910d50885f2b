package reports

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
)

// maxStepsShown is the length up to which a page draws every operation.
const maxStepsShown = 40

// Page is all that is known of one run.
type Page struct {
	Run     Run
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

type fact struct{ Name, Value string }

type pageView struct {
	Run
	Name, Standing, Headline string
	Caveats                  string
	Facts                    []fact
	Findings                 []findingView
	MoreFindings             int
	Steps                    *lanes
	Timeline                 timeline
	Latency                  latencyTable
	Curve                    *chart.Figure
	Searches                 []searchView
	Faults                   faultTable
	Resources                []resourceRow
	Setup                    setup
	Versuses                 []versus
	Around                   []link
	Differences              []differenceView
	Subtitle                 string
}

// WriteHTML writes the run's report: one file that needs no network.
func (p Page) WriteHTML(w io.Writer) error {
	r := p.Run
	v := pageView{
		Run: r, Name: cmp.Or(r.name(), "A history"), Standing: r.standing(), Caveats: r.caveats(), Facts: append(r.facts(), r.statistics()...),
		Latency: newLatencyTable(r.Latency), Faults: p.faultTable(), Resources: resourceRows(p.Samples),
	}
	v.Setup, v.Versuses = sharedSetup(r), Index{Runs: []Run{r}}.versuses()
	v.Headline = r.headline(v.Faults.Count)
	v.Around, v.Differences = p.links(), p.differences()
	if lead := r.lead(); lead != "" {
		v.Headline, v.Subtitle = lead, v.Headline
	}
	v.Findings, v.MoreFindings = p.findings()
	v.Searches = r.searches()
	if p.History.Len() <= maxStepsShown {
		v.Steps = p.steps()
	}
	if t := newTimings(p.History); len(t.series) > 0 {
		v.Timeline, v.Curve = p.timeline(t), t.curve()
	}
	return templates().ExecuteTemplate(w, "run.html", v)
}

// deeds say what a node did, with %s for the key.
var deeds = checker.Headlines()

// worstFirst puts the findings that are not known before those that are.
func (r Run) worstFirst() []checker.Finding {
	known := func(f checker.Finding) bool { return f.Known }
	fresh := func(f checker.Finding) bool { return !f.Known }
	return append(slices.DeleteFunc(slices.Clone(r.Findings), known), slices.DeleteFunc(slices.Clone(r.Findings), fresh)...)
}

// lead is the answer of a run that asks more than whether its checks held: how it stands against
// the other side, or how fast a benchmark was. For any other run it is empty.
func (r Run) lead() string {
	switch {
	case r.Against != nil && r.Change == compare.Same:
		return fmt.Sprintf("No worse than on %s.", r.Against.tested())
	case r.Against != nil && r.Change != "":
		word := map[compare.Change]string{compare.Worse: "Worse", compare.Better: "Better"}[r.Change]
		return fmt.Sprintf("%s than on %s: %s.", word, r.Against.tested(), listDifferences(r.Differences, r.Change))
	case r.Benchmark == nil || r.Verdict != checker.Held || r.Exit != ExitOK || len(r.Faults) > 0:
		return ""
	}
	var sentences []string
	if len(r.Benchmark.Searches) > 0 {
		sentences = append(sentences, "Highest rate: "+highestRate(r.Benchmark.Searches[0])+".")
	}
	busiest := slices.SortedStableFunc(slices.Values(r.Latency), func(a, b checker.Latency) int { return b.Count - a.Count })
	for _, l := range busiest[:min(len(busiest), 2)] {
		if compare.Loaded(l) {
			sentences = append(sentences, fmt.Sprintf("%s on %s: p50 %s, p99 %s.", label(l.Op), label(l.Node), span(l.P50NS), span(l.P99NS)))
		}
	}
	return strings.Join(sentences, " ")
}

// differenceView is a difference from the other side, with a link to a run that shows it.
type differenceView struct{ Standing, Text, Link string }

func (p Page) differences() []differenceView {
	return mapped(p.Run.Differences[:min(len(p.Run.Differences), maxRows)], func(d compare.Difference) differenceView {
		v := differenceView{Standing: cmp.Or(string(d.Change), "inconclusive"), Text: describeDifference(d)}
		if d.Dir != p.Run.Dir {
			v.Link = pageLink(p.Dir, d.Dir)
		}
		return v
	})
}

// headline is the verdict in a sentence.
func (r Run) headline(faults int) string {
	switch {
	case r.Exit == ExitInconclusive && len(r.Missing) > 0:
		return "An expected bug did not appear: " + strings.Join(r.Missing, ", ") + "."
	case len(r.Findings) > 0:
		f := r.worstFirst()[0]
		if f.MissingKeys > 0 {
			return fmt.Sprintf("A scan on %.40s lacked %d of %d keys.", cmp.Or(f.Node, "a node"), f.MissingKeys, f.OfKeys)
		}
		if f.Lost {
			return fmt.Sprintf("%.40s lost a write of key %.40s.", cmp.Or(f.Node, "A node"), f.Key)
		}
		deed := strings.Replace(cmp.Or(deeds[f.Kind], f.Kind), "%s", fmt.Sprintf("key %.40s", f.Key), 1)
		return fmt.Sprintf("%.40s %s.", cmp.Or(f.Node, "A node"), deed)
	case r.Exit == ExitInconclusive || r.Verdict != checker.Held:
		return "This run gives no verdict."
	}
	headline := "Every check held"
	if r.unchecked() {
		headline = "This run only measured"
	}
	if faults > 0 {
		headline += ", through " + plural(faults, "fault")
	}
	if r.NoAudit {
		headline += "; " + nothingReadBack
	}
	return headline + "."
}

func (r Run) facts() []fact {
	facts := []fact{{"Release", strings.TrimSpace(r.System + " " + cmp.Or(r.Release, r.Build))}}
	if r.Build != "" {
		facts[0].Name = "Build"
	}
	for _, n := range r.Nodes {
		if n.Release != r.Release {
			facts = append(facts, fact{n.Name, cmp.Or(n.Release, "a build")})
		}
	}
	if r.Against != nil {
		facts = append(facts, fact{"Against", r.Against.tested() + ": " + string(r.Against.Verdict) + kinds(*r.Against, ", ")})
	}
	if r.Scenario != "" {
		facts = append(facts, fact{"Seed", fmt.Sprint(r.Seed)}, fact{"Runtime", r.Runtime})
	}
	if r.hasStaleness() {
		facts = append(facts, fact{"Staleness", staleness(r)})
	}
	if r.Round != "" {
		facts = append(facts, fact{"Measured", "in turns with the other sides"})
	}
	facts = append(facts, fact{"Audit", r.audit()}, fact{"Excused", r.excuses()})
	facts = append(facts, fact{"Operations", count(r.Operations)}, fact{"Started", moment(r.Started)})
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

// nodes lists the run's nodes, in the order that gives each its style.
func (p Page) nodes() (names []string) {
	for _, n := range p.History.Header.Nodes {
		names = append(names, n.Name)
	}
	for _, l := range p.Run.Latency {
		if len(names) < maxRows && !slices.Contains(names, l.Node) {
			names = append(names, l.Node)
		}
	}
	return names
}
