package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/sweep"
)

// fewPoints are too few to tell whether a scenario's calls come again.
const fewPoints = 10

// runSweeps makes the battery's sweep, and those that the nightly suite has for the system. Each but the
// last gets half of the time that is left, and none follows a sweep that reaches no new code.
func (g *gate) runSweeps(ctx context.Context) {
	sources := g.battery.sweeps()
	if g.named() != nil {
		nightly, _ := g.runner.Catalog.Suite("nightly", g.subject.Scenario.System+"/*") // a catalog need not have one
		sources = append(sources, slices.DeleteFunc(nightly, func(s catalog.Source) bool { return s.Entry.Sweep == nil })...)
	}
	// Sweeps with more faults come first, since a failed call leads to code that no plain scenario runs.
	slices.SortStableFunc(sources, func(a, b catalog.Source) int { return len(b.Entry.Sweep) - len(a.Entry.Sweep) })
	end := time.Now().Add(min(g.share(sweepShare), g.until(1-searchShare)))
	for i, source := range sources {
		if g.configure(ctx, source) == nil {
			continue
		}
		what := sweep.Request{Faults: source.Entry.Sweep, For: time.Until(end), Jobs: g.Jobs, FailFast: g.FailFast}
		if i < len(sources)-1 && what.For >= 2*leastSweep {
			what.For /= 2
		}
		if what.For < leastSweep {
			g.leaveOut("the sweep of " + source.Name)
			continue
		}
		r, before, due := *g.runner, g.blocksReached(), time.Now().Add(what.For)
		r.Judge.Fixes, source.Entry = nil, catalog.Entry{Set: source.Entry.Set}
		saved, err := g.battery.save(source, r.Out)
		if err == nil {
			err = sweep.Run(ctx, &r, saved, what, func(x reports.Exploration) {
				g.addSweep(x, source.Name, time.Now().After(due))
			})
		}
		g.doubtUnlessUnsuited(ctx, source, err)
		if !g.goesOn(ctx) {
			return
		} else if err == nil && r.Coverage != nil && g.blocksReached() == before {
			end = time.Now()
		}
	}
}

// untriedPoints counts those that a sweep had no time for.
func untriedPoints(s *reports.Sweep) (n int) {
	for _, point := range s.Map {
		if point.Outcome == reports.PointUntried {
			n++
		}
	}
	return n
}

// tooFewToJudge reports whether a sweep tried no point, or only a few, of which most were at calls that did not come
// again, as a server's timers make. A point with any other outcome is worth a verdict.
func tooFewToJudge(s *reports.Sweep) bool {
	tried := s.Points - untriedPoints(s)
	few := tried < s.Points && tried <= fewPoints
	return tried == 0 || few && tried == s.Covered+s.Missed && s.Missed >= s.Covered
}

// addSweep leaves out a sweep whose time ran out before it could be judged, unless it has found something all the same.
func (g *gate) addSweep(x reports.Exploration, name string, timeRanOut bool) {
	if timeRanOut && tooFewToJudge(x.Sweep) && x.Failing == 0 {
		g.leaveOut("the sweep of " + name)
		return
	}
	if untried := untriedPoints(x.Sweep); untried > 0 {
		g.leaveOut(fmt.Sprintf("%d of the %d points of the sweep of %s", untried, x.Sweep.Points, name))
	}
	g.addSearch(x, g.battery.faults[name])
}

func (g *gate) blocksReached() int {
	if g.runner.Coverage == nil {
		return 0
	}
	return g.runner.Coverage.Totals().BlocksReached
}
