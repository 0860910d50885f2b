package gate

import (
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports"
)

// The rows of the table of promises.
const (
	durability   = "durability"
	freshness    = "freshness"
	integrity    = "integrity"
	availability = "availability"
)

// promiseBrokenBy returns the row of a finding.
func promiseBrokenBy(f checker.Finding) string {
	switch f.Kind {
	case "crash", "wrong-outcome", "hung-operation", "unavailable":
		return availability
	case "phantom-read", "malformed-read", "damaged-data", "torn-batch", "isolation-anomaly", "broken-invariant":
		return integrity
	case "lost-read", "lost-update":
		return durability
	}
	if f.Lost {
		return durability
	}
	return freshness
}

// promiseTable says which promise held under which fault.
func promiseTable(underFault map[string][]reports.Run) (table []reports.PromiseRow) {
	if len(underFault) == 0 {
		return nil
	}
	for _, promise := range []string{durability, freshness, integrity, availability} {
		row := reports.PromiseRow{Promise: promise}
		for _, fault := range columns {
			if runs := underFault[fault]; runs != nil {
				row.Under = append(row.Under, reports.PromiseCell{Fault: fault, Verdict: verdictOf(promise, runs)})
			}
		}
		table = append(table, row)
	}
	return table
}

// verdictOf is held only if every run looked. A run in which a node stopped serving may not have.
func verdictOf(promise string, runs []reports.Run) checker.Verdict {
	verdict := reports.Skipped
	for _, run := range runs {
		breaks := func(promise string) bool {
			return slices.ContainsFunc(run.Findings, func(f checker.Finding) bool { return promiseBrokenBy(f) == promise })
		}
		switch {
		case breaks(promise):
			return checker.Violated
		case run.Verdict == checker.Inconclusive || breaks(availability):
			verdict = checker.Inconclusive
		case run.Verdict != reports.Skipped && verdict == reports.Skipped:
			verdict = checker.Held
		}
	}
	return verdict
}
