// Package corpus steers a search by the code that its cases reach. A Corpus keeps the recipes of the
// cases that reached new code, or code that is aimed at, and says which case comes next: a stored
// one, a variation of a kept one, or a fresh one. With a folder, it carries cases from one search to another.
package corpus

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	// aimedShare of the cases vary one that reached a function that is aimed at.
	aimedShare = 0.6
	// storedShare of the others are a folder's, while it has any, so that a large folder leaves time for new cases.
	storedShare = 0.75
	// The rest are shared between fresh and varied cases, by how often each sort has lately reached new
	// code. Each gets at least leastShare. memory is about how many cases "lately" is.
	leastShare = 0.25
	memory     = 500
)

// origin is where a case came from.
type origin int

const (
	fresh origin = iota
	varied
	aimed
	stored
	origins
)

// chosen is a case that is under way.
type chosen struct {
	n      int64
	recipe generate.Recipe
	origin origin
}

// Corpus is safe for concurrent use. A nil Corpus notes nothing.
type Corpus struct {
	generator *generate.Generator
	seed      int64

	mu     sync.Mutex
	folder *Folder
	// underWay has the latest cases, by their numbers. Note is never told of one that did not run, so a map would grow.
	underWay [16381]chosen
	// kept are the cases that reached new code, and byFunction those that reached each function that is aimed at. Both are oldest first.
	kept       []generate.Recipe
	byFunction map[int][]generate.Recipe
	// yield is the recent share of each origin's cases that reached new code.
	yield [origins]float64
}

// New returns an empty corpus for the cases of a seed. folder may be nil.
func New(generator *generate.Generator, seed int64, folder *Folder) *Corpus {
	return &Corpus{generator: generator, seed: seed, folder: folder, byFunction: map[int][]generate.Recipe{}}
}

// Case returns case n.
func (c *Corpus) Case(n int64, s generate.Steering) (d scenario.Draft) {
	random := rand.New(rand.NewPCG(uint64(n), ^uint64(c.seed)))
	recipe, from := c.choose(random)
	if from == fresh {
		d, recipe = c.generator.Draw(c.seed, n, s)
	} else {
		d = c.generator.Follow(recipe, random, s)
	}
	c.begin(chosen{n, recipe, from})
	return d
}

// Expect says that the search has drawn case n by itself.
func (c *Corpus) Expect(n int64, recipe generate.Recipe) {
	if c != nil {
		c.begin(chosen{n, recipe, fresh})
	}
}

func (c *Corpus) begin(next chosen) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.underWay[next.n%int64(len(c.underWay))] = next
}

// choose returns no recipe for a fresh case.
func (c *Corpus) choose(random *rand.Rand) (generate.Recipe, origin) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.byFunction) > 0 && random.Float64() < aimedShare {
		functions := slices.Sorted(maps.Keys(c.byFunction))
		return c.vary(random, c.byFunction[functions[random.IntN(len(functions))]]), aimed
	}
	if c.folder != nil && random.Float64() < storedShare {
		if recipe, waiting := c.folder.next(random); waiting {
			return recipe, stored
		}
	}
	const tiny = 1e-9 // it keeps the shares equal while neither sort yields
	share := (c.yield[varied] + tiny) / (c.yield[varied] + c.yield[fresh] + 2*tiny)
	if len(c.kept) > 0 && random.Float64() < min(max(share, leastShare), 1-leastShare) {
		return c.vary(random, c.kept), varied
	}
	return generate.Recipe{}, fresh
}

// vary prefers a late case of a list, since the early ones reached only what any case would.
func (c *Corpus) vary(random *rand.Rand, parents []generate.Recipe) generate.Recipe {
	parent := parents[max(random.IntN(len(parents)), random.IntN(len(parents)))]
	return c.generator.Vary(random, parent, parents[random.IntN(len(parents))])
}

// Note takes what case n reached. A case that failed is varied only for the sake of a function that is aimed at, since
// most of its variations would show its bug again. After an error, the corpus goes on without its folder.
func (c *Corpus) Note(n int64, reach coverage.Reach, failed bool) (err error) {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ran := c.underWay[n%int64(len(c.underWay))]
	if ran.n != n {
		return nil
	}
	for _, function := range reach.Aimed {
		c.byFunction[function] = append(c.byFunction[function], ran.recipe)
	}
	c.yield[ran.origin] += (float64(min(reach.New, 1)) - c.yield[ran.origin]) / memory
	if reach.New == 0 || failed {
		return nil
	}
	c.kept = append(c.kept, ran.recipe)
	if ran.origin != stored {
		err = c.folder.save(ran.recipe)
	}
	if err != nil {
		c.folder = nil
	}
	return err
}
