package explore

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
)

// A group steers the search while it has at least commonCount cases, and one
// in commonShare of all. A rarer one drowns nothing, and to avoid it would hide
// its neighbours.
const (
	commonCount = 3
	commonShare = 200
)

// findings sorts the failures of an exploration into groups. It is safe for
// concurrent use.
type findings struct {
	*exploration
	dir      string
	queue    shrinkQueue
	unshrunk atomic.Int64
	// provenWorse counts the failures that the other side was shown not to have.
	provenWorse atomic.Int64

	mu          sync.Mutex
	patterns    []pattern // the fewest ingredients first
	groups      []*group
	unconfirmed []*group
}

// pattern is a symptom, and what a shrunk case needed in order to show it.
type pattern struct {
	symptom cases.Symptom
	shape   grammar.Shape
	trigger generate.Trigger
	known   bool
	group   *group
}

type group struct {
	reports.Group
	symptom cases.Symptom
}

// triggers returns what the next case should avoid.
func (fs *findings) triggers() (avoid []generate.Trigger) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, p := range fs.patterns {
		if p.trigger.Costly || int64(p.group.Count) >= max(commonCount, fs.ran.Load()/commonShare) {
			avoid = append(avoid, p.trigger)
		}
	}
	return avoid
}

func (fs *findings) count(g *group) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	g.Count++
}

func (fs *findings) list() (groups, unconfirmed []reports.Group, unshrunk int64) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	plain := func(from []*group) []reports.Group {
		to := make([]reports.Group, len(from))
		for i, g := range from {
			to[i] = g.Group
		}
		return to
	}
	return plain(fs.groups), plain(fs.unconfirmed), fs.unshrunk.Load()
}

func (fs *findings) patternsOf(s cases.Symptom) []pattern {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(fs.patterns), func(p pattern) bool { return p.symptom != s })
}

// match returns the group that has exactly a failure's symptom and shape.
func (fs *findings) match(f cases.Failure) *group {
	shape := fs.grammar.Shape(f.Draft)
	for _, p := range fs.patternsOf(f.Symptom) {
		if slices.Equal(p.shape, shape) {
			return p.group
		}
	}
	return nil
}

// join makes a shrunk failure's shape one of a group's. It does not steer, or
// the search would avoid an option for a bug that does not need it.
func (fs *findings) join(f cases.Failure, g *group) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.learn(f, g, generate.Trigger{})
}

// learn needs mu.
func (fs *findings) learn(f cases.Failure, g *group, trigger generate.Trigger) {
	trigger.Costly = f.Hangs()
	fs.patterns = append(fs.patterns, pattern{f.Symptom, fs.grammar.Shape(f.Draft), trigger, g.Known, g})
	slices.SortStableFunc(fs.patterns, func(a, b pattern) int { return len(a.shape) - len(b.shape) })
}

// add saves a new group, unless there is one with its error text. Of the
// failures that do not come back, it keeps one for each symptom.
func (fs *findings) add(g *group, f cases.Failure, confirmed bool) (*group, error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	list, folder := &fs.groups, findingsFolder
	if !confirmed {
		list, folder = &fs.unconfirmed, unconfirmedFolder
	}
	at := slices.IndexFunc(*list, func(old *group) bool {
		return old.symptom == g.symptom && (!confirmed || g.symptom.HasMessage() || slices.Equal(old.Shape, g.Shape))
	})
	var err error
	switch {
	case at < 0:
		*list, err = append(*list, g), fs.save(&g.Group, f, folder, len(*list)+1)
	case confirmed && g.Known && !(*list)[at].Known: // another way to a known bug came first
		old := (*list)[at]
		err = errors.Join(removeFiles(old.Group), fs.save(&g.Group, f, folder, at+1))
		g.Count = old.Count
		old.Group, g = g.Group, old
	default:
		g = (*list)[at]
	}
	if err != nil || !confirmed {
		return g, err
	}
	if fs.learn(f, g, generate.NewTrigger(fs.grammar, f.Draft, f.Finding.Key)); at < 0 {
		fs.runner.Progress.Note("found " + g.Summary())
	}
	return g, nil
}
