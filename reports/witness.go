package reports

import (
	"fmt"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
)

// findings writes each finding as a bug report.
func (t Terminal) findings(all []checker.Finding) {
	for _, f := range all {
		t.finding(f)
	}
}

func (t Terminal) finding(f checker.Finding) {
	t.printf("%s\n", title(f))
	t.table(func(t Terminal) {
		for _, line := range f.Witness {
			t.printf("%13s\t%s\t%s\t%s\t%s\n", witnessTime(line.Call, f.Witness), line.Node, line.Action, line.Result, line.Note)
		}
	})
	t.printf("  %s\n\n", f.Message)
}

// witnessTime writes a time in a unit that tells a witness's lines apart.
func witnessTime(ns int64, witness []checker.WitnessLine) string {
	switch last := witness[len(witness)-1].Call; {
	case last < 100_000:
		return fmt.Sprintf("%d ns", ns)
	case last-witness[0].Call < 1_000_000:
		return fmt.Sprintf("%.3f ms", float64(ns)/1e6)
	}
	return fmt.Sprintf("%.1f ms", float64(ns)/1e6)
}

func title(f checker.Finding) string {
	text := strings.ReplaceAll(f.Kind, "-", " ")
	if f.Node != "" {
		text += " on " + f.Node
	}
	if f.Key != "" {
		text += ", key " + f.Key
	}
	if f.Count > 1 {
		text += fmt.Sprintf(" (the worst of %d)", f.Count)
	}
	return text
}
