package generate

import (
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

func generatorWithRules(t *testing.T) *Generator {
	t.Helper()
	g, err := New(&tree.Node{Kind: tree.Map}, cluster.Space{Themes: []cluster.Theme{{
		Weight: 1, Length: 12, Races: 0.5, Options: [][]string{{"cluster.odd=1", "cluster.odd=3"}},
		Tunings: []cluster.Tuning{{Choices: []string{"cluster.even=2"}, Share: 0.5, Unless: []string{"cluster.odd"}}},
		Pools:   []cluster.Pool{{Name: "key", Words: []cluster.Word{{Text: "x"}, {Text: "y"}, {Text: "z"}}, Least: 1, Most: 3}},
		Moves: []cluster.Move{
			{Step: "put n {key}", Weight: 3, Burst: 3},
			{Step: "flush n", Weight: 2, Share: 0.5, Needs: "cluster.odd"},
			{Step: "pause n", Weight: 2, Unless: "paused", Gives: "paused", Undo: []string{"resume n"}},
		},
	}}}, rules, nil)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestARecipeGivesItsCaseAgain(t *testing.T) {
	g, random := generatorWithRules(t), testenv.Random(t)
	for n := range int64(200) {
		d, recipe := g.Draw(1, n, Steering{})
		if again := g.Follow(recipe, random, Steering{}); again.Tree().YAML() != d.Tree().YAML() {
			t.Fatalf("case %d is\n%s\nand its recipe gives\n%s", n, d.Tree().YAML(), again.Tree().YAML())
		}
	}
}

func TestVariationsKeepToTheSpacesRules(t *testing.T) {
	g, random := generatorWithRules(t), testenv.Random(t)
	_, first := g.Draw(1, 1, Steering{})
	// The last two could come from another release's corpus.
	recipes := []Recipe{first, {Theme: -7}, {Theme: 9, Options: []string{"cluster.gone=1"}, Moves: []Choice{{Move: "gone n"}, {}}}}
	distinct := map[string]bool{}
	for range 1000 {
		recipe := g.Vary(random, recipes[random.IntN(len(recipes))], recipes[random.IntN(len(recipes))])
		text := g.Follow(recipe, random, Steering{}).Tree().YAML()
		recipes, distinct[text] = append(recipes, recipe), true
		has := func(word string) bool { return strings.Contains(text, word) }
		unpaired := slices.ContainsFunc(strings.Split(text, "pause n")[1:], func(paused string) bool { return strings.Count(paused, "resume n") != 1 })
		if unpaired || has("gone") || has("odd") && has("even") || has("flush") && !has("odd") || len(recipe.Moves) > 24 {
			t.Fatalf("a variation breaks a rule:\n%s", text)
		}
	}
	if len(distinct) < 400 {
		t.Errorf("1,000 variations gave only %d cases", len(distinct))
	}
}
