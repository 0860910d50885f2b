package shrink

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

var rules = grammar.Grammar{
	Verbs: script.NewVerbs([]cluster.Verb{
		{Name: "put", Operands: cluster.KeyValue}, {Name: "get", Operands: cluster.Key},
		{Name: "flush"}, {Name: "compact"}, {Name: "catch-up"}, {Name: "reopen"},
	}, cluster.Layout{}),
	Rewrites: []cluster.Rewrite{{From: "compact", To: "flush"}},
	Pinned:   []string{"cluster.lease"},
}

func draftOf(t rapid.TB, lines ...string) scenario.Draft {
	d := scenario.Draft{Root: &tree.Node{Kind: tree.Map}}
	for _, line := range lines {
		s, err := scenario.ParseStep(line)
		if err != nil {
			t.Fatal(err)
		}
		d.Steps = append(d.Steps, s)
	}
	return d
}

func textOf(d scenario.Draft) (lines []string) {
	for _, s := range d.Lines() {
		lines = append(lines, s.String())
	}
	return lines
}

// model stands in for a system: fails says which drafts have a finding of the kind.
func model(t rapid.TB, kind, witness string, fails func(scenario.Draft) bool) (*Shrinker, func(scenario.Draft) cases.Failure) {
	h, err := history.Read(strings.NewReader(witness), "model")
	if err != nil {
		t.Fatal(err)
	}
	failing := func(d scenario.Draft) cases.Trial {
		return cases.Trial{Draft: d, History: h, Result: checker.Result{Findings: []checker.Finding{{Kind: kind, Node: "n", Ops: []int64{1}}}}}
	}
	try := func(_ context.Context, d scenario.Draft, _ time.Duration) (cases.Trial, error) {
		if fails(d) {
			return failing(d), nil
		}
		return cases.Trial{Draft: d, History: h}, nil
	}
	return &Shrinker{Grammar: rules, Try: try}, func(d scenario.Draft) cases.Failure { return failing(d).Failures()[0] }
}

const aRead = `{"id":1,"node":"n","op":"get","key":"k","value":null,"call":1,"return":2,"outcome":"ok"}`

// inOrder fails when the verbs come in that order. A compaction is a flush too.
func inOrder(verbs ...string) func(scenario.Draft) bool {
	return func(d scenario.Draft) bool {
		left := verbs
		for _, s := range d.Lines() {
			if len(left) > 0 && strings.Replace(s.Verb, "compact", "flush", 1) == left[0] {
				left = left[1:]
			}
		}
		return len(left) == 0
	}
}

func TestShrinksToExactlyWhatTheBugNeeds(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		line := rapid.SampledFrom([]string{"put n k", "get n k", "flush n", "compact n", "catch-up n", "reopen n", "sleep 8ms"})
		d := draftOf(t, rapid.SliceOfN(line, 1, 40).Draw(t, "steps")...)
		var needed []string
		for i, s := range d.Steps {
			if i == 0 || rapid.IntRange(0, 5).Draw(t, "needed") == 0 {
				needed = append(needed, strings.Replace(s.Verb, "compact", "flush", 1))
			}
		}
		if len(d.Steps) > 2 && rapid.Bool().Draw(t, "race") {
			d.Steps = append([]scenario.Step{{Together: true, Block: d.Steps[:2]}}, d.Steps[2:]...)
		}
		d = d.With("1", "cluster", "options", "idle").With("2s", "cluster", "lease")
		s, failure := model(t, "stale-read", aRead, inOrder(needed...))
		got, how := s.Shrink(context.Background(), failure(d))
		var verbs []string
		for _, step := range got.Draft.Steps {
			verbs = append(verbs, step.Verb)
		}
		if settings := got.Draft.Settings(); how != Minimal || !slices.Equal(verbs, needed) || len(settings) != 1 || settings[0].Name() != "lease" {
			t.Fatalf("ending %d with %v and %v; want %v", how, verbs, settings, needed)
		}
	})
}

