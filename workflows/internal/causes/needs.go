package causes

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// Needs are the ingredients of a case, without the numbers in their settings or the nodes of their reads.
type Needs []need

type need struct {
	// forms has the need's name, and then those of the plainer steps that often have its effect.
	forms []string
	sort  needSort
	// hastens says that it is a setting with which the case's large values set off an unasked step.
	hastens bool
}

type needSort int

const (
	step needSort = iota
	setting
	// A call is a fault at one sort of call on one sort of file.
	call
	// A write is a delete, a large value, or a step that often does no more than a plain write.
	write
	// An unasked step is one that the system also takes by itself, or one that often does no more.
	unasked
)

func (n need) name() string { return n.forms[0] }

// NeedsOf lists what a draft has beyond plain writes, reads and catch-ups.
func NeedsOf(g grammar.Grammar, d scenario.Draft) (needs Needs) {
	rest := g.Shape(d)
	if d.Concurrent() {
		rest = append(rest, grammar.Together)
	}
	take := func(ingredient string, as ...need) {
		rest = slices.DeleteFunc(rest, func(other string) bool { return other == ingredient })
		needs = append(needs, as...)
	}
	for _, s := range g.Free(d) {
		take(s.String(), settingNeeds(s.Name(), s.Value)...)
	}
	for _, line := range d.Lines() {
		if ingredient := g.Ingredient(line); ingredient != "" {
			take(ingredient, stepNeed(g, line))
		}
		for _, p := range line.Params {
			if strings.Contains(p.Value, "=") { // the step changes settings
				needs = append(needs, settingNeeds(p.Name, p.Value)...)
			}
		}
	}
	for _, ingredient := range rest {
		n := need{forms: []string{ingredient}}
		if ingredient == grammar.Deletes || ingredient == grammar.LargeValues {
			n.sort = write
		}
		needs = append(needs, n)
	}
	for i, n := range needs {
		needs[i].hastens = slices.Contains(g.Hastening, n.name()) && slices.Contains(rest, grammar.LargeValues)
	}
	slices.SortFunc(needs, func(a, b need) int { return strings.Compare(a.name(), b.name()) })
	return slices.CompactFunc(needs, func(a, b need) bool { return a.name() == b.name() })
}

// settingNeeds leaves out a value that has a number, since another number seldom makes another
// bug. A value such as "a=1;b=x" is a list of further settings.
func settingNeeds(name, value string) (needs []need) {
	value = strings.Trim(value, `"' `)
	if !strings.Contains(value, "=") {
		if !strings.ContainsFunc(value, unicode.IsDigit) {
			name += "=" + value
		}
		return []need{{forms: []string{name}, sort: setting}}
	}
	for part := range strings.SplitSeq(strings.Trim(value, "{}"), ";") {
		if inner, value, found := strings.Cut(part, "="); found {
			needs = append(needs, settingNeeds(name+"."+strings.TrimSpace(inner), value)...)
		}
	}
	return needs
}

func stepNeed(g grammar.Grammar, line scenario.Step) (n need) {
	if g.Reads(line) {
		return need{forms: []string{line.Verb}}
	}
	if g.Fault(line) && len(line.Args) > 2 {
		n.sort = call
	}
	for more := true; more && line.Verb != ""; line, more = g.Rewrite(line, false) {
		ingredient := g.Ingredient(line)
		if ingredient == "" {
			n.sort = write
			break
		}
		n.forms = append(n.forms, ingredient)
		if slices.ContainsFunc(g.Unasked, func(s scenario.Step) bool { return g.Ingredient(s) == ingredient }) {
			n.sort = unasked
		}
	}
	return n
}

// Names lists the needs in order.
func (ns Needs) Names() (names []string) {
	for _, n := range ns {
		names = append(names, n.name())
	}
	return names
}

func (ns Needs) count(sort needSort) (count int) {
	for _, n := range ns {
		if n.sort == sort {
			count++
		}
	}
	return count
}

func (ns Needs) hasSetting() bool { return ns.count(setting) > 0 }

// specific reports whether two bugs are unlikely to have these needs in common.
func (ns Needs) specific() bool { return ns.hasSetting() || ns.count(call) > 0 || ns.count(step) > 1 }

// offers reports whether a need is among ns, or is a plainer form of one that is.
func (ns Needs) offers(name string) bool {
	return slices.ContainsFunc(ns, func(n need) bool { return slices.Contains(n.forms, name) })
}

// foundIn reports whether other has each need. Any step, setting or large value may set off a step that the system takes by itself.
func (ns Needs) foundIn(other Needs) bool {
	setsOff := slices.ContainsFunc(other, func(n need) bool { return n.name() != grammar.Deletes })
	return !slices.ContainsFunc(ns, func(n need) bool {
		return !other.offers(n.name()) && (n.sort != unasked || len(n.forms) > 1 || !setsOff)
	})
}

// explain reports whether other has nothing beyond ns but other ways to write, and unasked steps or what sets them off.
func (ns Needs) explain(other Needs) bool {
	return !slices.ContainsFunc(other, func(n need) bool {
		return n.sort != write && n.sort != unasked && !n.hastens && !slices.ContainsFunc(n.forms, ns.offers)
	})
}

// within returns those of a draft's ingredients that meet one of the needs.
func (ns Needs) within(g grammar.Grammar, d scenario.Draft) grammar.Shape {
	return slices.DeleteFunc(g.Shape(d), func(ingredient string) bool {
		alone := NeedsOf(g, g.Only(d, grammar.Shape{ingredient}, false))
		return !ns.offers(ingredient) && !slices.ContainsFunc(alone, func(n need) bool { return slices.ContainsFunc(n.forms, ns.offers) })
	})
}

// WithoutSettings returns a draft without those of its settings that are among the needs, and whether it had any.
func (ns Needs) WithoutSettings(g grammar.Grammar, d scenario.Draft) (without scenario.Draft, had bool) {
	for _, s := range g.Free(d) {
		if slices.ContainsFunc(settingNeeds(s.Name(), s.Value), func(n need) bool { return ns.offers(n.name()) }) {
			d, had = d.WithSetting(s, ""), true
		}
	}
	return d, had
}

// without returns a draft that lacks one need.
func (n need) without(g grammar.Grammar, d scenario.Draft) scenario.Draft {
	meeting := Needs{n}.within(g, d)
	return g.Only(d, slices.DeleteFunc(g.Shape(d), func(ingredient string) bool { return slices.Contains(meeting, ingredient) }), false)
}
