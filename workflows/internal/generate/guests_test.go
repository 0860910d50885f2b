package generate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

func generatorWithGuests(t *testing.T) *Generator {
	t.Helper()
	keys := func(number int) []cluster.Pool {
		return []cluster.Pool{{Name: "key", Words: []cluster.Word{{Text: fmt.Sprint("x", number)}, {Text: fmt.Sprint("y", number)}}}}
	}
	g, err := New(&tree.Node{Kind: tree.Map}, cluster.Space{Themes: []cluster.Theme{{
		Weight: 1, Length: 12, ReadBack: []string{"get n {key}"}, Pools: keys(1), Guests: [][]cluster.Pool{keys(2), keys(3), keys(4)},
		Moves: []cluster.Move{{Step: "put n {key}", Weight: 3}, {Step: "catch-up n", Weight: 2, ReadBack: true}, {Step: "flush n", Weight: 2, Share: 0.5}},
	}}}, rules, nil)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func verbsOf(d scenario.Draft) (verbs []string) {
	for _, line := range d.Lines() {
		verbs = append(verbs, line.Verb)
	}
	return verbs
}

func TestEachCaseOfASharedRunIsAsLongAsOneAloneAndHasItsOwnKeys(t *testing.T) {
	g, shared := generatorWithGuests(t), 0
	for n := range int64(300) {
		room := 1 + int(n%5)
		d, alone := g.Case(1, n, Steering{Shared: 0.6, Room: room}), g.Case(1, n, Steering{})
		if count := d.CountCases(); count > int64(min(room, g.MostCases())) || alone.CountCases() != 1 {
			t.Fatalf("draft %d has %d cases, with room for %d", n, count, room)
		}
		if !slices.Equal(d.OnlyCases(1).Text(), alone.Text()) {
			t.Fatalf("guests changed their host:\n%s", strings.Join(d.Text(), "\n"))
		}
		for _, number := range d.Cases() {
			own := d.OnlyCases(number)
			foreign := func(line scenario.Step) bool {
				return slices.ContainsFunc(rules.Keys(line), func(key string) bool { return key[1:] != fmt.Sprint(number) })
			}
			if !slices.Equal(verbsOf(own), verbsOf(alone)) || slices.ContainsFunc(own.Lines(), foreign) {
				t.Fatalf("case %d of draft %d:\n%s", number, n, strings.Join(own.Text(), "\n"))
			}
		}
		shared += int(min(1, d.CountCases()-1))
	}
	if shared < 100 || shared > 180 {
		t.Errorf("%d of the 240 drafts with room have guests; want some with, and some without", shared)
	}
}
