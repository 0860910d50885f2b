package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports/internal/layout"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/runpage"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// explorationView is the page of a search or a sweep.
type explorationView struct {
	Exploration
	Title, Standing, Headline, Effort, Verbs, MadeBy string
	// Failing has the groups that make the exit status 1. Sorted has all, with those first.
	Failing, Sorted []Group
}

// HTML writes a page that lists the groups. It belongs in the exploration's folder.
func (x Exploration) HTML(w io.Writer) error {
	v := explorationView{Exploration: x, Title: x.title(), Standing: x.run().Standing(), Effort: x.effort(), Verbs: x.tried(), MadeBy: result.MadeBy(x.run())}
	v.Failing = slices.DeleteFunc(slices.Clone(x.Groups), func(g Group) bool { return !g.Fails() })
	v.Sorted = slices.Concat(v.Failing, slices.DeleteFunc(slices.Clone(x.Groups), Group.Fails))
	v.Headline = v.headline()
	return layout.Templates().ExecuteTemplate(w, "exploration.html", v)
}

// headline says what is worse or new.
func (v explorationView) headline() string {
	effort, others := show.Plural(int(v.Cases), "case"), len(v.Groups)-len(v.Failing)
	if v.Sweep != nil {
		effort = show.Plural(v.Sweep.Covered, "point")
	}
	switch {
	case len(v.Failing) > 0 && v.Against != "":
		return fmt.Sprintf("%s is worse than %s, in %s:", cmp.Or(v.Release, "The build"), v.Against, show.Plural(len(v.Failing), "way"))
	case len(v.Failing) > 0:
		return fmt.Sprintf("%s in %s:", show.Plural(len(v.Failing), "new bug"), effort)
	case v.Exit == ExitInconclusive:
		return "This search gives no verdict."
	case v.Against != "":
		return fmt.Sprintf("Nothing is worse than on %s, in %s.", v.Against, effort)
	case others > 0:
		return fmt.Sprintf("Nothing new in %s: only %s.", effort, show.Plural(others, "known bug"))
	}
	return fmt.Sprintf("Nothing went wrong in %s.", effort)
}

// groupView is a group as a page shows it.
type groupView struct {
	Group
	Title, Needs, Standing, Detail, Command string
	Files                                   []show.Link
	Lanes                                   *runpage.Lanes
}

// Show is for the template.
func (v explorationView) Show(g Group) groupView {
	view := groupView{Group: g, Title: result.Title(g.Finding), Needs: g.needs(), Standing: cmp.Or(string(g.Change), "new")}
	view.Lanes = runpage.NewLanes(g.Finding.Witness[:min(len(g.Finding.Witness), runpage.MaxStepsShown)], nil, func(int64) bool { return false })
	switch {
	case g.Unfixed:
		view.Standing = "not fixed"
	case g.Known && g.Change == "":
		view.Standing = "known bug"
	case g.Kind == "different-answer":
		view.Standing = "differs"
	}
	view.Detail = v.detailOf(g)
	words := []string{buildinfo.Program, "run", g.File, "--runtime", v.Runtime}
	if v.Against != "" && g.Change != compare.Better { // a better one's file names the other side
		words = append(words, "--against", v.Against)
	}
	view.Command = shellquote.Join(words...)
	for _, file := range []struct{ name, path string }{{"scenario", g.File}, {"history", g.History}, {"program", g.Upstream.Program}, {"bug report", g.Upstream.Markdown}} {
		if file.path != "" {
			view.Files = append(view.Files, show.Link{Name: file.name, Address: show.RelativeLink(v.Dir, file.path)})
		}
	}
	return view
}

// detailOf says how sure a group is, and what else is known of it.
func (v explorationView) detailOf(g Group) string {
	parts := []string{"It " + strings.Replace(g.Odds(), "seen", "was seen", 1)}
	add := func(applies bool, text string) {
		if applies {
			parts = append(parts, text)
		}
	}
	add(g.Change == compare.Worse && !g.BothViolated, "it holds on "+v.Against)
	add(g.Change == compare.Worse && g.BothViolated, "it does less damage on "+v.Against)
	add(g.EndedBy != "", "it holds on "+g.EndedBy)
	add(g.Site != "", "it crashed in "+g.Site)
	add(g.Scenario != "", "it is like "+g.Scenario)
	add(g.Unfinished && !g.Unshrunk, "shrinking was cut short")
	add(g.Link == "" && g.upstream() != "", "it has "+NoUpstreamReport)
	add(g.Upstream.NotExported != "", "it has no program, since "+g.Upstream.NotExported)
	return strings.Join(slices.Compact(parts), "; ") + "."
}

// GroupOf returns the name of the group that a point is counted in, or "".
func (v explorationView) GroupOf(p Point) string {
	if i := slices.IndexFunc(v.Groups, func(g Group) bool { return p.Group != "" && g.Key == p.Group }); i >= 0 {
		return v.Groups[i].Name
	}
	return ""
}

// maxPointsDrawn keeps a sweep's page small. exploration.json has them all.
const maxPointsDrawn = 10_000

// callMap is a sweep's points, with a row for each step and node, and a column for each file.
type callMap struct {
	Files []string
	Rows  []callRow
}

type callRow struct {
	Step       int
	Text, Node string
	Cells      [][]Point
}

// CallMap is for the template.
func (v explorationView) CallMap() (m callMap) {
	s := v.Sweep
	steps := append([]string{"the first start"}, s.Steps...)
	drawn := slices.Clone(s.Map[:min(len(s.Map), maxPointsDrawn)])
	slices.SortStableFunc(drawn, func(a, b Point) int { return cmp.Or(a.Step-b.Step, cmp.Compare(a.Node, b.Node)) })
	for _, p := range drawn {
		m.Files = append(m.Files, p.File)
	}
	slices.Sort(m.Files)
	m.Files = slices.Compact(m.Files)
	for i, p := range drawn {
		if i == 0 || p.Step != drawn[i-1].Step || p.Node != drawn[i-1].Node {
			m.Rows = append(m.Rows, callRow{Step: p.Step, Text: steps[p.Step], Node: p.Node, Cells: make([][]Point, len(m.Files))})
		}
		column, _ := slices.BinarySearch(m.Files, p.File)
		cell := &m.Rows[len(m.Rows)-1].Cells[column]
		*cell = append(*cell, p)
	}
	return m
}
