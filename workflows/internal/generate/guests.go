package generate

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// This file lets guests share the run of a case, which is their host. A guest has keys and moves of its own. It
// writes only where its host writes, and reads only where that reads, so a stretch without writes is one for all.

// keyUse is what a template does with the keys that each case of a run has for itself.
type keyUse int

const (
	noKeys keyUse = iota
	readsKeys
	writesKeys
)

// keyUses returns the use of each of a theme's templates.
func keyUses(t cluster.Theme, rules grammar.Grammar) map[string]keyUse {
	uses := map[string]keyUse{}
	if t.Guests == nil {
		return uses
	}
	isOwn := func(name string) bool { return hasPool(t.Guests[0], poolOf(name)) }
	for _, template := range templatesOf(t) {
		if !slices.ContainsFunc(names(template), isOwn) {
			continue
		}
		uses[template] = writesKeys
		if s, _ := scenario.ParseStep(template); rules.Reads(s) { // New has parsed each template
			uses[template] = readsKeys
		}
	}
	return uses
}

func hasPool(pools []cluster.Pool, name string) bool {
	return slices.ContainsFunc(pools, func(p cluster.Pool) bool { return p.Name == name })
}

// MostCases is the most cases that one draft can have.
func (g *Generator) MostCases() (most int) {
	for _, t := range g.themes {
		most = max(most, 1+len(t.Guests))
	}
	return most
}

// invite may give the case guests. They draw nothing from the host's source.
func (c *caseBuilder) invite(random *rand.Rand, s Steering) {
	if s.Room <= 1 || random.Float64() >= s.Shared {
		return
	}
	for i, pools := range c.theme.Guests[:min(len(c.theme.Guests), s.Room-1)] {
		guest := &caseBuilder{theme: c.theme, grammar: c.grammar, random: random, facts: c.facts, number: i + 2}
		guest.theme.Pools = append(slices.DeleteFunc(slices.Clone(c.theme.Pools), func(p cluster.Pool) bool { return hasPool(pools, p.Name) }), pools...)
		guest.pickWords()
		guest.pickMoves()
		guest.moves = slices.DeleteFunc(guest.moves, func(m cluster.Move) bool { return c.useOf(m) == noKeys || m.Then != nil })
		guest.separateFacts()
		c.guests, c.number = append(c.guests, guest), 1
	}
}

// separateFacts gives the moves of a guest its own names for the theme's OwnFacts.
func (c *caseBuilder) separateFacts() {
	for i := range c.moves {
		for _, fact := range []*string{&c.moves[i].Needs, &c.moves[i].Unless, &c.moves[i].Gives, &c.moves[i].Takes} {
			if slices.Contains(c.theme.OwnFacts, *fact) {
				*fact += " of case " + strconv.Itoa(c.number)
			}
		}
	}
}

// useOf is noKeys for a move that all cases of a run have in common. A move is common if it changes what the others may do.
func (c *caseBuilder) useOf(m cluster.Move) keyUse {
	common := func(fact string) bool { return fact != "" && !slices.Contains(c.theme.OwnFacts, fact) }
	if common(m.Gives) || common(m.Takes) || m.Undo != nil || m.Overlap != nil {
		return noKeys
	}
	return c.theme.uses[m.Step]
}

// beside returns a move of each guest, to go with one of the host's.
func (c *caseBuilder) beside(host cluster.Move) (steps []scenario.Step) {
	use := c.useOf(host)
	if use == noKeys {
		return nil
	}
	for _, guest := range c.guests {
		guest.steps = guest.steps[:0]
		guest.move(func(m cluster.Move) bool { return c.theme.uses[m.Step] == use })
		steps = append(steps, guest.claim(guest.steps)...)
	}
	return steps
}

// expandForAll is expand, once for each case of the run where a template uses keys.
func (c *caseBuilder) expandForAll(templates []string, bound binding) (steps []scenario.Step) {
	for _, template := range templates {
		one := []string{template}
		if c.theme.uses[template] == noKeys {
			steps = append(steps, c.expand(one, bound)...)
			continue
		}
		steps = append(steps, c.claim(c.expand(one, bound))...)
		for _, guest := range c.guests {
			theirs := binding{}
			for name, word := range bound {
				if !hasPool(c.theme.Guests[0], poolOf(name)) {
					theirs[name] = word
				}
			}
			steps = append(steps, guest.claim(guest.expand(one, theirs))...)
		}
	}
	return steps
}

// claim marks steps as this case's own.
func (c *caseBuilder) claim(steps []scenario.Step) []scenario.Step {
	for i := range steps {
		steps[i].Case = c.number
	}
	return steps
}
