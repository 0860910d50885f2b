package reports

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
)

// findings writes each incident as a bug report.
func (t Terminal) findings(all []checker.Finding) {
	for _, in := range result.Incidents(all) {
		t.incident(in)
	}
}

func (t Terminal) finding(f checker.Finding) { t.incident(result.Incident{Finding: f}) }

func (t Terminal) incident(in result.Incident) {
	t.printf("%s\n", result.Title(in.Finding))
	t.table(func(t Terminal) {
		for _, line := range in.Witness {
			t.printf("%s\t%s\t%s\t%s\t%s\n", witnessTime(line, in.Witness), line.Node, line.Action, line.Result, line.Note)
		}
	})
	t.printf("  %s\n", in.Message)
	for _, edge := range in.Cycle {
		t.printf("    %s\n", edge.Text)
	}
	if checks := in.Checks(); checks != "" {
		t.printf("  %s\n", checks)
	}
	t.printf("\n")
}

// witnessTime writes a line's time as the logs do. A history with no start has
// only its own clock, in a unit that tells a witness's lines apart.
func witnessTime(line checker.WitnessLine, witness []checker.WitnessLine) string {
	switch last := witness[len(witness)-1].Call; {
	case !line.At.IsZero():
		return "  " + result.LogTime(line)
	case last < 100_000:
		return fmt.Sprintf("%10d ns", line.Call)
	case last-witness[0].Call < 1_000_000:
		return fmt.Sprintf("%10.3f ms", float64(line.Call)/1e6)
	}
	return fmt.Sprintf("%10.1f ms", float64(line.Call)/1e6)
}
