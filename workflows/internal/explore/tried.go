package explore

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	// A verb that was refused in this many cases, and taken in none, cannot be tried on this release and runtime.
	refusalsToGiveUp = 5
	// At most this many cases are drawn for the sake of one verb.
	mostSought = 20
)

// verbCounts counts the steps that a search took, by verb. It is safe for concurrent use.
type verbCounts struct {
	mu sync.Mutex
	// taken has each verb that the search is to try, from the start.
	taken map[string]int64
	// refused counts the cases in which a verb could not run, and sought those that were drawn for it.
	refused, sought map[string]int64
}

func newVerbCounts(verbs []string) *verbCounts {
	c := &verbCounts{taken: map[string]int64{}, refused: map[string]int64{}, sought: map[string]int64{}}
	for _, verb := range verbs {
		c.taken[verb] = 0
	}
	return c
}

// add counts the steps of a case that began. A fault counts only if it landed. ran has no draft if the case could not run.
func (c *verbCounts) add(drawn scenario.Draft, ran cases.Trial) {
	c.mu.Lock()
	defer c.mu.Unlock()
	refused := map[string]bool{}
	for _, line := range drawn.Lines() {
		refused[line.Verb] = true
	}
	for i, line := range ran.Draft.Lines() {
		delete(refused, line.Verb)
		injected := func(f checker.Fault) bool { return f.Op == line.Verb }
		landed := func(f checker.Fault) bool { return injected(f) && f.Landed }
		missed := slices.ContainsFunc(ran.Result.Faults, injected) && !slices.ContainsFunc(ran.Result.Faults, landed)
		if _, wanted := c.taken[line.Verb]; wanted && ran.Began[i] != 0 && !missed {
			c.taken[line.Verb]++
		}
	}
	for verb := range refused {
		c.refused[verb]++
	}
}

// nextToSeek returns the verb that the next case should have, or "" if none is wanting.
func (c *verbCounts) nextToSeek() (next string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for verb := range c.taken {
		if c.isWanting(verb) && (next == "" || cmp.Or(cmp.Compare(c.sought[verb], c.sought[next]), cmp.Compare(verb, next)) < 0) {
			next = verb
		}
	}
	c.sought[next]++
	return next
}

// wanting lists the verbs that the next cases should have.
func (c *verbCounts) wanting() (verbs []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for verb := range c.taken {
		if c.isWanting(verb) {
			verbs = append(verbs, verb)
		}
	}
	return verbs
}

// seek notes that a case was drawn for those of some verbs that it has.
func (c *verbCounts) seek(d scenario.Draft, verbs []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, verb := range verbs {
		if d.Has(verb) {
			c.sought[verb]++
		}
	}
}

// isWanting needs mu.
func (c *verbCounts) isWanting(verb string) bool {
	return c.taken[verb] == 0 && !c.isImpossible(verb) && c.sought[verb] < mostSought
}

// giveUp notes that no case can have a verb.
func (c *verbCounts) giveUp(verb string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refused[verb], c.sought[verb] = refusalsToGiveUp, mostSought
}

// isImpossible needs mu. A case may be refused for the sake of any of its steps, so cases must also have been drawn for the verb.
func (c *verbCounts) isImpossible(verb string) bool {
	return c.taken[verb] == 0 && min(c.refused[verb], c.sought[verb]) >= refusalsToGiveUp
}

// list returns the counts of the verbs that can be tried, and the names of the others.
func (c *verbCounts) list() (tried map[string]int64, impossible []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tried = maps.Clone(c.taken)
	for _, verb := range slices.Sorted(maps.Keys(tried)) {
		if c.isImpossible(verb) {
			delete(tried, verb)
			impossible = append(impossible, verb)
		}
	}
	return tried, impossible
}
