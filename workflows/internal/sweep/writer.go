package sweep

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

const maxSteps = 1000

// writer writes a sweep's cases.
type writer struct {
	// base is the scenario without its steps, and steps are those with repeats written out.
	base       scenario.Draft
	steps      []scenario.Step
	plainSteps int
	grammar    grammar.Grammar
	layout     cluster.Layout
	timeout    time.Duration
}

func newWriter(j *suite.Job) (w writer, err error) {
	w = writer{grammar: grammar.New(j.Verbs(), j.Space(), nil), layout: j.Plan.Layout(), timeout: j.Timeout()}
	if j.Script.Steps > maxSteps {
		return w, fmt.Errorf("%s has %d steps, counting repeats; the limit for a sweep is %d", j.Scenario.Name, j.Script.Steps, maxSteps)
	}
	w.base = w.grammar.Resolved(j.Scenario.Draft()).EditBlocks(func(b scenario.Step) []scenario.Step {
		if b.Together {
			return []scenario.Step{b}
		}
		return b.Unrolled()
	})
	w.steps = w.base.Steps
	w.plainSteps = w.countPlainSteps()
	if !j.Scenario.Audited() {
		w.base = w.base.With("true", "audit")
	}
	// The steps' own reads test nothing unless a check says what they must return.
	if !slices.ContainsFunc(j.Scenario.Checks, func(check string) bool {
		return (strings.HasPrefix(check, "staleness=") || strings.HasPrefix(check, "linearizable=")) && !strings.HasSuffix(check, "=false")
	}) {
		w.base = w.base.With("catch-up", "checks", "staleness")
	}
	return w, nil
}

func (w writer) draft(parts ...[]scenario.Step) scenario.Draft {
	return scenario.Draft{Root: w.base.Root, Steps: slices.Concat(parts...)}
}

func line(verb string, args ...string) []scenario.Step {
	return []scenario.Step{{Verb: verb, Args: args}}
}

// ownsDisk reports whether a node writes a disk of its own, whose power can be cut.
func (w writer) ownsDisk(node string) bool { return w.layout.DiskWriters[node] == "" }

func (w writer) isOperation(s scenario.Step) bool {
	_, is := w.grammar.Verb(s.Verb)
	return is
}

// withoutExpectations frees steps of the outcomes that the scenario expects of them without a fault.
func (w writer) withoutExpectations(steps []scenario.Step) []scenario.Step {
	return w.draft(steps).Edit(func(_ int, s scenario.Step) []scenario.Step {
		if s.Param("expect") != "" || s.Verb == "await" {
			s = s.With("expect", string(history.Any))
		}
		return []scenario.Step{s}
	}).Steps
}

// reopen uses the system's own verb for that, which is quicker than a restart.
func (w writer) reopen(node string) []scenario.Step {
	role := w.layout.Nodes[slices.IndexFunc(w.layout.Nodes, func(n history.Node) bool { return n.Name == node })].Role
	for _, v := range w.grammar.Verbs {
		if v.Sort == script.Operation && v.Opens && v.Takes(role) && v.Operands == cluster.Words {
			return line(v.Name, node)
		}
	}
	return line("restart", node)
}

// catchUp brings each node up to date that can be, since an audit does not.
func (w writer) catchUp() (steps []scenario.Step) {
	v, found := w.grammar.Verb(string(history.CatchUp))
	for _, node := range w.layout.Nodes {
		if found && v.Takes(node.Role) {
			steps = append(steps, line(v.Name, node.Name)...)
		}
	}
	return steps
}
