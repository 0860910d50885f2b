package sweep

import (
	"slices"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// firstStart is the step of a point in the nodes' first start, which comes before step 0.
const firstStart = -1

// stage is some nodes that are reinstalled together, and then started role by role.
type stage []history.Node

// stages has the nodes with disks of their own, and then those that read another's disk.
func (w writer) stages() []stage {
	var own, guests stage
	for _, node := range w.layout.Nodes {
		if w.ownsDisk(node.Name) {
			own = append(own, node)
		} else {
			guests = append(guests, node)
		}
	}
	return []stage{own, guests}
}

func (s stage) reinstall() (steps []scenario.Step) {
	for _, node := range slices.Backward(s) {
		steps = append(steps, line("reinstall", node.Name)...)
	}
	return steps
}

// byRole parts the nodes of a stage. Those of a role start at once, since they may need each other.
func (s stage) byRole() (roles []stage) {
	for _, node := range s {
		if last := len(roles) - 1; last >= 0 && roles[last][0].Role == node.Role {
			roles[last] = append(roles[last], node)
		} else {
			roles = append(roles, stage{node})
		}
	}
	return roles
}

func (s stage) restart() []scenario.Step {
	if len(s) == 1 {
		return line("restart", s[0].Name)
	}
	return line("restart", s[0].Role)
}

func (s stage) has(name string) bool {
	return slices.ContainsFunc(s, func(n history.Node) bool { return n.Name == name })
}

// startAgain takes every node through its first start again. If p is not nil, its fault strikes that start.
// An audit then brings back whatever the fault has left down, and starts the rest of that stage.
func (w writer) startAgain(p *place) (steps []scenario.Step) {
	for _, s := range w.stages() {
		steps = append(steps, s.reinstall()...)
		for _, role := range s.byRole() {
			if p != nil && role.has(p.node) {
				steps = slices.Concat(steps, p.arm(), role.restart(), line("audit"))
				break
			}
			steps = append(steps, role.restart()...)
		}
	}
	return steps
}

// caseInFirstStart goes on to the scenario's steps, which show whether the node works afterwards.
func (w writer) caseInFirstStart(p place) scenario.Draft {
	end := w.catchUp()
	if p.fault == failAndCut {
		end = w.cutAndRestart(p.node)
	}
	return w.draft(w.startAgain(&p), w.withoutExpectations(w.steps), end)
}

// tracedFirstStart is a first start with the calls of some nodes recorded. It returns, by node, the index of the line that follows that node's start.
func (w writer) tracedFirstStart(t tracing) (d scenario.Draft, started map[string]int) {
	d, started = w.draft(), map[string]int{}
	for _, s := range w.stages() {
		d.Steps = append(d.Steps, s.reinstall()...)
		for _, role := range s.byRole() {
			d.Steps = slices.Concat(d.Steps, t.steps(role), role.restart())
			for _, node := range role {
				started[node.Name] = len(d.Steps)
			}
		}
	}
	d.Steps = slices.Concat(d.Steps, w.steps, line("sleep", "0s"), w.catchUp())
	return d, started
}
