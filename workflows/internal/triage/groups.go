package triage

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// A way steers the search while it has at least commonCount cases, and one
// in commonShare of all. A rarer one drowns nothing, and to avoid it would hide
// its neighbours.
const (
	commonCount = 3
	commonShare = 200
)

// grouper sorts the failures of one side of a search into groups. It is safe for concurrent use.
type grouper struct {
	*progress
	// own is the side whose failures it sorts, and other the side that they are compared with, or nil.
	own, other *suite.Job
	// there is the grouper of the other side, on the side under test.
	there *grouper
	// alone is the change of a failure that only own has: worse on the side under test, and better on the other.
	alone  compare.Change
	later  *laterReleases
	listed *causes.Listed
	queue  shrinkQueue
	// runs counts those that went into sorting failures, and differenceRuns those that went into different answers.
	runs, differenceRuns atomic.Int64
	// unshrunk counts the failures that are in no group.
	unshrunk atomic.Int64
	// unexplained counts those of them that resemble no listed bug.
	unexplained atomic.Int64
	// provenAlone counts the failures that the other side was shown not to have.
	provenAlone atomic.Int64
	// shrunkBugs has the ID of each listed bug of which a failure has been shrunk, or is being.
	shrunkBugs sync.Map

	mu sync.Mutex
	// groups has the ways to each bug, with the plainest first.
	groups [][]*way
	// These have one way for each effect: that both sides show, that is an undecided crash, and that did not come back.
	shared, crashes, unconfirmed []*way
	// differences are the cases that both sides held with different answers.
	differences []*way
	// shown has the effects of the failures of a side that another is compared with.
	shown map[causes.Effect]bool
	// rare counts, by effect, the failures that only this side had, but too seldom to rule out chance.
	rare map[causes.Effect]int
}

// way is one way to a bug: a failing case, and the count of those that were like it.
type way struct {
	reports.Group
	cause   causes.Cause
	symptom cases.Symptom
	// shapes has the case's own, and those that only held one of its steps back.
	shapes  []grammar.Shape
	trigger generate.Trigger
}

func newGrouper(t *progress, own, other *suite.Job, alone compare.Change) *grouper {
	g := &grouper{progress: t, own: own, other: other, alone: alone, shown: map[causes.Effect]bool{}, rare: map[causes.Effect]int{}}
	g.queue.all = t.Exhaustive
	g.later = newLaterReleases(t, own, other)
	unpinned := grammar.New(t.Grammar.Verbs, t.Space, nil)
	// A sweep has steps of its own, but shrinking may remove those, so only its settings are in every case.
	settingsOnly := scenario.Draft{Root: own.Scenario.Draft().Root}
	g.listed = &causes.Listed{Grammar: unpinned, Given: causes.NeedsOf(unpinned, settingsOnly), Release: own.Software.Release, Later: g.later.names}
	if other != nil {
		g.listed.OtherRelease = other.Software.Release
	} else {
		g.listed.OtherRelease = t.Runner.Judge.KnownAs
	}
	for _, name := range t.Runner.Catalog.Names() {
		if s := t.named(name); s != nil {
			g.listed.Add(name, s)
		}
	}
	return g
}

// triggers returns what the next case should avoid. A patch's regression is likeliest next to a bug that
// its base has, so in a comparison a search avoids no such bug, but for hangs.
func (g *grouper) triggers() (avoid []generate.Trigger) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, w := range slices.Concat(g.groups...) {
		common := int64(w.Count) >= max(commonCount, g.ran.Load()/commonShare)
		if w.trigger.Costly || common && (g.other == nil || w.Change == compare.Worse) {
			avoid = append(avoid, w.trigger)
		}
	}
	return avoid
}

// count counts a case once in each group that one of the ways is in. A way that has no case yet always gets this one.
func (g *grouper) count(ways ...*way) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for i, w := range ways {
		if w.Count == 0 || !slices.ContainsFunc(ways[:i], func(earlier *way) bool { return g.head(earlier) == g.head(w) }) {
			w.Count++
		}
	}
}

func (g *grouper) noteCase(w *way, number int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if number > 0 {
		w.Cases = append(w.Cases, number)
	}
}

// head returns the plainest way of w's group. It needs mu.
func (g *grouper) head(w *way) *way {
	for _, ways := range g.groups {
		if slices.Contains(ways, w) {
			return ways[0]
		}
	}
	return w
}

func (g *grouper) noteShown(failures []cases.Failure) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, f := range failures {
		g.shown[causes.EffectOf(f)] = true
	}
}

