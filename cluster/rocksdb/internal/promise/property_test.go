package promise

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// check has the real checker judge a simulation by RocksDB's own promise.
func check(t *testing.T, s *simulation) (findings []checker.Finding, text string) {
	var lines strings.Builder
	out := json.NewEncoder(&lines)
	_ = out.Encode(history.Header{Format: history.AuditedFormat})
	for _, op := range s.ops {
		_ = out.Encode(op)
	}
	h, err := history.Read(strings.NewReader(lines.String()), "simulation")
	if err != nil {
		t.Fatalf("%v\n%s", err, &lines)
	}
	checks, _ := checker.ParseChecks([]string{"staleness=catch-up"})
	return checker.Check(t.Context(), h, checker.Options{Checks: checks}).Findings, lines.String()
}

// eachSimulation begins with short ones, so that a failure is easy to read.
func eachSimulation(t *testing.T, count, inFlight int, visit func(*simulation)) {
	seed := testenv.Seed(t)
	for i := range count {
		visit(simulate(rand.New(rand.NewPCG(seed, uint64(i))), 5+min(i/10, 45), 1+i%inFlight))
	}
}

func TestAStoreThatKeepsItsPromisesHolds(t *testing.T) {
	eachSimulation(t, testenv.ByNight(1000, 30_000), 4, func(s *simulation) {
		if findings, text := check(t, s); len(findings) > 0 {
			t.Fatalf("%s, in operation %d, under %s\n%s", findings[0].Message, findings[0].Op, s.options(), text)
		}
	})
}

// Operations do not overlap here, since only then do the rules say exactly which writes a read owes.
func TestAStoreThatLosesAPromisedWriteIsCaught(t *testing.T) {
	caught := map[string]int{}
	eachSimulation(t, testenv.ByNight(1000, 10_000), 1, func(s *simulation) {
		for _, wrong := range s.wrongAnswers {
			if mayBeALateWrite(s, wrong) {
				continue
			}
			right := wrong.get.Value
			wrong.get.Value = wrong.value
			if findings, text := check(t, s); len(findings) == 0 {
				t.Fatalf("operation %d lacks a promised write, and passes, under %s\n%s", wrong.get.ID, s.options(), text)
			}
			wrong.get.Value = right
			caught[wrong.get.Node]++
		}
	})
	for _, n := range simulatedNodes {
		if caught[n.Name] < 5 {
			t.Errorf("too few losses were tried: %v", caught)
		}
	}
}

// mayBeALateWrite reports whether a wrong answer is also that of a later write, or of an excused one. A history has
// an excused write as unknown, so that it may take effect at any later time.
func mayBeALateWrite(s *simulation, wrong wrongAnswer) bool {
	return slices.ContainsFunc(s.records, func(r *record) bool {
		return (r.excused || r.id > wrong.lost) && slices.ContainsFunc(r.changes, func(c Change) bool {
			return touches(c, wrong.get.Key) && (wrong.value == nil && c.Delete || wrong.value != nil && *wrong.value == c.Value)
		})
	})
}

func (s *simulation) options() string {
	return fmt.Sprintf("ManualWAL %t, KeepsOldWALs %t, SkipsDamagedRecords %t", s.ManualWAL, s.KeepsOldWALs, s.SkipsDamagedRecords)
}
