package versus

import (
	"slices"

	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

const fewNote = "* Fewer than five samples lie beyond this percentile."

// TextTable is the table as plain text, with the heads as its first row. notes go below it.
func (v Table) TextTable() (rows [][]string, notes []string) {
	rows = [][]string{slices.Concat([]string{""}, v.Heads)}
	rows[0][1] += " (reference)"
	for _, row := range v.Rows() {
		line := []string{row.Name}
		for _, c := range row.Cells {
			text := c.Text
			if c.Few {
				text, notes = text+"*", collect.AppendNew(notes, fewNote)
			}
			if c.Change == show.Undecided {
				text += " " + show.Undecided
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
