package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
)

// timeOfDay is how nodes' logs write a time, less the date.
const timeOfDay = "15:04:05.000000"

// incident is a finding, with the other checks' findings about the same bad read.
type incident struct {
	checker.Finding
	also []checker.Finding
}

// incidents joins the findings that show one bad read, and keeps their order.
func incidents(all []checker.Finding) (list []incident) {
	for _, f := range all {
		if i := slices.IndexFunc(list, func(in incident) bool { return in.showsSameRead(f) }); i >= 0 {
			list[i].also = append(list[i].also, f)
		} else {
			list = append(list, incident{Finding: f})
		}
	}
	return list
}

// showsSameRead reports whether f is another check's view of the incident's bad read.
func (in incident) showsSameRead(f checker.Finding) bool {
	sameKind := func(other checker.Finding) bool { return other.Kind == f.Kind }
	if f.By == nil || in.By == nil || f.Node != in.Node || f.Known != in.Known || sameKind(in.Finding) || slices.ContainsFunc(in.also, sameKind) {
		return false
	}
	if f.MissingKeys > 0 && in.MissingKeys > 0 && f.Op == in.Op {
		return true
	}
	// A get and a scan that disagree are both part of that violation.
	return f.Key != "" && f.Key == in.Key && f.Op != 0 && (f.Op == in.Op || f.Kind == "views-disagree" && slices.Contains(f.Ops, in.Op))
}

// checks names the checks that the bad read breaks, if they are several.
func (in incident) checks() string {
	if in.also == nil {
		return ""
	}
	var names []string
	for _, f := range append([]checker.Finding{in.Finding}, in.also...) {
		name := f.Check
		if f.Count != in.Count {
			name += " (" + plural(f.Count, "read") + ")"
		}
		names = append(names, name)
	}
	last := len(names) - 1
	return "breaks the checks " + strings.Join(names[:last], ", ") + " and " + names[last]
}

// findings writes each incident as a bug report.
func (t Terminal) findings(all []checker.Finding) {
	for _, in := range incidents(all) {
		t.incident(in)
	}
}

func (t Terminal) finding(f checker.Finding) { t.incident(incident{Finding: f}) }

func (t Terminal) incident(in incident) {
	t.printf("%s\n", title(in.Finding))
	t.table(func(t Terminal) {
		for _, line := range in.Witness {
			t.printf("%s\t%s\t%s\t%s\t%s\n", witnessTime(line, in.Witness), line.Node, line.Action, line.Result, line.Note)
		}
	})
	t.printf("  %s\n", in.Message)
	if checks := in.checks(); checks != "" {
		t.printf("  %s\n", checks)
	}
	t.printf("\n")
}

// witnessTime writes a line's time as the logs do. A history with no start has
// only its own clock, in a unit that tells a witness's lines apart.
func witnessTime(line checker.WitnessLine, witness []checker.WitnessLine) string {
	switch last := witness[len(witness)-1].Call; {
	case !line.At.IsZero():
		return "  " + logTime(line)
	case last < 100_000:
		return fmt.Sprintf("%10d ns", line.Call)
	case last-witness[0].Call < 1_000_000:
		return fmt.Sprintf("%10.3f ms", float64(line.Call)/1e6)
	}
	return fmt.Sprintf("%10.1f ms", float64(line.Call)/1e6)
}

// logTime is the time of day of a line's call, in UTC, as nodes log it.
// It is empty if the history has no start.
func logTime(line checker.WitnessLine) string {
	if line.At.IsZero() {
		return ""
	}
	return line.At.UTC().Format(timeOfDay)
}

// kindOf is a finding's kind, as readers are told it. A write that is gone for good is not called stale.
func kindOf(f checker.Finding) string {
	if f.Lost && f.Kind == "stale-read" {
		return "lost-write"
	}
	return f.Kind
}

func title(f checker.Finding) string {
	text := strings.ReplaceAll(kindOf(f), "-", " ")
	if f.MissingKeys > 0 && !f.Lost {
		text = "short scan"
	}
	if f.Node != "" {
		text += " on " + f.Node
	}
	if f.MissingKeys > 0 {
		text += fmt.Sprintf(": %d of %d keys missing", f.MissingKeys, f.OfKeys)
	} else if f.Key != "" {
		text += ", key " + f.Key
	}
	if f.Count > 1 {
		text += fmt.Sprintf(" (and %d more alike)", f.Count-1)
	}
	return text
}
