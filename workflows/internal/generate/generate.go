// Package generate draws cases from what a system declares. Each case has its
// own few moves, words and options, since a bug that needs one verb to be absent
// hides from a test that always mixes them all.
package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	// longestHold is the most moves between a fault and its undoing.
	longestHold = 4
	// raceShare is the share of moves that race, in a case that has races.
	raceShare = 0.15
	// steeredShare of the cases avoid the triggers. The rest can reach a bug
	// that lies behind a known one.
	steeredShare       = 0.8
	costlySteeredShare = 0.95
	// A case with some verb is looked for among maxDraws, whose numbers are so far apart that no search reaches the second.
	maxDraws   = 5000
	drawStride = 1 << 40
)

// Generator draws cases. It is safe for concurrent use.
type Generator struct {
	grammar grammar.Grammar
	themes  []theme
	streak  int64
	// overrides are the user's settings, which no option may change.
	overrides []string
}

type theme struct {
	cluster.Theme
	root *tree.Node
	// roles has those of the nodes that its steps can name, among other words.
	roles map[string]bool
}

// New readies a space. Each case starts as base, and gets the overrides after
// its theme's settings.
func New(base *tree.Node, space cluster.Space, rules grammar.Grammar, overrides []string) (*Generator, error) {
	g := &Generator{grammar: rules, streak: max(1, space.Streak), overrides: overrides}
	for _, t := range space.Themes {
		root := base.Clone()
		for _, setting := range slices.Concat(t.Settings, overrides) {
			if err := root.Set(setting); err != nil {
				return nil, err
			}
		}
		if err := check(t, rules); err != nil {
			return nil, err
		}
		g.themes = append(g.themes, theme{t, root, rolesOf(t)})
	}
	return g, nil
}

func templatesOf(t cluster.Theme) []string {
	templates := slices.Concat(t.Opening, t.ReadBack, t.Closing)
	for _, m := range t.Moves {
		templates = slices.Concat(templates, []string{m.Step}, m.Then, m.Undo)
	}
	return templates
}

func rolesOf(t cluster.Theme) map[string]bool {
	roles := map[string]bool{}
	for word := range strings.FieldsSeq(strings.Join(templatesOf(t), " ")) {
		roles[grammar.Role(word)] = true
	}
	for _, p := range t.Pools {
		for _, word := range p.Words {
			roles[grammar.Role(word.Text)] = true
		}
	}
	return roles
}

func check(t cluster.Theme, rules grammar.Grammar) error {
	for _, template := range templatesOf(t) {
		for _, name := range names(template) {
			if !slices.ContainsFunc(t.Pools, func(p cluster.Pool) bool { return p.Name == poolOf(name) }) {
				return fmt.Errorf("the system declares %q, but no words for {%s}", template, name)
			}
		}
		s, err := scenario.ParseStep(template)
		if err == nil && !strings.Contains(s.Verb, "{") {
			_, _, err = rules.Verbs.Resolve(s)
		}
		if err != nil {
			return fmt.Errorf("the system declares %q: %w", template, err)
		}
	}
	return nil
}

// Case returns case n of a seed. Only the triggers make it differ from call to call.
func (g *Generator) Case(seed, n int64, avoid []Trigger) scenario.Draft {
	d, _ := g.Draw(seed, n, avoid)
	return d
}

// Draw is Case, and also returns the case's recipe.
func (g *Generator) Draw(seed, n int64, avoid []Trigger) (scenario.Draft, Recipe) {
	shared := rand.New(rand.NewPCG(^uint64(seed), uint64((n+g.streak-1)/g.streak)))
	t := weighted(shared, g.themes, func(t theme) int { return t.Weight })
	c := g.newBuilder(t, rand.NewPCG(uint64(seed), uint64(n)), avoid)
	c.recipe.Theme = slices.IndexFunc(g.themes, func(other theme) bool { return other.root == t.root })
	d := c.drawOptions(scenario.Draft{Root: t.root}, shared, g.overrides)
	c.recipe.Words = drawsOf(c.source)
	c.pickWords()
	c.pickMoves()
	d.Steps = c.build()
	return d, c.recipe
}

func (g *Generator) newBuilder(t theme, source *rand.PCG, avoid []Trigger) *caseBuilder {
	random := rand.New(source)
	c := &caseBuilder{theme: t.Theme, grammar: g.grammar, source: source, random: random, facts: map[string]bool{"": true}}
	for _, fact := range t.Facts {
		c.facts[fact] = true
	}
	share := random.Float64()
	for _, trigger := range avoid {
		steered := share < steeredShare || trigger.Costly && share < costlySteeredShare
		if steered && (trigger.Role == "" || t.roles[trigger.Role]) {
			c.avoid = append(c.avoid, trigger)
		}
	}
	return c
}

