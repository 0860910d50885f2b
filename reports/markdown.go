package reports

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/stalemate-dev/stalemate/reports/internal/layout"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
	"github.com/stalemate-dev/stalemate/reports/internal/upgrade"
	"github.com/stalemate-dev/stalemate/reports/internal/versus"
)

// maxListed keeps a summary within what CI systems display.
const maxListed = 50

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#!$@]")

// escapeMarkdown keeps text from being read as Markdown or HTML.
func escapeMarkdown(text string) string { return markup.ReplaceAllString(show.PageText(text), `\$0`) }

// WriteMarkdown writes a summary for a CI job's page.
func (x Index) WriteMarkdown(w io.Writer) error {
	var out strings.Builder
	x.Runs = result.TellApart(x.Runs)
	versuses := versus.Tables(x.Runs)
	decisions := x.decisions()
	for _, d := range decisions {
		markdownDecision(d, &out)
	}
	if decisions == nil {
		x.markdownLead(&out, versuses)
	}
	if rows := x.nights().Unsteady; rows != nil {
		out.WriteString("\n### Over the nights\n\n")
		for _, row := range rows[:min(len(rows), maxListed)] {
			fmt.Fprintf(&out, "- %s on %s: %s\n", escapeMarkdown(row.Name), escapeMarkdown(row.Column), escapeMarkdown(row.State()))
		}
	}
	if c := x.Comparison; c != nil {
		fmt.Fprintf(&out, "\n### Latency\n\n%s\n\n", c)
		for _, r := range c.Regressions[:min(len(c.Regressions), maxListed)] {
			fmt.Fprintf(&out, "- %s\n", escapeMarkdown(r.String()))
		}
	}
	for _, v := range versuses {
		markdownVersus(v, &out)
	}
	for _, g := range x.grids() {
		g.markdown(&out)
	}
	for _, machine := range result.Machines(x.Runs) {
		fmt.Fprintf(&out, "\nRan on %s.\n", escapeMarkdown(machine))
	}
	fmt.Fprintf(&out, "\nMade by %s.\n", escapeMarkdown(result.MadeBy(x.Runs...)))
	_, err := io.WriteString(w, out.String())
	return err
}

// markdownLead writes the headline, what changed and what needs attention.
func (x Index) markdownLead(out *strings.Builder, versuses []versus.Table) {
	fmt.Fprintf(out, "## %s: %s\n\n%s\n\n", escapeMarkdown(cmp.Or(x.Title, "stalemate")), escapeMarkdown(x.headline(versuses)), tally(x.Runs))
	if x.Gate != nil {
		x.Gate.markdown(out)
	}
	for _, a := range upgrade.Answers(x.Runs) {
		fmt.Fprintf(out, "%s\n\n", escapeMarkdown(a.String()))
	}
	for _, list := range x.changes() {
		if rows := list.Changed(); len(rows) > 0 {
			fmt.Fprintf(out, "### %s\n\n", escapeMarkdown(list.String()))
			for _, row := range rows[:min(len(rows), maxListed)] {
				fmt.Fprintf(out, "- **%s**: %s: %s\n", row.Standing(), escapeMarkdown(row.Run.Name()), escapeMarkdown(row.Summary))
			}
			out.WriteString("\n")
		}
	}
	failing := x.failing()
	if len(failing) > 0 {
		out.WriteString("### Needs attention\n\n")
	}
	for _, r := range failing[:min(len(failing), maxListed)] {
		fmt.Fprintf(out, "- **%s**: %s on %s: %s\n", r.Standing(), escapeMarkdown(r.Name()), escapeMarkdown(x.column(r)), escapeMarkdown(r.Summary()))
		if r.Command != "" {
			fmt.Fprintf(out, "\n      %s\n\n", show.Printable(r.Command))
		}
	}
	if x.Gate != nil {
		x.Gate.markdownFunctions(out)
	}
}

func (g grid) markdown(out *strings.Builder) {
	fmt.Fprintf(out, "\n| %s |", escapeMarkdown(cmp.Or(g.System, "scenario")))
	for _, column := range g.Columns {
		fmt.Fprintf(out, " %s |", escapeMarkdown(column))
	}
	fmt.Fprintf(out, "\n|%s\n", strings.Repeat("---|", len(g.Columns)+1))
	for _, row := range g.Rows {
		fmt.Fprintf(out, "| %s |", escapeMarkdown(row.Name))
		for _, runs := range row.Cells {
			if len(runs) > 0 {
				fmt.Fprintf(out, " %s %s%s", layout.Signs[runs[0].Standing()], escapeMarkdown(runs[0].Standing()), escapeMarkdown(result.Kinds(runs[0], ": ")))
			}
			if caveats := versus.LoadCaveats(runs); caveats != "" {
				fmt.Fprintf(out, " (%s)", escapeMarkdown(caveats))
			}
			if len(runs) > 1 {
				fmt.Fprintf(out, " (%d runs)", len(runs))
			}
			out.WriteString(" |")
		}
		out.WriteString("\n")
	}
}

// tally is such as "3 held, 1 skipped".
func tally(runs []Run) string {
	var parts []string
	for _, t := range totals(runs) {
		parts = append(parts, fmt.Sprintf("%d %s", t.Count, t.Standing))
	}
	return strings.Join(parts, ", ")
}
