package script

import (
	"fmt"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workloads"
)

// compiler follows the steps in order, so it knows which workloads and aliases
// each can refer to.
type compiler struct {
	plan       cluster.Plan
	layout     cluster.Layout
	verbs      Verbs
	vocabulary cluster.Vocabulary
	offers     []workloads.Offer
	references []reference
	loads      []startedLoad
	// batches has nil for a batch that was compiled once, and then its action.
	batches map[*scenario.Step]action
	// streams counts the workloads and schedules, to seed each differently.
	streams int
	steps   int
	// size is that of the workloads that have ended.
	size history.Size
	// together counts the "together" blocks around the current step.
	together int
	// rangeKeys counts the keys that ranges have stood for.
	rangeKeys  int
	time       time.Duration
	needs      nemesis.Needs
	partitions bool
	// sleepsUnderLoad and measures speak for a benchmark. disturbed says that some step is a fault, syncs, or runs beside another.
	sleepsUnderLoad, measures, disturbed bool
	// These are Script's.
	faultTime             time.Duration
	schedule              []string
	tangled, leavesTraces bool
}

func newCompiler(system cluster.System, plan cluster.Plan) *compiler {
	layout, own := plan.Layout(), system.Verbs()
	verbs := NewVerbs(own, layout)
	return &compiler{
		plan: plan, layout: layout, verbs: verbs, vocabulary: verbs.Vocabulary(), offers: workloads.Offers(own),
		references: references(layout), batches: map[*scenario.Step]action{}, needs: nemesis.Needs{},
	}
}

// line compiles a step that is not a block.
func (c *compiler) line(s scenario.Step) (action, error) {
	v, s, err := c.verbs.Resolve(s)
	if err != nil {
		return nil, err
	}
	c.steps++
	c.disturbed = c.disturbed || v.Sort == Fault || v.Sort == Undo || c.together > 0
	act, err := v.compile(c, v, s)
	if !v.Shared {
		return act, err
	}
	c.schedule, c.tangled = append(c.schedule, s.String()), c.tangled || c.together > 0
	return onceForWave(act), err
}

// arguments checks a line against its verb, and parses its parameters.
func (c *compiler) arguments(v Verb, s scenario.Step) (cluster.Params, error) {
	if err := v.checkArgs(s); err != nil {
		return nil, err
	}
	params, err := c.params(s, v.Params)
	if err != nil && v.Params == nil {
		err = fmt.Errorf(`%w (quote a word that has "=" in it)`, err)
	}
	return params, err
}

// nodeStep is the part that operations and faults share.
type nodeStep struct {
	target reference
	args   []string
	params cluster.Params
}

func (c *compiler) nodeStep(v Verb, s scenario.Step) (step nodeStep, err error) {
	if v.Operands != cluster.Words && len(s.Args) == 1 && len(s.Params) > 0 { // no key
		if _, err := findParam(s.Params[0].Name, v.Params); err != nil {
			return step, fmt.Errorf(`%w (quote a key that has "=" in it)`, err)
		}
	}
	// A call checks its own keys, with more to say about them.
	if v.Operands == cluster.Words || len(s.Args) == 0 {
		if err := v.checkArgs(s); err != nil {
			return step, err
		}
	}
	find := c.nodes
	if v.Sort == Operation {
		find = c.node
	}
	if step.target, err = find(s.Args[0]); err != nil {
		return step, err
	}
	if !v.Takes(step.target.role) {
		return step, fmt.Errorf("%s does not take %s; only a %s does", step.target.name, v.Name, strings.Join(v.Roles, " or "))
	}
	if step.params, err = c.params(s, v.Params); err != nil {
		return step, err
	}
	step.args = s.Args[1:]
	return step, c.name(&step.target, step.params)
}
