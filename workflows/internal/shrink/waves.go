package shrink

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	// waveSize is the most smaller cases that run at once.
	waveSize = 48
	// A case is run again as so many copies, since a race may hit only one of them. It is then run alone, since they may hide a bug from each other.
	copies = 12
	// Smaller cases get up to mostRepeats waves, for as long as those take no longer than repeatFor or one run of the larger case.
	mostRepeats = 8
	repeatFor   = 5 * time.Second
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
	if cameAgain = r.acceptWithoutTail(); !cameAgain {
		drafts := append(slices.Repeat([]scenario.Draft{r.best.Draft}, copies), r.collect(passes)[0].drafts...)
		cameAgain = r.acceptSmallest(drafts[:min(len(drafts), waveSize)]) || r.acceptSmallest(drafts[:1])
	}
	// A schedule that has lost a fault which the bug needs is not tried again with each further change.
	needed := map[string]bool{}
	for gained := cameAgain; gained; {
		r.acceptWithoutTail() // a smaller case may have failed sooner
		all := r.collect(passes)
		gained = r.acceptAny(all[0].drafts)
		for _, other := range all[1:] {
			if !gained && !needed[other.key] {
				gained = r.acceptAny(other.drafts)
				needed[other.key] = !gained && other.key != ""
			}
		}
	}
	return cameAgain
}

// acceptWithoutTail comes first, since it makes every later wave shorter.
func (r *search) acceptWithoutTail() bool {
	if r.best.Symptom.ExpectsTrouble() {
		return false
	}
	tail := r.collect([]func(){r.dropTail})
	return r.acceptSmallest(tail[len(tail)-1].drafts)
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
		} else {
			all[at].drafts = append(all[at].drafts, d)
		}
	}
	defer func() { r.offer = nil }()
	for _, pass := range passes {
		pass()
	}
	return all
}

// acceptAny is acceptSmallest for a wave's worth of cases at a time, until one has the symptom.
func (r *search) acceptAny(drafts []scenario.Draft) bool {
	return slices.ContainsFunc(slices.Collect(slices.Chunk(drafts, waveSize)), r.acceptSmallest)
}

// acceptSmallest runs some cases at once, and makes the best the shortest that has the symptom.
func (r *search) acceptSmallest(drafts []scenario.Draft) bool {
	best, found := r.shortestToFail(r.ctx, drafts, slices.Repeat([]cases.Failure{r.best}, len(drafts)), max(repeatFor, r.best.Took))
	if found {
		r.gain(best, best.Draft.Tree().YAML())
		return true
	}
	for _, d := range drafts {
		r.rejected[d.Tree().YAML()]++
	}
	return false
}

// shortestToFail runs drafts at once, and returns the shortest that fails as the failure in its place does. Most bugs of a
// cluster are races, and a case that has lost its faults takes little time, so drafts run as often as fits within a time.
func (s *Shrinker) shortestToFail(ctx context.Context, drafts []scenario.Draft, likes []cases.Failure, within time.Duration) (best cases.Failure, found bool) {
	var mu sync.Mutex
	for wave, began := 1, time.Now(); len(drafts) > 0 && ctx.Err() == nil; wave++ {
		var running sync.WaitGroup
		for i, d := range drafts {
			fork := Shrinker{Try: s.Waves.NewTry()}
			running.Go(func() {
				f, fails := fork.run(ctx, d, likes[i])
				mu.Lock()
				defer mu.Unlock()
				if fails && (!found || len(f.Draft.Lines()) < len(best.Draft.Lines())) {
					best, found = f, true
				}
			})
		}
		running.Wait()
		spent := time.Since(began)
		if found || wave == mostRepeats || spent+spent/time.Duration(wave) > within {
			break
		}
	}
	return best, found
}
