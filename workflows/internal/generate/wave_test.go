package generate

import (
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

func TestTheCasesOfAWaveDifferOnlyInTheirOwnSteps(t *testing.T) {
	g, err := generator(t,
		cluster.Move{Step: "pause n", Weight: 4, Unless: "paused", Gives: "paused", Undo: []string{"resume n"}},
		cluster.Move{Step: "get n {key}", Weight: 2, Then: []string{"sleep 1s"}})
	if err != nil {
		t.Fatal(err)
	}
	schedules := map[string]bool{}
	for number := range int64(50) {
		wave, shared, whole := g.Wave(1, number+1, 0, nil), map[string]bool{}, map[string]bool{}
		for n := range int64(20) {
			d := wave.Case(n)
			lines := slices.DeleteFunc(d.Lines(), func(line scenario.Step) bool { return !rules.Shared(line) })
			schedule := strings.Join(scenario.Draft{Root: d.Root, Steps: lines}.Text(), "\n")
			shared[schedule], schedules[schedule], whole[strings.Join(d.Text(), "\n")] = true, true, true
		}
		if len(shared) != 1 || len(whole) < 15 {
			t.Errorf("wave %d has %d schedules, and %d different cases of 20", number+1, len(shared), len(whole))
		}
	}
	if len(schedules) < 15 {
		t.Errorf("50 waves have only %d schedules", len(schedules))
	}
}
