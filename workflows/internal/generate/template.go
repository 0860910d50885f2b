package generate

import (
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// other, before a name, asks for a different word of the same pool.
const other = "other-"

// binding is the word that each name stands for.
type binding map[string]string

func names(template string) (all []string) {
	for _, part := range strings.Split(template, "{")[1:] {
		name, _, _ := strings.Cut(part, "}")
		all = append(all, name)
	}
	return all
}

// choices returns the words that a name can stand for now.
func (c *caseBuilder) choices(name string, b binding) (words []string) {
	pool, isOther := strings.CutPrefix(name, other)
	taken := b[other+pool]
	if isOther {
		taken = b[pool]
	}
	for _, w := range c.pools[pool] {
		if c.facts[w.Needs] && w.Text != taken {
			words = append(words, w.Text)
		}
	}
	return words
}

// bind picks a word for each name, or returns nil if one has none.
func (c *caseBuilder) bind(templates []string) binding {
	b := binding{}
	for _, name := range names(strings.Join(templates, " ")) {
		if b[name] == "" {
			words := c.choices(name, b)
			if words == nil {
				return nil
			}
			b[name] = words[c.random.IntN(len(words))]
		}
	}
	return b
}

// expand writes each template out for all the words of its names that are not bound.
func (c *caseBuilder) expand(templates []string, bound binding) (steps []scenario.Step) {
	for _, template := range templates {
		free := names(template)
		i := slices.IndexFunc(free, func(name string) bool { return bound[name] == "" })
		if i < 0 {
			steps = append(steps, bound.steps([]string{template})...)
			continue
		}
		for _, word := range c.choices(free[i], bound) {
			b := binding{free[i]: word}
			maps.Copy(b, bound)
			steps = append(steps, c.expand([]string{template}, b)...)
		}
	}
	return steps
}

func (b binding) steps(templates []string) (steps []scenario.Step) {
	for _, text := range templates {
		for _, name := range names(text) {
			text = strings.ReplaceAll(text, "{"+name+"}", b[name])
		}
		if s, err := scenario.ParseStep(text); err == nil { // New has parsed each template
			steps = append(steps, s)
		}
	}
	return steps
}
