package generate

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// optionsPerCase is the mean number of a theme's Options, in the half of the cases that have any.
const optionsPerCase = 2.5

// pickOptions gives a draft its options, and makes each one a fact.
func (c *caseBuilder) pickOptions(d scenario.Draft, random *rand.Rand, overrides []string) scenario.Draft {
	for _, setting := range slices.Concat(c.theme.Settings, overrides) {
		c.note(setting)
	}
	if random.IntN(2) == 0 {
		for _, choices := range c.theme.Options {
			if random.Float64() < min(0.75, optionsPerCase/float64(len(c.theme.Options))) {
				d = c.set(d, choices[random.IntN(len(choices))])
			}
		}
	}
	for _, t := range c.theme.Tunings {
		if len(t.Choices) > 0 && random.Float64() < t.Share && !slices.ContainsFunc(t.Unless, func(fact string) bool { return c.facts[fact] }) {
			d = c.set(d, t.Choices[random.IntN(len(t.Choices))], t.With...)
		}
	}
	return d
}

// set adds an option with those that it needs, unless its path is set or the case is to avoid it.
func (c *caseBuilder) set(d scenario.Draft, option string, with ...string) scenario.Draft {
	path, value, _ := strings.Cut(option, "=")
	if c.facts[path] || slices.ContainsFunc(c.avoid, func(t Trigger) bool { return t.completedBy(option, c.facts) }) {
		return d
	}
	for _, needed := range with {
		d = c.set(d, needed)
	}
	c.note(option)
	return d.With(value, strings.Split(path, ".")...)
}

func (c *caseBuilder) note(setting string) {
	path, _, _ := strings.Cut(setting, "=")
	c.facts[setting], c.facts[path] = true, true
}
