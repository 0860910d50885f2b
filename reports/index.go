package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/layout"
	"github.com/stalemate-dev/stalemate/reports/internal/nights"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
	"github.com/stalemate-dev/stalemate/reports/internal/upgrade"
	"github.com/stalemate-dev/stalemate/reports/internal/versus"
)

// IndexFile is the name of the page in a folder of runs.
const IndexFile = "index.html"

// Index is several runs together.
type Index struct {
	// Title is such as the suite's name.
	Title string
	Runs  []Run
	// Baseline has earlier runs. It is nil if none was asked for.
	Baseline []Run
	// Comparison is nil unless there is a baseline or another side.
	Comparison *Comparison
	// Gate is nil unless the runs are a gate's.
	Gate *Gate
	// Dir is the folder that links to the runs' own reports start from.
	Dir string
}

// Exit is the exit status of all the runs together.
func (x Index) Exit() (exit int) {
	for _, r := range x.Runs {
		exit = Worse(exit, r.Exit)
	}
	return exit
}

type total struct {
	Standing string
	Count    int
}

func totals(runs []Run) (all []total) {
	counts := map[string]int{}
	for _, r := range runs {
		counts[r.Standing()]++
	}
	for _, standing := range []string{"worse", "better", "same", "held", result.Measured, "caught", "known bug", "violated", "inconclusive", "skipped"} {
		if counts[standing] > 0 {
			all = append(all, total{standing, counts[standing]})
		}
	}
	return all
}

// failing returns the runs that need someone's attention, worst first.
func (x Index) failing() []Run {
	runs := slices.DeleteFunc(slices.Clone(x.Runs), func(r Run) bool { return r.Exit == ExitOK })
	slices.SortStableFunc(runs, result.WorstRunFirst)
	return runs
}

// headline leads with the difference between two sides, if there are two, and with a slowdown
// or else the winners of one table.
func (x Index) headline(versuses []versus.Table) string {
	if x.Gate != nil {
		return x.Gate.Headline()
	}
	var sentences []string
	if changes := changeLine(x.changes()); changes != "" {
		sentences = append(sentences, changes+".")
	}
	if slower := x.Comparison.headline(); slower != "" {
		sentences = append(sentences, slower)
	} else if len(versuses) == 1 && versuses[0].Headline() != "" {
		sentences = append(sentences, versuses[0].Headline())
	}
	switch n := len(x.failing()); {
	case n == 1:
		sentences = append(sentences, fmt.Sprintf("1 of %s needs attention.", show.Plural(len(x.Runs), "run")))
	case n > 1:
		sentences = append(sentences, fmt.Sprintf("%d of %d runs need attention.", n, len(x.Runs)))
	case sentences == nil:
		return fmt.Sprintf("Nothing new in %s.", show.Plural(len(x.Runs), "run"))
	}
	return strings.TrimSpace(strings.Join(append(sentences, x.nights().Headline()), " "))
}

// grid is one system's runs, by scenario and release.
type grid struct {
	System  string
	Columns []string
	Rows    []gridRow
}

type gridRow struct {
	Name, About string
	// Cells have each column's runs, worst first.
	Cells [][]Run
}

// nights is empty unless the runs and their baseline span several.
func (x Index) nights() nights.Grid { return nights.NewGrid(x.Baseline, x.Runs, x.column) }

// column names what a run tested. The runtime is named only if that differs too.
func (x Index) column(r Run) string { return x.withRuntime(cmp.Or(r.Release, r.Build, "default"), r) }

func (x Index) withRuntime(name string, r Run) string {
	if r.Runtime != "" && slices.ContainsFunc(x.Runs, func(other Run) bool { return other.Runtime != r.Runtime && other.Runtime != "" }) {
		name += ", " + r.Runtime
	}
	return name
}

