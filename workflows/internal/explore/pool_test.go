package explore

import "testing"

func TestSpareWorkersHaveTurnsOnlyWhileCoresAreIdle(t *testing.T) {
	var p pool
	p.size.Store(2)
	for _, step := range []struct {
		busy    float64
		workers int
	}{{1, 2}, {0.5, 3}, {0.7, 4}, {0.85, 4}, {1, 3}, {1, 2}, {1, 2}} {
		if p.adjust(step.busy); !p.needs(step.workers-1) || p.needs(step.workers) {
			t.Fatalf("at %v busy, there are %d spare workers; want %d", step.busy, p.spare.Load(), step.workers-2)
		}
	}
	for range 2 * maxDefaultJobs {
		p.adjust(0)
	}
	if p.needs(maxDefaultJobs) {
		t.Errorf("an idle machine has %d spare workers", p.spare.Load())
	}
	if p.ending.Store(true); !p.needs(maxDefaultJobs) {
		t.Error("a spare worker gets no turn in which to end")
	}
}
