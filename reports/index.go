package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
)

const (
	// PageFile is the name of the report in a run's folder.
	PageFile = "report.html"
	// IndexFile is the name of the page in a folder of runs.
	IndexFile = "index.html"
)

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

// standings are from worst to best.
var standings = []string{"worse", "violated", "inconclusive", "better", "same", "known bug", "caught", "held", measured, "skipped"}

func worstRunFirst(a, b Run) int {
	return slices.Index(standings, a.standing()) - slices.Index(standings, b.standing())
}

type total struct {
	Standing string
	Count    int
}

func totals(runs []Run) (all []total) {
	counts := map[string]int{}
	for _, r := range runs {
		counts[r.standing()]++
	}
	for _, standing := range []string{"worse", "better", "same", "held", measured, "caught", "known bug", "violated", "inconclusive", "skipped"} {
		if counts[standing] > 0 {
			all = append(all, total{standing, counts[standing]})
		}
	}
	return all
}

// failing returns the runs that need someone's attention, worst first.
func (x Index) failing() []Run {
	runs := slices.DeleteFunc(slices.Clone(x.Runs), func(r Run) bool { return r.Exit == ExitOK })
	slices.SortStableFunc(runs, worstRunFirst)
	return runs
}

// headline leads with the difference between two sides, if there are two, and with a slowdown
// or else the winners of one table.
func (x Index) headline(versuses []versus) string {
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
		sentences = append(sentences, fmt.Sprintf("1 of %s needs attention.", plural(len(x.Runs), "run")))
	case n > 1:
		sentences = append(sentences, fmt.Sprintf("%d of %d runs need attention.", n, len(x.Runs)))
	case sentences == nil:
		return fmt.Sprintf("Nothing new in %s.", plural(len(x.Runs), "run"))
	}
	return strings.TrimSpace(strings.Join(append(sentences, x.nights().headline()), " "))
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

// column names what a run tested. The runtime is named only if that differs too.
func (x Index) column(r Run) string { return x.withRuntime(cmp.Or(r.Release, r.Build, "default"), r) }

func (x Index) withRuntime(name string, r Run) string {
	if r.Runtime != "" && slices.ContainsFunc(x.Runs, func(other Run) bool { return other.Runtime != r.Runtime && other.Runtime != "" }) {
		name += ", " + r.Runtime
	}
	return name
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

func (x Index) grids() (grids []grid) {
	runs := tellApart(x.Runs)
	slices.SortStableFunc(runs, func(a, b Run) int {
		return cmp.Or(cmp.Compare(a.System, b.System), CompareReleases(a, b), worstRunFirst(a, b))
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
	name := cmp.Or(r.name(), r.Dir, "a history")
	row := findOrAdd(&g.Rows, gridRow{Name: name, Cells: make([][]Run, len(g.Columns))}, func(row gridRow) bool { return row.Name == name })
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
	Versuses                         []versus
	Machines                         []string
	Latencies                        []latencyGrid
	Trends                           []chart.Figure
	Nights                           nightGrid
	Decisions                        []decision
	Answers                          []answer
}

// Configurations returns a run of each configuration.
func (v indexView) Configurations() (runs []Run) {
	for _, r := range v.Runs {
		if r.Configuration != nil && len(runs) < maxRows {
			findOrAdd(&runs, r, func(listed Run) bool { return listed.name() == r.name() })
		}
	}
	return runs
}

// Show is for the template.
func (v indexView) Show(r Run) runView {
	view := runView{
		Run: r, Name: r.name(), Column: v.column(r), Standing: r.standing(), Kinds: kinds(r, ""),
		Summary: r.summary(), Evidence: r.evidence(), Link: pageLink(v.Dir, r.Dir), When: moment(r.Started),
	}
	if r.Against != nil {
		view.OtherLink = pageLink(v.Dir, r.Against.Dir)
	}
	return view
}

// summary says in a line why a run stands as it does.
func (r Run) summary() string {
	if r.Change == compare.Worse || r.Change == compare.Better && r.Exit == ExitOK {
		return listDifferences(r.Differences, r.Change)
	}
	if len(r.Findings) > 0 && r.Exit != ExitInconclusive {
		f := r.worstFirst()[0]
		return f.Kind + ": " + f.Message
	}
	return strings.TrimPrefix(firstOf(r.Reasons), ": ")
}

// WriteHTML writes a page of scenarios by release, with their latencies and trends.
func (x Index) WriteHTML(w io.Writer) error {
	x.Runs = tellApart(x.Runs)
	versuses := x.versuses()
	v := indexView{
		Versuses: versuses, Machines: machines(x.Runs),
		Index: x, Headline: x.headline(versuses), Standing: "held", Totals: totals(x.Runs), Grids: x.grids(), Failing: x.failing(),
		Nights: x.nights(), Decisions: x.decisions(), Changes: x.changes(), MadeBy: madeBy(x.Runs...),
	}
	v.Trends = v.Nights.trends()
	if v.Decisions == nil {
		v.Answers = answers(x.Runs)
	}
	if x.Comparison != nil {
		v.Regressions = mapped(x.Comparison.Regressions, Regression.view)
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
		v.Standing = v.Failing[0].standing()
	}
	for _, r := range x.Runs {
		v.When = max(v.When, moment(r.Started))
	}
	v.Latencies = x.latencyGrids(v.Grids, versuses)
	return templates().ExecuteTemplate(w, "index.html", v)
}