func TestRetriesACaseThatFailsSometimes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s, failure := model(t, "stale-read", aRead, func(d scenario.Draft) bool { return inOrder("flush", "get")(d) && random.IntN(3) == 0 })
	got, _ := s.Shrink(t.Context(), failure(draftOf(t, "put n k", "reopen n", "flush n", "put n k", "catch-up n", "get n k", "reopen n")))
	if want := []string{"flush n", "get n k"}; !slices.Equal(textOf(got.Draft), want) {
		t.Errorf("got %q; want %q", textOf(got.Draft), want)
	}
}

func TestSlowsTheWritersAndNotTheReaders(t *testing.T) {
	s, failure := model(t, "stale-read", aRead, inOrder("start"))
	got, _ := s.Shrink(t.Context(), failure(draftOf(t, "start register keys=8 write-rate=40/s read-rate=100/s")))
	if want := []string{"start register keys=1 write-rate=1/s read-rate=100/s"}; !slices.Equal(textOf(got.Draft), want) {
		t.Errorf("got %q, want %q", textOf(got.Draft), want)
	}
}

// Each flush makes one call before the one that matters, so none can go unless nth= falls with it.
func TestKeepsAFaultOnItsCall(t *testing.T) {
	s, failure := model(t, "stale-read", aRead, func(d scenario.Draft) bool {
		text := strings.Join(textOf(d), ";")
		nth := strings.Count(text, "flush") + 1
		return strings.HasSuffix(strings.Replace(text, " nth=1", "", 1), strings.Replace(fmt.Sprintf("fail n read *.sst nth=%d;get n k", nth), " nth=1", "", 1))
	})
	got, _ := s.Shrink(t.Context(), failure(draftOf(t, "flush n", "flush n", "flush n", "fail n read *.sst nth=4", "get n k")))
	if want := []string{"fail n read *.sst", "get n k"}; !slices.Equal(textOf(got.Draft), want) {
		t.Errorf("got %q; want %q", textOf(got.Draft), want)
	}
}

func TestSaysHowItEnded(t *testing.T) {
	d := draftOf(t, "put n k", "reopen n", "flush n", "put n k", "catch-up n", "get n k")
	s, failure := model(t, "stale-read", aRead, func(scenario.Draft) bool { return false })
	if got, how := s.Shrink(t.Context(), failure(d)); how != NeverAgain || len(got.Draft.Steps) != len(d.Steps) {
		t.Errorf("a case that never fails again: ending %d with %q", how, textOf(got.Draft))
	}
	s, failure = model(t, "stale-read", aRead, inOrder("put", "get"))
	s.MaxRuns = 6
	if got, how := s.Shrink(t.Context(), failure(d)); how != Unfinished || !inOrder("put", "get")(got.Draft) {
		t.Errorf("with few runs: ending %d with %q", how, textOf(got.Draft))
	}
}

// On these models every case fails, as it would on a correct system once the
// step that makes the finding wrong has gone.
func TestKeepsWhatMakesAFindingWrong(t *testing.T) {
	always := func(scenario.Draft) bool { return true }
	s, failure := model(t, "wrong-outcome", `{"id":1,"node":"n","op":"catch-up","call":1,"return":2,"outcome":"ok","expect":"fail"}`, always)
	got, _ := s.Shrink(t.Context(), failure(draftOf(t, "get n k", "hide n CURRENT", "catch-up n expect=fail")))
	if want := []string{"hide n CURRENT", "catch-up n expect=fail"}; !slices.Equal(textOf(got.Draft), want) {
		t.Errorf("got %q; want %q", textOf(got.Draft), want)
	}
	s, failure = model(t, "unavailable", aRead, inOrder("pause", "get"))
	got, _ = s.Shrink(t.Context(), failure(draftOf(t, "put n k", "pause n", "resume n", "get n k")))
	if want := []string{"pause n", "resume n", "get n k"}; !slices.Equal(textOf(got.Draft), want) {
		t.Errorf("got %q; want %q", textOf(got.Draft), want)
	}
}

func TestReducesOnlyToAShapeThatStillFails(t *testing.T) {
	s, failure := model(t, "stale-read", aRead, inOrder("flush", "get"))
	f := failure(draftOf(t, "reopen n", "compact n", "get n k").With("1", "cluster", "idle"))
	for shape, want := range map[string]bool{"flush n": true, "reopen n": false, "kill n": false} {
		if got := s.Reduces(t.Context(), f, grammar.Shape{shape}); got != want {
			t.Errorf("to %s: %t; want %t", shape, got, want)
		}
	}
}

