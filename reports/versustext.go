package reports

import (
	"fmt"
	"slices"
	"strings"
)

const fewNote = "* Fewer than five samples lie beyond this percentile."

// textTable is the table as plain text, with the heads as its first row. notes go below it.
func (v versus) textTable() (rows [][]string, notes []string) {
	rows = [][]string{slices.Concat([]string{""}, v.Heads)}
	rows[0][1] += " (reference)"
	for _, row := range v.Rows() {
		line := []string{row.Name}
		for _, c := range row.Cells {
			text := c.Text
			if c.Few {
				text, notes = text+"*", appendNew(notes, fewNote)
			}
			if c.Change == undecided {
				text += " " + undecided
			} else if c.Change != "" {
				text += ", " + c.Change
			}
			if c.Span != "" {
				text += " (" + c.Span + ")"
			}
			line = append(line, text)
		}
		rows = append(rows, line)
	}
	if text := v.Undecided(); text != "" {
		notes = append(notes, text)
	}
	notes = append(notes, v.Notices()...)
	for _, f := range v.Setup().Facts {
		notes = append(notes, f.Name+": "+f.Value)
	}
	return rows, notes
}

func (t Terminal) versus(v versus) {
	rows, notes := v.textTable()
	t.printf("\n%s\n", v.Title)
	t.table(func(t Terminal) {
		for _, row := range rows {
			t.printf("  %s\n", colored(strings.Join(mapped(row, printable), "\t")))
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

func (v versus) markdown(out *strings.Builder) {
	rows, notes := v.textTable()
	fmt.Fprintf(out, "\n### %s\n\n", escapeMarkdown(strings.TrimSuffix(v.Title+": "+v.Headline(), ": ")))
	for _, price := range v.Prices() {
		fmt.Fprintf(out, "%s\n\n", escapeMarkdown(price))
	}
	for i, row := range rows {
		fmt.Fprintf(out, "| %s |\n", strings.Join(mapped(row, escapeMarkdown), " | "))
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
			fmt.Fprintf(out, "    %s\n", printable(line))
		}
	}
}