// Verbs lists those of the operations and faults that the space declares.
func (g *Generator) Verbs() (verbs []string) {
	for _, t := range g.themes {
		for _, template := range templatesOf(t.Theme) {
			if s, err := scenario.ParseStep(template); err == nil && g.grammar.Node(s) != "" && !strings.Contains(s.Verb, "{") {
				verbs = append(verbs, s.Verb)
			}
		}
	}
	slices.Sort(verbs)
	return slices.Compact(verbs)
}

// CaseWith returns a case that has a verb, to stand for case n. It returns false if the
// verb cannot be drawn, as when it needs an option that the user has ruled out.
func (g *Generator) CaseWith(seed, n int64, verb string) (scenario.Draft, Recipe, bool) {
	for draw := range int64(maxDraws) {
		d, recipe := g.Draw(seed, n+draw*drawStride, nil)
		if slices.ContainsFunc(d.Lines(), func(line scenario.Step) bool { return line.Verb == verb }) {
			return d, recipe, true
		}
	}
	return scenario.Draft{}, Recipe{}, false
}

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
	theme   cluster.Theme
	grammar grammar.Grammar
	source  *rand.PCG
	random  *rand.Rand
	avoid   []Trigger

	pools map[string][]cluster.Word
	moves []cluster.Move
	facts map[string]bool

	steps []scenario.Step
	undos []undo
	// recipe has the choices that were made so far.
	recipe Recipe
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
		words := slices.Clone(p.Words)
		if p.Most > 0 {
			for n := p.Least + c.random.IntN(p.Most-p.Least+1); len(words) > n; {
				i := c.random.IntN(len(words))
				words = slices.Delete(words, i, i+1)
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
			c.moves = append(c.moves, m)
		}
	}
}

func (c *caseBuilder) build() []scenario.Step {
	c.steps = c.expand(c.theme.Opening, nil)
	races := c.random.Float64() < c.theme.Races
	for range (c.theme.Length+2)/3 + c.random.IntN(c.theme.Length*2/3+1) {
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

func (c *caseBuilder) finish() []scenario.Step {
	c.undoDue(longestHold + 1)
	return append(c.steps, c.expand(c.theme.Closing, nil)...)
}

// draw picks a move that fits, and its words. It gives up after a few tries.
func (c *caseBuilder) draw(fits func(cluster.Move) bool) (m cluster.Move, steps []scenario.Step, b binding) {
	open := slices.DeleteFunc(slices.Clone(c.moves), func(m cluster.Move) bool {
		return !c.facts[m.Needs] || m.Unless != "" && c.facts[m.Unless] || !fits(m)
	})
	for try := 0; try < 8 && len(open) > 0; try++ {
		m = weighted(c.random, open, func(m cluster.Move) int { return m.Weight })
		templates := append([]string{m.Step}, m.Then...)
		if b = c.bind(append(slices.Clip(templates), m.Undo...)); b == nil {
			continue
		}
		steps = b.steps(templates)
		if slices.ContainsFunc(c.avoid, func(t Trigger) bool { return t.steps.completedByStep(c.grammar, c.steps, steps[0]) }) {
			continue
		}
		if m.ReadBack {
			steps = append(steps, c.expand(c.theme.ReadBack, b)...)
		}
		return m, steps, b
	}
	return cluster.Move{}, nil, nil
}

// move takes one that fits, and returns it. That is the zero Move if none does.
func (c *caseBuilder) move(fits func(cluster.Move) bool) cluster.Move {
	m, steps, b := c.draw(fits)
	c.steps = append(c.steps, steps...)
	if m.Burst > 0 {
		for range c.random.IntN(m.Burst) {
			_, steps, _ := c.draw(func(again cluster.Move) bool { return again.Step == m.Step && again.Burst == m.Burst })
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
		var branch []scenario.Step
		for range 1 + c.random.IntN(3) {
			_, steps, _ := c.draw(func(m cluster.Move) bool { return !m.Alone && m.Undo == nil && m.Unless == "" && m.Takes == "" })
			branch = append(branch, steps...)
		}
		if branch != nil {
			block.Block = append(block.Block, scenario.Step{Block: branch})
		}
	}
	if reads := c.expand(c.theme.ReadBack, nil); reads != nil {
		block.Block = append(block.Block, scenario.Step{Block: reads})
	}
	if len(block.Block) > 1 {
		c.steps = append(c.steps, block)
	}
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
