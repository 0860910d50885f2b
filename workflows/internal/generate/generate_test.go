package generate

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

var rules = grammar.Grammar{Verbs: script.NewVerbs([]cluster.Verb{
	{Name: "put", Operands: cluster.KeyValue}, {Name: "get", Operands: cluster.Key}, {Name: "flush"}, {Name: "catch-up"},
}, cluster.Layout{})}

func generator(t *testing.T, moves ...cluster.Move) (*Generator, error) {
	t.Helper()
	return New(&tree.Node{Kind: tree.Map}, cluster.Space{Themes: []cluster.Theme{{
		Weight: 1, Length: 12, Options: [][]string{{"cluster.odd=1"}}, ReadBack: []string{"get n {key}"},
		Pools: []cluster.Pool{{Name: "key", Words: []cluster.Word{{Text: "x"}, {Text: "y"}}}},
		Moves: append(moves,
			cluster.Move{Step: "put n {key}", Weight: 3},
			cluster.Move{Step: "catch-up n", Weight: 2, ReadBack: true},
			cluster.Move{Step: "flush n", Weight: 2, Share: 0.5}),
	}}}, rules, nil)
}

func TestCasesFollowTheDeclaration(t *testing.T) {
	g, err := generator(t, cluster.Move{Step: "pause n", Weight: 2, Unless: "paused", Gives: "paused", Undo: []string{"resume n"}})
	if err != nil {
		t.Fatal(err)
	}
	withFlush := 0
	for n := range int64(200) {
		text := strings.Join(g.Case(1, n, Steering{}).Text(), "\n")
		if again := strings.Join(g.Case(1, n, Steering{}).Text(), "\n"); again != text {
			t.Fatalf("case %d differs from call to call", n)
		}
		if strings.Count(text, "catch-up n") != strings.Count(text, "catch-up n\n- get n x\n- get n y") {
			t.Fatalf("a catch-up is not read back:\n%s", text)
		}
		for _, paused := range strings.Split(text, "pause n")[1:] {
			if strings.Count(paused, "resume n") != 1 {
				t.Fatalf("a pause is not undone once, before the next:\n%s", text)
			}
		}
		if strings.Contains(text, "flush") {
			withFlush++
		}
	}
	if withFlush < 50 || withFlush > 120 {
		t.Errorf("%d of 200 cases flush; want nearly half", withFlush)
	}
}

func TestABurstRepeatsAMoveWithWordsInOrder(t *testing.T) {
	g, err := New(&tree.Node{Kind: tree.Map}, cluster.Space{Themes: []cluster.Theme{{
		Weight: 1, Length: 1,
		Pools: []cluster.Pool{{Name: "key", Words: []cluster.Word{{Text: "a"}, {Text: "b"}, {Text: "c"}}}},
		Moves: []cluster.Move{{Step: "flush n {later-key} {key}", Weight: 1, Burst: 4}},
	}}}, rules, nil)
	if err != nil {
		t.Fatal(err)
	}
	pairs, longest := map[string]bool{}, 0
	for n := range int64(200) {
		steps := g.Case(1, n, Steering{}).Steps
		for _, s := range steps {
			pairs[s.Args[2]+s.Args[1]] = true
		}
		longest = max(longest, len(steps))
	}
	if got := slices.Sorted(maps.Keys(pairs)); !slices.Equal(got, []string{"ab", "ac", "bc"}) || longest != 4 {
		t.Errorf("the pairs are %v, and the longest burst is %d", got, longest)
	}
}

