package generate

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// optionsPerCase is the mean number of a theme's Options, in the half of the cases that have any.
const optionsPerCase = 2.5

// drawOptions gives a draft random options.
func (c *caseBuilder) drawOptions(d scenario.Draft, random *rand.Rand, overrides []string) scenario.Draft {
	plain := random.IntN(2) != 0
	return c.pickOptions(d, overrides, plain, func(choices []string, share float64) string {
		if random.Float64() < share {
			return choices[random.IntN(len(choices))]
		}
		return ""
	})
}

// pickOptions gives a draft the option that pick returns from each list, if any, and makes each one
// a fact. A plain case has only tunings.
func (c *caseBuilder) pickOptions(d scenario.Draft, overrides []string, plain bool, pick func(choices []string, share float64) string) scenario.Draft {
	for _, setting := range slices.Concat(c.theme.Settings, overrides) {
		c.note(setting)
	}
	take := func(t cluster.Tuning) {
		if len(t.Choices) == 0 || slices.ContainsFunc(t.Unless, func(fact string) bool { return c.facts[fact] }) {
			return
		}
		if option := pick(t.Choices, t.Share); option != "" {
			d, c.recipe.Options = c.set(d, option, t.With...), append(c.recipe.Options, option)
		}
	}
	if !plain {
		for _, choices := range c.theme.Options {
			take(cluster.Tuning{Choices: choices, Share: min(0.75, optionsPerCase/float64(len(c.theme.Options)))})
		}
	}
	for _, t := range c.theme.Tunings {
		take(t)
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
