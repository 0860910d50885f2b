package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/reports/internal/upgrade"
)

// decisions makes a slowdown a condition of its upgrade.
func (x Index) decisions() (all []upgrade.Decision) {
	for _, d := range upgrade.DecideAll(x.Runs) {
		if c := x.Comparison; c != nil {
			slower := slices.DeleteFunc(slices.Clone(c.Regressions), func(r Regression) bool { return r.Run.Upgrade == nil || upgrade.StepOf(r.Run) != d.Step })
			if len(slower) > 0 {
				d.Conditions = append(d.Conditions, "you accept that it is slower: "+largest(slower))
			}
		}
		all = append(all, d)
	}
	return all
}

func (t Terminal) decision(d upgrade.Decision) {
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
				t.printf("  %s\t%s\n", row.Run.Scenario, row.Text())
			}
		})
	}
	t.printf("\n%s\n", d.Tally())
}

func markdownDecision(d upgrade.Decision, out *strings.Builder) {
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
			fmt.Fprintf(out, "- **%s**: %s\n", escapeMarkdown(row.Run.Scenario), escapeMarkdown(row.Text()))
		}
	}
	fmt.Fprintf(out, "\n%s\n\n", d.Tally())
}
