package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// timeOfDay is how nodes' logs write a time, less the date.
const timeOfDay = "15:04:05.000000"

// Incident is a finding, with the other checks' findings about the same bad read.
type Incident struct {
	checker.Finding
	also []checker.Finding
}

// Incidents joins the findings that show one bad read, and keeps their order.
func Incidents(all []checker.Finding) (list []Incident) {
	for _, f := range all {
		if i := slices.IndexFunc(list, func(in Incident) bool { return in.showsSameRead(f) }); i >= 0 {
			list[i].also = append(list[i].also, f)
		} else {
			list = append(list, Incident{Finding: f})
		}
	}
	return list
}

// showsSameRead reports whether f is another check's view of the incident's bad read.
func (in Incident) showsSameRead(f checker.Finding) bool {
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

// Checks names the checks that the bad read breaks, if they are several.
func (in Incident) Checks() string {
	if in.also == nil {
		return ""
	}
	var names []string
	for _, f := range append([]checker.Finding{in.Finding}, in.also...) {
		name := f.Check
		if f.Count != in.Count {
			name += " (" + show.Plural(f.Count, "read") + ")"
		}
		names = append(names, name)
	}
	last := len(names) - 1
	return "breaks the checks " + strings.Join(names[:last], ", ") + " and " + names[last]
}

// LogTime is the time of day of a line's call, in UTC, as nodes log it.
// It is empty if the history has no start.
func LogTime(line checker.WitnessLine) string {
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

// Title names a finding in a line, with its node and size.
func Title(f checker.Finding) string {
	text := strings.ReplaceAll(kindOf(f), "-", " ")
	if f.MissingKeys > 0 && !f.Lost {
		text = "short scan"
	}
	if f.Anomaly != "" {
		text += " " + f.Anomaly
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
