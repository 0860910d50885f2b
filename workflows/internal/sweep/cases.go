package sweep

import (
	"slices"
	"strconv"

	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	// stepsWhileHeld is how many steps run while a call is held. Those on the held
	// node may block, and get heldTimeout.
	stepsWhileHeld = 4
	heldTimeout    = "30ms"
)

// caseAt is the scenario with one point's faults, and then recovery. The audit that ends
// every run then reads each key back, and requires that a write is taken.
func (w writer) caseAt(p place) scenario.Draft {
	if p.step == firstStart {
		return w.caseInFirstStart(p)
	}
	before, struck, rest := w.steps[:p.step], w.withoutExpectations(w.steps[p.step:p.step+1]), w.withoutExpectations(w.steps[p.step+1:])
	if p.late {
		struck = append(struck, line("sleep", pause.String())...)
	}
	switch {
	case p.fault == fail:
		return w.draft(before, p.arm(), struck, rest, w.recoverFromError(p.node))
	case p.fault == failAndCut:
		return w.draft(before, p.arm(), struck, rest[:p.cutAfter-p.step], line("heal"), w.cutAndRestart(p.node))
	case p.fault == powerCut && p.call != "":
		return w.draft(before, p.arm(), struck, line("restart", p.node), w.catchUp())
	case p.fault == powerCut && p.fromFirstStart:
		return w.draft(w.startAgain(nil), w.steps[:p.step+1], w.cutAndRestart(p.node))
	case p.fault == powerCut:
		return w.draft(w.steps[:p.step+1], w.cutAndRestart(p.node))
	}
	// With a time-out of its own, a case is not cut short at a step that the hold blocks.
	return w.draft(before, p.arm(), w.whileHeld(p, struck, rest)).With(w.timeout.String(), "timeout")
}

// arm is the step that puts a point's first fault in force.
func (p place) arm() []scenario.Step {
	step := line(firstVerbs[p.fault], p.node, p.call, p.pattern)[0]
	if p.errno != "" && (p.errno != usualErrno || p.fault == holdAndFail) {
		step = step.With("error", p.errno)
	}
	if p.nth > 1 {
		step = step.With("nth", strconv.Itoa(p.nth))
	}
	return []scenario.Step{step}
}

// recoverFromError has an audit of its own, which finds a failure that was silent. The run's audit
// finds one that outlasts a reopen.
func (w writer) recoverFromError(node string) []scenario.Step {
	return slices.Concat(line("stop"), line("heal"), w.catchUp(), line("audit"), w.reopen(node), w.catchUp())
}

func (w writer) cutAndRestart(node string) []scenario.Step {
	return slices.Concat(line(powerCut, node), line("restart", node), w.catchUp())
}

// whileHeld runs the next operations beside the step that is held, and then ends the hold.
func (w writer) whileHeld(p place, struck, rest []scenario.Step) []scenario.Step {
	held := []scenario.Step{line("await-hold", p.node)[0].With("timeout", "500ms")}
	for ; len(rest) > 0 && len(held) <= stepsWhileHeld && w.isOperation(rest[0]); rest = rest[1:] {
		next := rest[0]
		if next.Args[0] == p.node || next.Args[0] == grammar.Role(p.node) {
			next = next.With("timeout", heldTimeout)
		}
		held = append(held, next)
	}
	end, recovery := line("release", p.node), slices.Concat(line("heal"), w.catchUp())
	switch p.fault {
	case holdAndKill:
		end, rest = line("kill", p.node), nil
	case holdAndFail:
		recovery = w.recoverFromError(p.node)
	}
	both := scenario.Step{Together: true, Block: []scenario.Step{{Block: struck}, {Block: append(held, end...)}}}
	return slices.Concat([]scenario.Step{both}, rest, recovery)
}
