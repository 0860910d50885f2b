package generate

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// mostBetween is the most moves of its own that a case takes after each move of its wave.
const mostBetween = 2

// Wave is the part that the cases of a streak have in common, in a space of waves: the
// settings, and the steps that act on the whole cluster or change what later moves may do.
type Wave struct {
	// Theme is the index of its theme.
	Theme int

	generator *Generator
	seed      int64
	draft     scenario.Draft
	slots     []slot
	closing   []scenario.Step
}

// slot is some steps of a wave, and the facts under which a case's own moves follow them.
type slot struct {
	steps []scenario.Step
	facts map[string]bool
}

// Wave draws a wave, counted from 1. For each further attempt, from 0, it draws another that can stand in its place.
func (g *Generator) Wave(seed, number, attempt int64, avoid []Trigger) Wave {
	number += attempt * drawStride
	c, d := g.begin(seed, number, rand.NewPCG(uint64(seed), ^uint64(number)), avoid)
	w := Wave{Theme: c.recipe.Theme, generator: g, seed: seed + attempt, draft: d}
	keep := func(from int) { w.slots = append(w.slots, slot{slices.Clone(c.steps[from:]), maps.Clone(c.facts)}) }
	c.steps = c.expand(c.theme.Opening, nil)
	keep(0)
	for range c.drawLength() {
		from := len(c.steps)
		if c.isPrivate(c.move(func(cluster.Move) bool { return true })) {
			c.steps = append(c.steps[:from], slices.DeleteFunc(c.steps[from:], func(s scenario.Step) bool { return !c.grammar.Shared(s) })...)
		}
		c.undoDue(1)
		keep(from)
	}
	from := len(c.steps)
	w.closing = c.finish()[from:]
	return w
}

// isPrivate reports whether one case of a wave may take a move that the others do not.
func (c *caseBuilder) isPrivate(m cluster.Move) bool {
	return m.Gives == "" && m.Takes == "" && m.Undo == nil && m.Overlap == nil && !c.isShared(m.Step)
}

func (c *caseBuilder) isShared(template string) bool {
	s, _ := scenario.ParseStep(template) // New has parsed each template
	return c.grammar.Shared(s)
}

// Case returns case n of the search: the wave's steps, with moves of its own between them.
func (w Wave) Case(n int64) scenario.Draft {
	c := w.generator.newBuilder(w.generator.themes[w.Theme], rand.NewPCG(uint64(w.seed), uint64(n)), nil)
	c.pickWords()
	c.pickMoves()
	c.moves = slices.DeleteFunc(c.moves, func(m cluster.Move) bool { return !c.isPrivate(m) })
	for i, m := range c.moves {
		c.moves[i].Then = slices.DeleteFunc(slices.Clone(m.Then), c.isShared)
	}
	races := c.random.Float64() < c.theme.Races
	for _, s := range w.slots {
		c.steps, c.facts = append(c.steps, s.steps...), maps.Clone(s.facts)
		for range c.random.IntN(mostBetween + 1) {
			if races && c.random.Float64() < raceShare {
				c.race()
			} else {
				c.move(func(cluster.Move) bool { return true })
			}
		}
	}
	return scenario.Draft{Root: w.draft.Root, Steps: append(c.steps, w.closing...)}
}
