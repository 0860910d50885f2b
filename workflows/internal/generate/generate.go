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
	uses  map[string]keyUse
}

// Steering is what a search asks of its next draft. The zero value asks for any one case.
type Steering struct {
	// Avoid has the triggers that most cases should keep away from.
	Avoid []Trigger
	// Shared is the chance that the draft has guests, where its theme allows them, and Room the most cases that it may then have.
	Shared float64
	Room   int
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
		g.themes = append(g.themes, theme{t, root, rolesOf(t), keyUses(t, rules)})
	}
	return g, nil
}

func templatesOf(t cluster.Theme) []string {
	templates := slices.Concat(t.Opening, t.ReadBack, t.Closing)
	for _, m := range t.Moves {
		templates = append(templates, templatesOfMove(m)...)
	}
	return templates
}

func templatesOfMove(m cluster.Move) []string {
	templates := slices.Concat([]string{m.Step}, m.Then, m.Undo)
	if o := m.Overlap; o != nil {
		return slices.Concat(templates, []string{o.Step, o.Await}, slices.Concat(o.Meanwhile...), o.End, o.After)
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
			if !hasPool(t.Pools, poolOf(name)) {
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

// Case returns case n of a seed. Only the steering makes it differ from call to call.
func (g *Generator) Case(seed, n int64, s Steering) scenario.Draft {
	d, _ := g.Draw(seed, n, s)
	return d
}

// Draw is Case, and also returns the case's recipe, which leaves out its guests.
func (g *Generator) Draw(seed, n int64, s Steering) (scenario.Draft, Recipe) {
	c, d := g.begin(seed, (n+g.streak-1)/g.streak, rand.NewPCG(uint64(seed), uint64(n)), s.Avoid)
	c.invite(rand.New(rand.NewPCG(^uint64(n), uint64(seed))), s)
	d.Steps = c.build()
	return d, c.recipe
}

// begin draws all but the steps of a case, whose theme and options are those of its streak.
func (g *Generator) begin(seed, streak int64, source *rand.PCG, avoid []Trigger) (*caseBuilder, scenario.Draft) {
	shared := rand.New(rand.NewPCG(^uint64(seed), uint64(streak)))
	t := weighted(shared, g.themes, func(t theme) int { return t.Weight })
	c := g.newBuilder(t, source, avoid)
	c.recipe.Theme = slices.IndexFunc(g.themes, func(other theme) bool { return other.root == t.root })
	d := c.drawOptions(scenario.Draft{Root: t.root}, shared, g.overrides)
	c.recipe.Words = drawsOf(c.source)
	c.pickWords()
	c.pickMoves()
	return c, d
}

func (g *Generator) newBuilder(t theme, source *rand.PCG, avoid []Trigger) *caseBuilder {
	random := rand.New(source)
	c := &caseBuilder{theme: t, grammar: g.grammar, source: source, random: random, facts: map[string]bool{"": true}}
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
		d, recipe := g.Draw(seed, n+draw*drawStride, Steering{})
		if d.Has(verb) {
			return d, recipe, true
		}
	}
	return scenario.Draft{}, Recipe{}, false
}