func TestMovesRunWhileAStepIsHeld(t *testing.T) {
	g, err := generator(t, cluster.Move{Step: "hold n sync f", Weight: 5, Overlap: &cluster.Overlap{
		Step: "flush n", Await: "await-hold n", Meanwhile: [][]string{nil, {"sleep 1ms"}}, End: []string{"release n"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	held := 0
	for n := range int64(50) {
		steps := g.Case(1, n, Steering{}).Steps
		for i, s := range steps {
			if s.Verb != "hold" {
				continue
			}
			held++
			both := steps[i+1].Block
			meanwhile := both[1].Block[1]
			lines := scenario.Draft{Steps: meanwhile.Block}.Lines()
			holdsAgain := slices.ContainsFunc(lines, func(s scenario.Step) bool { return s.Verb == "hold" })
			if both[0].Verb != "flush" || both[1].Block[0].Verb != "await-hold" || !meanwhile.Together || len(lines) < 4 || holdsAgain {
				t.Fatalf("case %d:\n%s", n, strings.Join(scenario.Draft{Steps: steps}.Text(), "\n"))
			}
		}
	}
	if held == 0 {
		t.Error("no case holds a call")
	}
}

func TestRejectsATemplateWithNoWords(t *testing.T) {
	if _, err := generator(t, cluster.Move{Step: "flush n {family}", Weight: 1}); err == nil || !strings.Contains(err.Error(), "{family}") {
		t.Errorf("error %v", err)
	}
}

func steps(text string) (all []scenario.Step) {
	for line := range strings.SplitSeq(text, ";") {
		s, _ := scenario.ParseStep(line)
		all = append(all, s)
	}
	return all
}

func TestTriggers(t *testing.T) {
	shrunk := scenario.Draft{Root: &tree.Node{Kind: tree.Map}, Steps: steps("put n k; catch-up n; put n k; flush n; catch-up n; get n k")}
	trigger := NewTrigger(rules, shrunk, "k")
	for before, want := range map[string]bool{
		"put n x; catch-up n; put n x":                                        true,
		"put n x; put n y; catch-up n; get n x; catch-up n; put n x; put n y": true,
		"put n x; catch-up n; put n y":                                        false,
		"put n x; catch-up n; put n x; catch-up n":                            false,
		"put n x; flush n; catch-up n; put n x":                               false,
	} {
		if got := trigger.steps.completedByStep(rules, steps(before), steps("flush n")[0]); got != want {
			t.Errorf("a flush after %s: %t; want %t", before, got, want)
		}
	}

	g, _ := generator(t)
	count := func(avoid ...Trigger) (pulled, odd int) {
		for n := range int64(1000) {
			d := g.Case(1, n, Steering{Avoid: avoid})
			odd += len(d.Settings())
			for i, s := range d.Steps {
				if trigger.steps.completedByStep(rules, slices.Clip(d.Steps[:i]), s) {
					pulled++
				}
			}
		}
		return pulled, odd
	}
	pulled, odd := count()
	steered, oddSteered := count(trigger, NewTrigger(rules, shrunk.With("1", "cluster", "odd"), "k"))
	if steered == 0 || steered > pulled/2 || oddSteered == 0 || oddSteered > odd/2 {
		t.Errorf("steering took the sequence from %d to %d, and the option from %d to %d; want few, but some", pulled, steered, odd, oddSteered)
	}
}

func TestATriggerSteersOnlyCasesThatHaveItsRole(t *testing.T) {
	g, _ := generator(t)
	trigger := NewTrigger(rules, scenario.NewDraft("any").With("1", "cluster", "odd"), "")
	odd := map[string]int{}
	for _, trigger.Role = range []string{"n", "secondary"} {
		for n := range int64(300) {
			odd[trigger.Role] += len(g.Case(1, n, Steering{Avoid: []Trigger{trigger}}).Settings())
		}
	}
	if 3*odd["n"] > odd["secondary"] {
		t.Errorf("cases with the option: %v", odd)
	}
}

func TestACaseCanBeDrawnForItsVerb(t *testing.T) {
	g, _ := generator(t, cluster.Move{Step: "kill n", Weight: 1, Share: 0.02}, cluster.Move{Step: "pause n", Weight: 1, Needs: "never"})
	if got := g.Verbs(); !slices.Equal(got, []string{"catch-up", "flush", "get", "kill", "pause", "put"}) {
		t.Errorf("the verbs are %v", got)
	}
	for verb, want := range map[string]bool{"kill": true, "pause": false} {
		if d, _, found := g.CaseWith(1, 1, verb); found != want || found && !slices.Contains(d.Text(), "- kill n") {
			t.Errorf("%s: %t", verb, found)
		}
	}
}
