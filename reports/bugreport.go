package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/internal/textfile"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// NoUpstreamReport marks, in a listing, a bug that has no link.
const NoUpstreamReport = "no upstream report"

// Upstream is what the system's maintainers need of a case, beside its finding.
type Upstream struct {
	// Needs is what the case has beyond plain writes, reads and catch-ups.
	Needs []string `json:"needs,omitempty"`
	// Affected are the releases or builds that were seen to fail, and Unaffected those that held.
	Affected   []string `json:"affected,omitempty"`
	Unaffected []string `json:"unaffected,omitempty"`
	// KnownIn is the range of releases that a scenario's "known:" gives for the bug.
	KnownIn  string `json:"known_in,omitempty"`
	Platform string `json:"platform,omitempty"`
	// Program and Markdown are files, if they were written.
	Program  string `json:"program,omitempty"`
	Markdown string `json:"markdown,omitempty"`
	// NotExported says why there is no program.
	NotExported string `json:"not_exported,omitempty"`
	// Stacks says what the node's threads were doing, for a hang or a crash.
	Stacks string `json:"stacks,omitempty"`
	// Source is the program's text, in Language. Extension is that of its file.
	Source, Language, Extension string `json:"-"`
}

// BugReport is a case, ready for the system's issue tracker. It is what "stalemate export" makes.
type BugReport struct {
	Format  int    `json:"format"`
	System  string `json:"system"`
	Runtime string `json:"runtime"`
	// Stalemate is the version of stalemate that made it.
	Stalemate string `json:"stalemate"`
	// Case has no finding if the scenario held.
	Case
	// Scenario is the text of the case's scenario.
	Scenario string `json:"scenario"`
	// FromOperations, unless 0, is the length of the history that it was shrunk from.
	FromOperations int      `json:"from_operations,omitempty"`
	Reasons        []string `json:"reasons"`
	Exit           int      `json:"exit"`
}

// Title is such as "rocksdb 11.8.1: stale read on a secondary after flush, with atomic_flush=true".
func (r BugReport) Title() string {
	f := r.Finding
	if f.Kind == "" {
		return r.System + ": a scenario that holds"
	}
	what := strings.TrimSpace(strings.ReplaceAll(f.Kind, "-", " ") + " " + f.Anomaly)
	if f.Kind == "wrong-outcome" && len(f.Witness) > 0 {
		last := f.Witness[len(f.Witness)-1]
		verb, _, _ := strings.Cut(last.Action, " ")
		outcomes := map[string]string{"ok": "wrongly succeeds", "fail": "fails", "refused": "is refused"}
		what = verb + " " + cmp.Or(outcomes[last.Result], "gives no sure answer")
		if strings.HasSuffix(f.Message, ": timed out") {
			what = verb + " hangs"
		}
	}
	if where := cmp.Or(f.Role, f.Node); where != "" {
		what += " on the " + where
	}
	var steps, settings []string
	for _, need := range r.Upstream.Needs {
		if verb, rest, _ := strings.Cut(need, " "); strings.Contains(verb, "=") {
			settings = append(settings, strings.TrimPrefix(need, "options."))
		} else if !strings.HasPrefix(what, verb+" ") {
			_, operands, _ := strings.Cut(rest, " ")
			steps = append(steps, strings.TrimSpace(verb+" "+operands))
		}
	}
	const most = 4
	if steps = slices.Compact(steps); steps != nil {
		what += " after " + strings.Join(steps[:min(most, len(steps))], ", ")
	}
	if settings != nil {
		what += ", with " + strings.Join(settings[:min(most, len(settings))], ", ")
	}
	return strings.Join(slices.Concat([]string{r.System}, r.Upstream.Affected[:min(1, len(r.Upstream.Affected))]), " ") + ": " + what
}

// WriteMarkdown writes the body of a bug report.
func (r BugReport) WriteMarkdown(w io.Writer) error {
	var out, witness strings.Builder
	u := r.Upstream
	fmt.Fprintf(&out, "## %s\n\n", escapeMarkdown(r.Title()))
	if r.Finding.Kind != "" {
		fmt.Fprintf(&out, "%s.\n\n", escapeMarkdown(strings.TrimSuffix(r.Finding.Message, ".")))
	}
	for _, fact := range [][2]string{
		{"Seen on", strings.Join(u.Affected, ", ")}, {"Not seen on", strings.Join(u.Unaffected, ", ")},
		{"Known in releases", u.KnownIn}, {"Platform", u.Platform},
	} {
		if fact[1] != "" {
			fmt.Fprintf(&out, "- %s: %s\n", fact[0], escapeMarkdown(fact[1]))
		}
	}
	if u.Source != "" {
		fmt.Fprintf(&out, "\n### Program\n\n%s", fenced(u.Language, u.Source))
	} else if u.NotExported != "" {
		fmt.Fprintf(&out, "\nThere is no program, since %s.\n", escapeMarkdown(u.NotExported))
	}
	if r.Finding.Kind != "" {
		Terminal{Out: &witness}.finding(r.Finding)
		fmt.Fprintf(&out, "\n### What clients saw\n\n%s", fenced("", witness.String()))
	}
	if u.Stacks != "" {
		fmt.Fprintf(&out, "\n### Threads\n\n%s", fenced("", u.Stacks))
	}
	fmt.Fprintf(&out, "\n### Steps\n\n%s\n", fenced("yaml", r.Scenario))
	switch {
	case r.FromOperations > 0:
		fmt.Fprintf(&out, "Shrunk from %s to %s, and %s", show.Plural(r.FromOperations, "operation"), show.Plural(r.Length, "step"), r.Odds())
	case r.Tries > 0:
		fmt.Fprintf(&out, "It %s", r.Odds())
	default:
		out.WriteString("It ran")
	}
	fmt.Fprintf(&out, " in the %s runtime. To run it, save the steps as `bug.yaml`: `%s run bug.yaml`.\n", r.Runtime, buildinfo.Program)
	if r.Unfinished {
		out.WriteString("\nShrinking was cut short, so fewer steps may do.\n")
	}
	fmt.Fprintf(&out, "\nMade by %s.\n", escapeMarkdown(result.MadeBy(Run{Stalemate: r.Stalemate})))
	_, err := io.WriteString(w, out.String())
	return err
}

// fenced puts text in a code block that nothing in the text can end.
func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + textfile.Printable(strings.TrimRight(text, "\n")) + "\n" + fence + "\n"
}
