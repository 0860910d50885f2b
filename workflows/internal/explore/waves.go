package explore

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
)

const (
	// A search has few waves, so each is the best of this many that could stand in its place.
	waveAttempts = 100
	// aimedWaves is the share that favour the themes which reach the most changed functions.
	aimedWaves = 0.6
)

// waveSource draws the waves of a search. It is safe for concurrent use.
type waveSource struct {
	*generated
	mu sync.Mutex
	// reached has, by theme, the most functions that one of its waves reached of those that are aimed at.
	reached map[int]int
}

// next returns the wave whose first case is n. It has as many as it can of the verbs that were not yet taken.
func (s *waveSource) next(n int64) (best generate.Wave) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted, avoid, bestScore := s.verbs.wanting(), s.triage.Triggers(), -1
	aims := rand.New(rand.NewPCG(uint64(s.seed), uint64(n))).Float64() < aimedWaves
	for attempt := range int64(waveAttempts) {
		w := s.generator.Wave(s.seed, 1+n/s.space.Streak, attempt, avoid)
		d, score := w.Case(n), 0
		for _, verb := range wanted {
			if d.Has(verb) {
				score++
			}
		}
		if aims && wanted == nil {
			score = s.reached[w.Theme]
		}
		if score > bestScore {
			best, bestScore = w, score
		}
	}
	s.verbs.seek(best.Case(n), wanted)
	return best
}

func (s *waveSource) note(w generate.Wave, t cases.Trial) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reached[w.Theme] = max(s.reached[w.Theme], len(t.Reach.Aimed))
}

// runWave is runCase for the cases from first to last, at once. Unless an obstacle ends the search, it has run if any of them has.
func (e *exploration) runWave(ctx context.Context, r *cases.Runner, first, last int64) (obstacle, err error) {
	wave, size := e.waves.next(first), last-first+1
	heres, theres, obstacles := make([]cases.Trial, size), make([]cases.Trial, size), make([]error, size)
	var running sync.WaitGroup
	for i := range size {
		fork := r.Fork()
		running.Go(func() { heres[i], theres[i], obstacles[i] = e.tryAndCount(ctx, fork, first+i, wave.Case(first+i)) })
	}
	running.Wait()
	ran := slices.Index(obstacles, nil)
	if ran < 0 {
		return obstacles[0], nil
	}
	e.waves.note(wave, heres[ran])
	if at := slices.IndexFunc(obstacles, func(o error) bool { return endsSearch(o) && !e.isRefusal(o) }); at >= 0 {
		obstacle = obstacles[at]
	}
	return obstacle, e.triage.SortWave(ctx, r.Pair(), heres, theres)
}
