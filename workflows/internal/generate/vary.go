package generate

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// A variation has up to mostEdits edits, and up to mostGrowth times the moves that a fresh case can have.
const (
	mostEdits  = 4
	mostGrowth = 2
)

func (g *Generator) themeOf(r Recipe) int { return max(0, r.Theme) % len(g.themes) }

// Follow returns a recipe's case. random says whether it avoids the triggers, and draws its guests.
func (g *Generator) Follow(r Recipe, random *rand.Rand, s Steering) scenario.Draft {
	t := g.themes[g.themeOf(r)]
	c := g.newBuilder(t, rand.NewPCG(random.Uint64(), random.Uint64()), s.Avoid)
	d := c.pickOptions(scenario.Draft{Root: t.root}, g.overrides, false, func(choices []string, _ float64) string {
		if i := slices.IndexFunc(choices, func(option string) bool { return slices.Contains(r.Options, option) }); i >= 0 {
			return choices[i]
		}
		return ""
	})
	c.resume(r.Words)
	c.pickWords()
	c.pickMoves()
	c.invite(random, s)
	c.steps = c.expandForAll(t.Opening, nil)
	for _, choice := range r.Moves[:min(len(r.Moves), mostGrowth*t.Length)] {
		c.resume(choice.Draws)
		if choice.Move == "" {
			c.moves = c.own
			c.race()
		} else {
			c.moves = t.Moves
			c.move(func(m cluster.Move) bool { return strings.HasPrefix(choice.Move, m.Step) && nameOf(m) == choice.Move })
		}
		c.undoDue(1)
	}
	d.Steps = c.finish()
	return d
}

// Vary returns a recipe with a few edits, which may take moves or options from another.
func (g *Generator) Vary(random *rand.Rand, r, other Recipe) Recipe {
	t := g.themes[g.themeOf(r)]
	r.Options, r.Moves = slices.Clone(r.Options), slices.Clone(r.Moves)
	if other.Theme != r.Theme {
		other = r
	}
	for range 1 + random.IntN(mostEdits) {
		if random.IntN(3) == 0 {
			r.Options = varyOptions(random, t.Theme, r.Options, other.Options)
		} else {
			r.Moves = varyMoves(random, t.Theme, r.Moves, other.Moves)
		}
	}
	if random.IntN(10) == 0 {
		r.Words = newDraws(random)
	}
	r.Moves = r.Moves[:min(len(r.Moves), mostGrowth*t.Length)]
	return r
}

// optionSets returns a theme's lists of options, of each of which a case has at most one.
func optionSets(t cluster.Theme) [][]string {
	sets := slices.Clone(t.Options)
	for _, tuning := range t.Tunings {
		sets = append(sets, tuning.Choices)
	}
	return slices.DeleteFunc(sets, func(choices []string) bool { return len(choices) == 0 })
}

// varyOptions drops an option, takes one from another case, or sets any.
func varyOptions(random *rand.Rand, t cluster.Theme, options, other []string) []string {
	sets := optionSets(t)
	var added string
	switch edit := random.IntN(4); {
	case edit == 0 && len(options) > 0:
		at := random.IntN(len(options))
		return slices.Delete(options, at, at+1)
	case edit == 1 && len(other) > 0:
		added = other[random.IntN(len(other))]
	case len(sets) > 0:
		choices := sets[random.IntN(len(sets))]
		added = choices[random.IntN(len(choices))]
	default:
		return options
	}
	for _, choices := range sets {
		if slices.Contains(choices, added) {
			options = slices.DeleteFunc(options, func(option string) bool { return slices.Contains(choices, option) })
		}
	}
	return append(options, added)
}

// varyMoves drops a move, draws its words again, puts in a run of another case's moves or of its own, or puts in a new move or a race.
func varyMoves(random *rand.Rand, t cluster.Theme, moves, other []Choice) []Choice {
	at := random.IntN(len(moves) + 1)
	runOf := func(moves []Choice) []Choice {
		from := random.IntN(len(moves) + 1)
		return slices.Clone(moves[from:][:random.IntN(len(moves)-from+1)])
	}
	switch edit := random.IntN(8); {
	case edit == 0 && at < len(moves):
		return slices.Delete(moves, at, at+1)
	case edit == 1 && at < len(moves):
		moves[at].Draws = newDraws(random)
		return moves
	case edit == 2:
		return slices.Insert(moves, at, runOf(other)...)
	case edit == 3:
		return slices.Insert(moves, at, runOf(moves)...)
	case edit == 4 && random.Float64() < t.Races || len(t.Moves) == 0:
		return slices.Insert(moves, at, Choice{Draws: newDraws(random)})
	}
	return slices.Insert(moves, at, Choice{nameOf(t.Moves[random.IntN(len(t.Moves))]), newDraws(random)})
}