func TestRearrangesOnlyWhereTheShapeIsEnough(t *testing.T) {
	s, failure := model(t, "stale-read", aRead, inOrder("catch-up", "put", "flush"))
	for steps, want := range map[string]bool{
		"put n k; reopen n; catch-up n; flush n": true,
		"flush n; reopen n; put n k; catch-up n": false,
		"put n k; reopen n; catch-up n":          false,
	} {
		if got := s.Rearrange(t.Context(), failure(draftOf(t, strings.Split(steps, "; ")...)), grammar.Shape{"flush n"}); got != want {
			t.Errorf("%s: %t; want %t", steps, got, want)
		}
	}
}

func TestAsksForWhatLargeValuesSetOff(t *testing.T) {
	s, failure := model(t, "stale-read", aRead, func(d scenario.Draft) bool {
		return inOrder("put", "flush", "get")(d) || inOrder("put", "get")(d) && len(d.Steps[0].Params) > 0
	})
	s.Grammar.Unasked = draftOf(t, "flush n").Steps
	got, _ := s.Shrink(t.Context(), failure(draftOf(t, "put n k value-size=70KB", "get n k")))
	if want := []string{"put n k", "flush n", "get n k"}; !slices.Equal(textOf(got.Draft), want) {
		t.Errorf("got %q; want %q", textOf(got.Draft), want)
	}
}

// The fault only makes the first catch-up do nothing, so neither can go without the other.
func TestDropsAFaultWithTheStepThatItSpoils(t *testing.T) {
	s, failure := model(t, "stale-read", aRead, func(d scenario.Draft) bool {
		text := strings.Replace(strings.Join(textOf(d), "; "), "fail n read x; catch-up n; ", "", 1)
		return text == "put n k; flush n; catch-up n; get n k"
	})
	got, how := s.Shrink(t.Context(), failure(draftOf(t, "put n k", "fail n read x", "catch-up n", "flush n", "catch-up n", "get n k")))
	if how != Minimal || len(got.Draft.Steps) != 4 {
		t.Errorf("ending %d with %q", how, textOf(got.Draft))
	}
}

func TestAFailureOfASharedRunIsCutToTheCasesThatItNeeds(t *testing.T) {
	d := draftOf(t, "put n a", "put n b", "put n c", "flush n", "get n a", "get n b", "get n c")
	for i, number := range []int{1, 2, 3, 0, 1, 2, 3} {
		d.Steps[i].Case = number
	}
	for needed, want := range map[string][]int{"put n b": {2}, "put n a": {1, 2}, "put n c": {1, 2, 3}} {
		s, failure := model(t, "stale-read", `{"id":1,"node":"n","op":"get","key":"b","value":null,"call":65,"return":66,"outcome":"ok"}`,
			func(d scenario.Draft) bool { return slices.Contains(textOf(d), needed) })
		f := failure(d)
		f.Began = []int64{10, 20, 30, 40, 50, 60, 70}
		if got := s.Isolate(t.Context(), f).Draft; !slices.Equal(got.Cases(), want) || !got.Has("flush") {
			t.Errorf("a failure that needs %q is left with %q", needed, textOf(got))
		}
	}
}

func TestAFlakyFailureDoesNotSeemToNeedWhatItOnlyHas(t *testing.T) {
	whole, lacking := draftOf(t, "reopen n", "flush n", "get n k"), []scenario.Draft{draftOf(t, "flush n", "get n k")}
	runs := 0
	for name, c := range map[string]struct {
		fails func(scenario.Draft) bool
		want  bool
	}{
		"needs the reopen": {inOrder("reopen"), true},
		"needs the flush":  {inOrder("flush"), false},
		"comes by turns":   {func(scenario.Draft) bool { runs++; return runs%2 == 0 }, false},
	} {
		s, failure := model(t, "stale-read", aRead+"\n"+`{"id":2,"op":"end","call":3,"return":3,"outcome":"ok"}`, c.fails)
		if got := s.FailsOnlyWhole(t.Context(), failure(whole), lacking); got != c.want {
			t.Errorf("a failure that %s: %t", name, got)
		}
	}
}