func (x Index) grids() (grids []grid) {
	runs := result.TellApart(x.Runs)
	slices.SortStableFunc(runs, func(a, b Run) int {
		return cmp.Or(cmp.Compare(a.System, b.System), result.CompareReleases(a, b), result.WorstRunFirst(a, b))
	})
	for _, r := range runs {
		if grids == nil || grids[len(grids)-1].System != r.System {
			grids = append(grids, grid{System: r.System})
		}
		grids[len(grids)-1].add(x.column(r), r)
	}
	for _, g := range grids {
		slices.SortFunc(g.Rows, func(a, b gridRow) int { return cmp.Compare(a.Name, b.Name) })
	}
	return grids
}

func (g *grid) add(column string, r Run) {
	if !slices.Contains(g.Columns, column) {
		g.Columns = append(g.Columns, column)
		for i := range g.Rows {
			g.Rows[i].Cells = append(g.Rows[i].Cells, nil)
		}
	}
	name := cmp.Or(r.Name(), r.Dir, "a history")
	row := collect.FindOrAdd(&g.Rows, gridRow{Name: name, Cells: make([][]Run, len(g.Columns))}, func(row gridRow) bool { return row.Name == name })
	at := slices.Index(g.Columns, column)
	row.About, row.Cells[at] = cmp.Or(row.About, r.About), append(row.Cells[at], r)
}

// runView is a run as an index shows it.
type runView struct {
	Run
	Name, Column, Standing, Kinds, Summary, Evidence, When string
	// Link leads to its page, and OtherLink to that of the side that it ran against.
	Link, OtherLink string
}

type indexView struct {
	Index
	Headline, Standing, When, MadeBy string
	Totals                           []total
	Grids                            []grid
	Failing                          []Run
	Changes                          []changeList
	Regressions                      []regressionView
	Versuses                         []versus.Table
	Machines                         []string
	Latencies                        []latencyGrid
	Trends                           []chart.Figure
	Nights                           nights.Grid
	Decisions                        []upgrade.Decision
	Answers                          []upgrade.Answer
}

// Configurations returns a run of each configuration.
func (v indexView) Configurations() (runs []Run) {
	for _, r := range v.Runs {
		if r.Configuration != nil && len(runs) < show.MaxRows {
			collect.FindOrAdd(&runs, r, func(listed Run) bool { return listed.Name() == r.Name() })
		}
	}
	return runs
}

// Show is for the template.
func (v indexView) Show(r Run) runView {
	view := runView{
		Run: r, Name: r.Name(), Column: v.column(r), Standing: r.Standing(), Kinds: result.Kinds(r, ""),
		Summary: r.Summary(), Evidence: r.Evidence(), Link: show.PageLink(v.Dir, r.Dir), When: show.Moment(r.Started),
	}
	if r.Against != nil {
		view.OtherLink = show.PageLink(v.Dir, r.Against.Dir)
	}
	return view
}

// WriteHTML writes a page of scenarios by release, with their latencies and trends.
func (x Index) WriteHTML(w io.Writer) error {
	x.Runs = result.TellApart(x.Runs)
	versuses := versus.Tables(x.Runs)
	v := indexView{
		Versuses: versuses, Machines: result.Machines(x.Runs),
		Index: x, Headline: x.headline(versuses), Standing: "held", Totals: totals(x.Runs), Grids: x.grids(), Failing: x.failing(),
		Nights: x.nights(), Decisions: x.decisions(), Changes: x.changes(), MadeBy: result.MadeBy(x.Runs...),
	}
	v.Trends = v.Nights.Trends()
	if v.Decisions == nil {
		v.Answers = upgrade.Answers(x.Runs)
	}
	if x.Comparison != nil {
		v.Regressions = collect.Map(x.Comparison.Regressions, Regression.view)
	}
	if len(v.Regressions) > 0 {
		v.Standing = string(compare.Worse)
	}
	for _, list := range v.Changes {
		if rows := list.Changed(); len(rows) > 0 && rows[0].Change == compare.Worse {
			v.Standing = string(compare.Worse)
		}
	}
	if len(v.Failing) > 0 {
		v.Standing = v.Failing[0].Standing()
	}
	for _, r := range x.Runs {
		v.When = max(v.When, show.Moment(r.Started))
	}
	v.Latencies = x.latencyGrids(v.Grids, versuses)
	return layout.Templates().ExecuteTemplate(w, "index.html", v)
}
