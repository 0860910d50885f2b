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
	// maxKeysRead is how many keys are read back one by one. A scan reads them all.
	maxKeysRead = 20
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
	// Reading keys back tests nothing unless a check says what the reads must return.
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
	d.Steps = slices.Concat(d.Steps, line("sleep", "0s"), w.readBack(w.steps))
	return d, starts
}

// caseAt is the scenario with one fault, then recovery, and then a read of every key.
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
		// The first reading finds a failure that was silent, and the second one that outlasts a reopen.
		return w.draft(before, arm, struck, rest, line("heal"), w.readBack(w.steps), w.reopen(p.node), w.readBack(w.steps))
	case powerCut:
		taken := w.steps[:p.step+1]
		if p.call == "" {
			return w.draft(taken, line(powerCut, p.node), line("restart", p.node), w.readBack(taken))
		}
		return w.draft(before, arm, struck, line("restart", p.node), w.readBack(taken))
	}
	held, end := []scenario.Step{line("await-hold", p.node)[0].With("timeout", "500ms")}, line("release", p.node)
	taken := p.step + 1
	for ; len(rest) > 0 && len(held) <= stepsWhileHeld && w.isOperation(rest[0]); rest, taken = rest[1:], taken+1 {
		if held = append(held, rest[0]); rest[0].Args[0] == p.node || rest[0].Args[0] == grammar.Role(p.node) {
			held[len(held)-1] = rest[0].With("timeout", heldTimeout)
		}
	}
	if p.fault == holdAndKill {
		end, rest = line("kill", p.node), nil
	} else {
		taken = len(w.steps)
	}
	both := scenario.Step{Together: true, Block: []scenario.Step{{Block: struck}, {Block: append(held, end...)}}}
	// With a time-out of its own, a case is not cut short at a step that the hold blocks.
	return w.draft(before, arm, []scenario.Step{both}, rest, line("heal"), w.readBack(w.steps[:taken])).With(w.timeout.String(), "timeout")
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

// readBack brings each node up to date, and reads there every key that some steps name.
func (w writer) readBack(steps []scenario.Step) (reads []scenario.Step) {
	var keys []string
	for _, s := range w.draft(steps).Lines() {
		keys = append(keys, w.grammar.Keys(s)...)
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	for _, node := range w.layout.Nodes {
		takes := func(kind history.Kind) bool {
			v, ok := w.grammar.Verb(string(kind))
			return ok && v.Takes(node.Role) && (kind == history.CatchUp || v.Usual == "" || v.Usual == node.Role)
		}
		if takes(history.CatchUp) {
			reads = append(reads, line(string(history.CatchUp), node.Name)...)
		}
		for i := 0; takes(history.Get) && i < len(keys) && (i < maxKeysRead || !takes(history.Scan)); i++ {
			reads = append(reads, line(string(history.Get), node.Name, keys[i])...)
		}
		if takes(history.Scan) {
			reads = append(reads, line(string(history.Scan), node.Name)...)
		}
	}
	return reads
}
