package causes

import (
	"cmp"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// Bug is one entry under a named scenario's "known:".
type Bug struct {
	scenario.Known
	// Scenario is the name, and Draft has the steps.
	Scenario string
	Draft    scenario.Draft
	// ID is the same for the entries of one bug.
	ID string

	needs Needs
	// roles and keyKinds are those that the scenario uses, or that the entry names.
	roles, keyKinds []string
	// endedBy is the Cause.EndedBy that the entry's range implies. lastEndedBy is that of all the scenario's
	// entries, since a bug may only change its form in a release.
	endedBy, lastEndedBy string
}

// Listed has the listed bugs of one system, as they bear on one side of a search.
type Listed struct {
	// Grammar pins none of the user's settings. Those are Given to every case, so a bug need not ask for them.
	Grammar grammar.Grammar
	Given   Needs
	// Release is the side's. It is empty for a build, which is then only said to be like a listed bug.
	Release string
	// Later are the releases, in order, on which Cause.EndedBy is looked for.
	Later []string
	// OtherRelease is the other side's, if it has one.
	OtherRelease string

	bugs []*Bug
}

// Add lists the entries of a named scenario.
func (l *Listed) Add(name string, s *scenario.Scenario) {
	d := l.Grammar.Resolved(s.Draft())
	// A node's name may have the round of a repeat in it.
	firstRound := d.Edit(func(_ int, line scenario.Step) []scenario.Step { return []scenario.Step{line.InRound(1)} })
	var roles []string
	for _, line := range firstRound.Lines() {
		roles = append(roles, grammar.Role(l.Grammar.Node(line)))
	}
	for _, k := range s.Known {
		b := &Bug{Known: k, Scenario: name, Draft: d, ID: name, needs: l.needsOfEntry(firstRound, k), roles: slices.Concat(roles, k.Roles), keyKinds: l.Grammar.KindsIn(d)}
		b.needs = slices.DeleteFunc(b.needs, func(n need) bool { return l.Given.offers(n.name()) })
		b.endedBy, b.lastEndedBy = l.endOf(k), l.endOf(slices.DeleteFunc(slices.Clone(s.Known), func(other scenario.Known) bool { return !slices.Equal(other.Finds, k.Finds) })...)
		// A build may have a part of one report's fix, so there each scenario stands alone.
		if l.Release != "" {
			b.ID = cmp.Or(k.Link, name) + " " + b.endedBy
		}
		l.bugs = append(l.bugs, b)
	}
}

// endOf returns the first of the later releases that none of some entries covers.
func (l *Listed) endOf(entries ...scenario.Known) string {
	for _, release := range l.Later {
		if !slices.ContainsFunc(entries, func(k scenario.Known) bool { return k.Covers(release) }) {
			return release
		}
	}
	if len(l.Later) == 0 {
		return ""
	}
	return NoRelease
}

// needsOfEntry returns what the entry says under "needs:". Otherwise it takes each step of the scenario in its
// plainest form, since a scenario is written to be read, and is not the least that fails.
func (l *Listed) needsOfEntry(d scenario.Draft, k scenario.Known) Needs {
	if k.Needs != nil {
		return slices.DeleteFunc(NeedsOf(l.Grammar, d), func(n need) bool { return !slices.Contains(k.Needs, n.name()) })
	}
	return NeedsOf(l.Grammar, d.Edit(func(_ int, s scenario.Step) []scenario.Step {
		for more := true; more && s.Verb != ""; {
			s, more = l.Grammar.Rewrite(s, false)
		}
		if s.Verb == "" {
			return nil
		}
		return []scenario.Step{s}
	}))
}

// Identify returns a cause with the listed bug of which it is a form, if there is one. Of several, it
// takes the one that accounts for the most of its needs. A Bug that the cause has already counts as evidence for that.
func (l *Listed) Identify(c Cause, f checker.Finding) Cause {
	shown := c.Bug
	c.Bug, c.Known = nil, false
	candidates := slices.DeleteFunc(l.Resembling(c, f), func(b *Bug) bool { return (shown == nil || b.ID != shown.ID) && !b.accountsFor(c, f) })
	if len(candidates) == 0 {
		return c
	}
	inexact := func(b *Bug) int { return 1 - min(1, slices.Index(b.Finds, f.Kind)+1) }
	c.Bug = slices.MinFunc(candidates, func(a, b *Bug) int {
		return cmp.Or(len(b.needs)-len(a.needs), inexact(a)-inexact(b), len(a.Draft.Lines())-len(b.Draft.Lines()))
	})
	// Whatever a failure resembles, nothing excuses it if the other side does not have it.
	c.Known = !c.Worse && cmp.Or(l.Release, l.OtherRelease) != ""
	return c
}

// Resembling returns the listed bugs that nothing known of a cause rules out.
func (l *Listed) Resembling(c Cause, f checker.Finding) []*Bug {
	release := l.Release
	if !c.Worse {
		release = cmp.Or(release, l.OtherRelease)
	}
	return slices.DeleteFunc(slices.Clone(l.bugs), func(b *Bug) bool {
		inRange := (release == "" || b.Covers(release)) && (!c.Worse || !b.Covers(l.OtherRelease))
		onRole := b.needs.hasSetting() || slices.Contains(b.roles, c.Role)
		onKey := c.KeyKind == "" || slices.Contains(b.keyKinds, c.KeyKind)
		endsElsewhere := differ(b.endedBy, c.EndedBy) && differ(b.lastEndedBy, c.EndedBy)
		return !inRange || !onRole || !onKey || endsElsewhere || !b.needs.foundIn(c.Needs) || !b.shows(c, f)
	})
}

// Lacking returns, for each thing that the bug needs, the draft without it. A failure that comes in none of them would
// shrink to a form of the bug. There are none if other bugs may well need the same, and none for a race,
// whose steps may wait for each other.
func (b *Bug) Lacking(g grammar.Grammar, d scenario.Draft) (drafts []scenario.Draft) {
	for _, n := range b.needs {
		if b.needs.specific() && n.sort != write && n.sort != unasked && n.name() != grammar.Together {
			drafts = append(drafts, n.without(g, d))
		}
	}
	return drafts
}

// Shape returns those of a draft's ingredients that the bug needs.
func (b *Bug) Shape(g grammar.Grammar, d scenario.Draft) grammar.Shape { return b.needs.within(g, d) }

// Needed returns a draft with only the ingredients of its Shape.
func (b *Bug) Needed(g grammar.Grammar, d scenario.Draft) scenario.Draft {
	return g.Only(d, b.Shape(g, d), true)
}

// EndsWith reports whether the release that fixes the bug was seen to end a failure.
func (b *Bug) EndsWith(c Cause) bool { return b.endedBy == c.EndedBy && c.hasFix() }

// shows reports whether the entry lists a finding like f. Once a failure has the bug's own settings and ends with the bug's
// own fix, any finding will do but a crash. Races that need nothing else differ only in their findings, so there it must be the same.
func (b *Bug) shows(c Cause, f checker.Finding) bool {
	if slices.Equal(b.needs.Names(), []string{grammar.Together}) {
		return b.Matches(f)
	}
	anyFinding := b.needs.hasSetting() && b.EndsWith(c) && c.Kind != cases.Crash
	return slices.ContainsFunc(b.Finds, func(kind string) bool {
		f.Kind = kind
		return (anyFinding || effectOfKind(kind) == c.Kind) && b.Matches(f)
	})
}

// accountsFor reports whether there is evidence that a cause which resembles the bug is that bug.
func (b *Bug) accountsFor(c Cause, f checker.Finding) bool {
	f.Kind = c.Kind
	switch {
	case c.Error != "" && len(b.Messages) > 0 && b.Matches(f):
		return true
	case !c.Minimal:
		// A case that was not shrunk may have the bug's needs by chance, so it must also end with the bug's fix.
		// A crash that comes and goes is spared that, since no release can be shown to end it.
		return b.EndsWith(c) || b.needs.specific() && c.Kind == cases.Crash && b.Sometimes || b.needs.explain(c.Needs)
	}
	return b.needs.specific() || b.EndsWith(c) || b.needs.explain(c.Needs)
}
