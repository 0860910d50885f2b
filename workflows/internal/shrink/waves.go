package shrink

import (
	"context"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	// waveSize is the most smaller cases that run at once.
	waveSize = 48
	// A case that fails in none of this many waves does not come again.
	calibrationWaves = 3
)

// Waves lets a Shrinker try at once the smaller cases that have the same faults and sleeps.
type Waves struct {
	// Key is cases.Runner.WaveKey.
	Key func(context.Context, scenario.Draft) string
	// NewTry returns a Try that may be called beside the others.
	NewTry func() cases.Try
}

// candidates are smaller cases that can run in one wave.
type candidates struct {
	key    string
	drafts []scenario.Draft
}

// shrinkInWaves takes the best of each wave, until no wave has a case that fails. It reports whether the first case came again.
func (r *search) shrinkInWaves(passes []func()) (cameAgain bool) {
	for wave := 0; wave < calibrationWaves && !cameAgain; wave++ {
		cameAgain = r.acceptSmallest(append(r.collect(passes)[0].drafts, r.best.Draft))
	}
	// A schedule that has lost a fault which the bug needs is not tried again with each further change.
	needed := map[string]bool{}
	for gained := cameAgain; gained; {
		all := r.collect(passes)
		gained = r.acceptSmallest(all[0].drafts)
		for _, other := range all[1:] {
			if !gained && !needed[other.key] {
				gained = r.acceptSmallest(other.drafts)
				needed[other.key] = !gained && other.key != ""
			}
		}
	}
	return cameAgain
}

// collect has the passes offer their cases, and runs none. The first candidates, which may be none, have the best case's schedule.
func (r *search) collect(passes []func()) []candidates {
	all, seen := []candidates{{key: r.Waves.Key(r.ctx, r.best.Draft)}}, map[string]bool{}
	r.offer = func(d scenario.Draft, text string) {
		if seen[text] || r.rejected[text] > 0 {
			return
		}
		seen[text] = true
		key := r.Waves.Key(r.ctx, d)
		at := slices.IndexFunc(all, func(c candidates) bool { return c.key == key && key != "" })
		if at < 0 {
			all = append(all, candidates{key, []scenario.Draft{d}})
		} else if len(all[at].drafts) < waveSize {
			all[at].drafts = append(all[at].drafts, d)
		}
	}
	defer func() { r.offer = nil }()
	for _, pass := range passes {
		pass()
	}
	return all
}

// acceptSmallest runs some cases at once, and makes the best the shortest that has the symptom.
func (r *search) acceptSmallest(drafts []scenario.Draft) bool {
	failures := make([]*cases.Failure, len(drafts))
	var running sync.WaitGroup
	for i, d := range drafts {
		guest := Shrinker{Try: r.Waves.NewTry()}
		running.Go(func() {
			if f, fails := guest.run(r.ctx, d, r.best); fails {
				failures[i] = &f
			}
		})
	}
	running.Wait()
	var best *cases.Failure
	for i, f := range failures {
		if f == nil {
			r.rejected[drafts[i].Tree().YAML()]++
		} else if best == nil || len(f.Draft.Lines()) < len(best.Draft.Lines()) {
			best = f
		}
	}
	if best != nil {
		r.gain(*best, best.Draft.Tree().YAML())
	}
	return best != nil
}