func (g *grouper) hasShown(effect causes.Effect) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.shown[effect]
}

// snapshot is a way as it was at some moment, to read without a lock.
type snapshot struct {
	way
	original *way
}

// waysWith returns the ways that have a symptom, with the fewest ingredients first.
func (g *grouper) waysWith(s cases.Symptom) (found []snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, w := range slices.Concat(g.groups...) {
		if w.symptom.Core() == s.Core() {
			found = append(found, snapshot{*w, w})
		}
	}
	slices.SortStableFunc(found, func(a, b snapshot) int { return len(a.Shape) - len(b.Shape) })
	return found
}

// headsWithWays returns the plainest way of each group that has at least so many.
func (g *grouper) headsWithWays(least int) (heads []snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, ways := range g.groups {
		if len(ways) >= least {
			heads = append(heads, snapshot{*ways[0], ways[0]})
		}
	}
	return heads
}

// addShape makes a draft's shape one of a way's. It does not steer, or
// the search would avoid an option for a bug that does not need it.
func (g *grouper) addShape(w *way, d scenario.Draft) {
	g.mu.Lock()
	defer g.mu.Unlock()
	w.shapes = append(w.shapes, g.Grammar.Shape(d))
}

// add saves a way, and puts it in the group of its bug. It returns an earlier way if that is just the same.
func (g *grouper) add(w *way, f cases.Failure) (*way, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	heads := make([]causes.Cause, len(g.groups))
	for i, ways := range g.groups {
		heads[i] = ways[0].cause
	}
	parent, merged := causes.Place(w.cause, heads)
	if parent >= 0 {
		for _, old := range g.groups[parent] {
			// A way that could not be shrunk shows nothing new of a bug.
			if !w.cause.Minimal || old.symptom == w.symptom && slices.Equal(old.Shape, w.Shape) {
				return old, nil
			}
		}
		g.groups[parent] = append(g.groups[parent], w)
		return w, g.save(w, f, waysFolder)
	}
	err := g.save(w, f, FindingsFolder)
	ways := []*way{w}
	for _, i := range slices.Backward(merged) {
		head := g.groups[i][0]
		w.FoundAfterNS = min(w.FoundAfterNS, head.FoundAfterNS)
		err = errors.Join(err, moveFiles(&head.Group, g.Dir, waysFolder, head.Name))
		ways = append(ways, g.groups[i]...)
		g.groups = slices.Delete(g.groups, i, i+1)
	}
	g.groups = append(g.groups, ways)
	if merged == nil {
		g.Runner.Progress.Note("found " + w.Summary())
	}
	return w, err
}

// addOnce saves a failure that was not shrunk to its end, unless a list has one with that effect and change already.
func (g *grouper) addOnce(list *[]*way, f cases.Failure, folder string, w *way) (*way, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if at := slices.IndexFunc(*list, func(old *way) bool { return old.cause.Effect == w.cause.Effect && old.Change == w.Change }); at >= 0 {
		return (*list)[at], nil
	}
	*list = append(*list, w)
	return w, g.save(w, f, folder)
}

// list returns the groups and the unconfirmed failures for a report. settled says
// whether an undecided effect is as rare on one side as on the other.
func (g *grouper) list(settled func(causes.Effect) bool) (groups, unconfirmed []reports.Group) {
	g.mu.Lock()
	defer g.mu.Unlock()
	describe := func(w *way) reports.Group {
		group := w.Group
		if group.Change == compare.Undecided && settled(w.cause.Effect) {
			group.Change, group.BothViolated, group.Known = compare.Same, true, g.Runner.Against == ""
		}
		return group
	}
	groups, unconfirmed = []reports.Group{}, []reports.Group{}
	for _, ways := range g.groups {
		group := ways[0].Group
		for _, w := range ways[1:] {
			group = withWay(group, w.Group)
		}
		groups = append(groups, group)
	}
	for _, w := range slices.Concat(g.crashes, g.shared) {
		groups = append(groups, describe(w))
	}
	for _, w := range g.unconfirmed {
		unconfirmed = append(unconfirmed, describe(w))
	}
	return groups, unconfirmed
}

// withWay returns a group that has one more way to its bug. A way that a claimed fix has left unfixed fails the whole group.
func withWay(group, w reports.Group) reports.Group {
	group.Ways, group.Count = slices.Concat(group.Ways, []reports.Group{w}), group.Count+w.Count
	if w.Unfixed && !group.Unfixed {
		group.Unfixed, group.Known, group.Scenario = true, false, w.Scenario
	}
	return group
}
