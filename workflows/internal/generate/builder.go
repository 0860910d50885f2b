package generate

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	// longestHold is the most moves between a fault and its undoing.
	longestHold = 4
	// raceShare is the share of moves that race, in a case that has races.
	raceShare = 0.15
)

func weighted[T any](random *rand.Rand, all []T, weight func(T) int) T {
	total := 0
	for _, x := range all {
		total += weight(x)
	}
	i := 0
	for left := random.IntN(total); left >= weight(all[i]); i++ {
		left -= weight(all[i])
	}
	return all[i]
}

// caseBuilder is one case that is being drawn.
type caseBuilder struct {
	theme   theme
	grammar grammar.Grammar
	source  *rand.PCG
	random  *rand.Rand
	avoid   []Trigger

	pools map[string][]cluster.Word
	// own are the moves that the case has picked, and moves those that it draws from now.
	own, moves []cluster.Move
	facts      map[string]bool

	steps []scenario.Step
	undos []undo
	// recipe has the choices that were made so far.
	recipe Recipe
	// guests are the other cases of its run, and number is its scenario.Step.Case.
	guests []*caseBuilder
	number int
}

// undo is due after a number of moves.
type undo struct {
	in    int
	steps []scenario.Step
	fact  string
}

func (c *caseBuilder) pickWords() {
	c.pools = map[string][]cluster.Word{}
	for _, p := range c.theme.Pools {
		c.pools[p.Name] = p.Words
		if p.Most == 0 {
			continue
		}
		var words []cluster.Word
		wanted := p.Least + c.random.IntN(p.Most-p.Least+1)
		for i, word := range p.Words {
			if c.random.IntN(len(p.Words)-i) < wanted-len(words) {
				words = append(words, word)
			}
		}
		c.pools[p.Name] = words
	}
}

// pickMoves also varies the weights, so that some cases are mostly quiet and
// others mostly one thing.
func (c *caseBuilder) pickMoves() {
	for _, m := range c.theme.Moves {
		if m.Share == 0 || c.random.Float64() < m.Share {
			m.Weight *= 1 + c.random.IntN(3)
			c.own = append(c.own, m)
		}
	}
	c.moves = c.own
}

func (c *caseBuilder) build() []scenario.Step {
	c.steps = c.expandForAll(c.theme.Opening, nil)
	races := c.random.Float64() < c.theme.Races
	for range c.drawLength() {
		racing := races && c.random.Float64() < raceShare
		choice := Choice{Draws: drawsOf(c.source)}
		if racing {
			c.race()
		} else {
			choice.Move = nameOf(c.move(func(cluster.Move) bool { return true }))
		}
		if racing || choice.Move != "" {
			c.recipe.Moves = append(c.recipe.Moves, choice)
		}
		c.undoDue(1)
	}
	return c.finish()
}

func (c *caseBuilder) drawLength() int {
	return (c.theme.Length+2)/3 + c.random.IntN(c.theme.Length*2/3+1)
}

func (c *caseBuilder) finish() []scenario.Step {
	c.undoDue(longestHold + 1)
	return append(c.steps, c.expandForAll(c.theme.Closing, nil)...)
}

// draw picks a move that fits, and its words. It gives up after a few tries.
func (c *caseBuilder) draw(fits func(cluster.Move) bool) (m cluster.Move, steps []scenario.Step, b binding) {
	open := make([]*cluster.Move, 0, len(c.moves))
	for i, m := range c.moves {
		if fits(m) && c.facts[m.Needs] && (m.Unless == "" || !c.facts[m.Unless]) {
			open = append(open, &c.moves[i])
		}
	}
	for try := 0; try < 8 && len(open) > 0; try++ {
		m = *weighted(c.random, open, func(m *cluster.Move) int { return m.Weight })
		if b = c.bind(templatesOfMove(m)); b == nil {
			continue
		}
		steps = b.steps(append([]string{m.Step}, m.Then...))
		if slices.ContainsFunc(c.avoid, func(t Trigger) bool { return t.steps.completedByStep(c.grammar, c.steps, steps[0]) }) {
			continue
		}
		if c.useOf(m) != noKeys {
			c.claim(steps[:1])
		}
		if m.Overlap != nil {
			steps = append(steps, c.overlap(*m.Overlap, b)...)
		}
		if m.ReadBack {
			steps = append(steps, c.expandForAll(c.theme.ReadBack, b)...)
		}
		return m, steps, b
	}
	return cluster.Move{}, nil, nil
}

