package reports

import (
	"fmt"
	"strings"

	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
	"github.com/stalemate-dev/stalemate/reports/internal/versus"
)

func (t Terminal) versus(v versus.Table) {
	rows, notes := v.TextTable()
	t.printf("\n%s\n", v.Title)
	t.table(func(t Terminal) {
		for _, row := range rows {
			t.printf("  %s\n", colored(strings.Join(collect.Map(row, show.Printable), "\t")))
		}
	})
	t.printf("\n")
	for _, note := range notes {
		t.printf("  %s\n", note)
	}
	if headline := v.Headline(); headline != "" {
		t.printf("\n%s\n", headline)
	}
	for _, price := range v.Prices() {
		t.printf("  %s\n", price)
	}
}

func markdownVersus(v versus.Table, out *strings.Builder) {
	rows, notes := v.TextTable()
	fmt.Fprintf(out, "\n### %s\n\n", escapeMarkdown(strings.TrimSuffix(v.Title+": "+v.Headline(), ": ")))
	for _, price := range v.Prices() {
		fmt.Fprintf(out, "%s\n\n", escapeMarkdown(price))
	}
	for i, row := range rows {
		fmt.Fprintf(out, "| %s |\n", strings.Join(collect.Map(row, escapeMarkdown), " | "))
		if i == 0 {
			fmt.Fprintf(out, "|%s\n", strings.Repeat("---|", len(row)))
		}
	}
	out.WriteString("\n")
	for _, note := range notes {
		fmt.Fprintf(out, "- %s\n", escapeMarkdown(note))
	}
	if steps := v.Setup().Steps; steps != nil {
		out.WriteString("\nThe reference's steps:\n\n")
		for _, line := range steps {
			fmt.Fprintf(out, "    %s\n", show.Printable(line))
		}
	}
}
