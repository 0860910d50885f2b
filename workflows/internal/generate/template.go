package generate

import (
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// Before a name, other asks for a different word of the same pool, and later for one after it.
const (
	other = "other-"
	later = "later-"
)

func poolOf(name string) string { return strings.TrimPrefix(strings.TrimPrefix(name, other), later) }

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
func (c *caseBuilder) choices(name string, b binding) []cluster.Word {
	pool := poolOf(name)
	all, taken := c.pools[pool], b[pool]
	switch name {
	case pool:
		taken = b[other+pool]
	case later + pool:
		all = all[1+slices.IndexFunc(all, func(w cluster.Word) bool { return w.Text == taken }):]
	}
	unfit := func(w cluster.Word) bool { return w.Needs != "" && !c.facts[w.Needs] || w.Text == taken }
	if !slices.ContainsFunc(all, unfit) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), unfit)
}

// bind picks a word for each name, or returns nil if one has none.
func (c *caseBuilder) bind(templates []string) binding {
	b := binding{}
	all := names(strings.Join(templates, " "))
	for _, isLater := range []bool{false, true} {
		for _, name := range all {
			if b[name] != "" || strings.HasPrefix(name, later) != isLater {
				continue
			}
			words := c.choices(name, b)
			if len(words) == 0 {
				return nil
			}
			if isLater {
				words = words[:min(len(words), 1<<c.random.IntN(bits.Len(uint(len(words)))+1))]
			}
			b[name] = words[c.random.IntN(len(words))].Text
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
			b := binding{free[i]: word.Text}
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
