package sweep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

const (
	maxSteps = 1000
	// pause parts the steps of the traced run, so that each call has one step.
	pause = 4 * time.Millisecond
	// stepsWhileHeld is how many steps run while a call is held. Those on the held
	// node may block, and get heldTimeout.
	stepsWhileHeld = 4
	heldTimeout    = "30ms"
)

// writer writes a sweep's cases.
type writer struct {
	// base is the scenario without its steps, and steps are those with repeats written out.
	base    scenario.Draft
	steps   []scenario.Step
	grammar grammar.Grammar
	layout  cluster.Layout
	timeout time.Duration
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

// stepLines are the indexes, among a draft's lines, of the pause that follows a step and of the line after that.
type stepLines struct{ pause, after int }

// traced is the scenario with every node's calls recorded.
func (w writer) traced(durable bool) (d scenario.Draft, starts []stepLines) {
	d = w.draft()
	for _, node := range w.layout.Nodes {
		d.Steps = append(d.Steps, line("trace", node.Name)[0].With("durable", strconv.FormatBool(durable)))
	}
	lines := len(d.Steps)
	for _, s := range w.steps {
		d.Steps = append(append(d.Steps, s), line("sleep", pause.String())...)
		lines += len(w.draft([]scenario.Step{s}).Lines()) + 1
		starts = append(starts, stepLines{pause: lines - 1, after: lines})
	}
	d.Steps = slices.Concat(d.Steps, line("sleep", "0s"), w.catchUp())
	return d, starts
}

// caseAt is the scenario with one fault, and then recovery. The audit that ends the run reads every key.
func (w writer) caseAt(p place) scenario.Draft {
	before, struck, rest := w.steps[:p.step], w.unexpecting(w.steps[p.step:p.step+1]), w.unexpecting(w.steps[p.step+1:])
	if p.late {
		struck = append(struck, line("sleep", pause.String())...)
	}
	arm := line(strings.TrimSuffix(p.fault, "-kill"), p.node, p.call, p.pattern)
	if p.nth > 1 {
		arm[0] = arm[0].With("nth", strconv.Itoa(p.nth))
	}
	switch p.fault {
	case fail:
		// The first audit finds a failure that was silent, and the run's own finds one that outlasts a reopen.
		return w.draft(before, arm, struck, rest, line("stop"), line("heal"), w.catchUp(), line("audit"), w.reopen(p.node), w.catchUp())
	case powerCut:
		if p.call == "" {
			return w.draft(w.steps[:p.step+1], line(powerCut, p.node), line("restart", p.node), w.catchUp())
		}
		return w.draft(before, arm, struck, line("restart", p.node), w.catchUp())
	}
	held, end := []scenario.Step{line("await-hold", p.node)[0].With("timeout", "500ms")}, line("release", p.node)
	for ; len(rest) > 0 && len(held) <= stepsWhileHeld && w.isOperation(rest[0]); rest = rest[1:] {
		if held = append(held, rest[0]); rest[0].Args[0] == p.node || rest[0].Args[0] == grammar.Role(p.node) {
			held[len(held)-1] = rest[0].With("timeout", heldTimeout)
		}
	}
	if p.fault == holdAndKill {
		end, rest = line("kill", p.node), nil
	}
	both := scenario.Step{Together: true, Block: []scenario.Step{{Block: struck}, {Block: append(held, end...)}}}
	// With a time-out of its own, a case is not cut short at a step that the hold blocks.
	return w.draft(before, arm, []scenario.Step{both}, rest, line("heal"), w.catchUp()).With(w.timeout.String(), "timeout")
}

func (w writer) isOperation(s scenario.Step) bool {
	_, is := w.grammar.Verb(s.Verb)
	return is
}

// unexpecting frees steps of the outcomes that the scenario expects of them without a fault.
func (w writer) unexpecting(steps []scenario.Step) []scenario.Step {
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