// move takes one that fits, and returns it. That is the zero Move if none does.
func (c *caseBuilder) move(fits func(cluster.Move) bool) cluster.Move {
	m, steps, b := c.draw(fits)
	c.steps = append(append(c.steps, c.beside(m)...), steps...)
	if m.Burst > 0 {
		for range c.random.IntN(m.Burst) {
			_, steps, _ := c.draw(func(again cluster.Move) bool { return again.Step == m.Step && again.Burst == m.Burst })
			if m.Then != nil { // otherwise a guest's own burst goes with the whole of this one
				c.steps = append(c.steps, c.beside(m)...)
			}
			c.steps = append(c.steps, steps...)
		}
	}
	if c.facts[m.Gives] = true; m.Takes != "" {
		c.facts[m.Takes] = false
	}
	if m.Undo != nil {
		c.undos = append(c.undos, undo{in: 1 + c.random.IntN(longestHold+1), steps: b.steps(m.Undo), fact: m.Gives})
	}
	return m
}

// race runs a few short lists of moves at once, and reads while they run.
func (c *caseBuilder) race() {
	block := scenario.Step{Together: true}
	for range 2 + c.random.IntN(2) {
		if branch := c.branch(); branch != nil {
			block.Block = append(block.Block, scenario.Step{Block: branch})
		}
	}
	if reads := c.expandForAll(c.theme.ReadBack, nil); reads != nil {
		block.Block = append(block.Block, scenario.Step{Block: reads})
	}
	if len(block.Block) > 1 {
		c.steps = append(c.steps, block)
	}
}

// branch draws a few moves that may race.
func (c *caseBuilder) branch() (branch []scenario.Step) {
	for range 1 + c.random.IntN(3) {
		_, steps, _ := c.draw(func(m cluster.Move) bool {
			return !m.Alone && m.Undo == nil && m.Overlap == nil && m.Takes == "" && (m.Unless == "" || !c.mayGive(m.Unless))
		})
		branch = append(branch, steps...)
	}
	return branch
}

// mayGive reports whether a move can make a fact true. Otherwise it is settled before the first step, as an option is.
func (c *caseBuilder) mayGive(fact string) bool {
	return slices.ContainsFunc(c.theme.Moves, func(m cluster.Move) bool { return m.Gives == fact })
}

// overlap runs moves while a step waits. They are drawn from the case's own, even where a recipe offers the move that overlaps from all.
func (c *caseBuilder) overlap(o cluster.Overlap, b binding) []scenario.Step {
	defer func(offered []cluster.Move) { c.moves = offered }(c.moves)
	c.moves = c.own
	meanwhile := scenario.Step{Together: true}
	for _, first := range o.Meanwhile {
		if branch := append(b.steps(first), c.branch()...); branch != nil {
			meanwhile.Block = append(meanwhile.Block, scenario.Step{Block: branch})
		}
	}
	meanwhile.Block = append(meanwhile.Block, scenario.Step{Block: b.steps(o.End)})
	watcher := scenario.Step{Block: append(b.steps([]string{o.Await}), meanwhile)}
	both := scenario.Step{Together: true, Block: append(b.steps([]string{o.Step}), watcher)}
	return append([]scenario.Step{both}, b.steps(o.After)...)
}

func (c *caseBuilder) undoDue(moves int) {
	var pending []undo
	for _, u := range c.undos {
		if u.in -= moves; u.in > 0 {
			pending = append(pending, u)
			continue
		}
		if c.steps = append(c.steps, u.steps...); u.fact != "" {
			c.facts[u.fact] = false
		}
	}
	c.undos = pending
}

// resume has the builder draw from a state. With one that is not valid, it draws on as it was.
func (c *caseBuilder) resume(d Draws) { _ = c.source.UnmarshalBinary(d) }

func nameOf(m cluster.Move) string {
	steps := append([]string{m.Step}, m.Then...)
	if m.Overlap != nil {
		steps = append(steps, m.Overlap.Step)
	}
	return strings.Join(steps, "; ")
}
