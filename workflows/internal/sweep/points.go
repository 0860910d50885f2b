package sweep

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
)

// The faults of a point.
const (
	fail        = "fail"
	hold        = "hold"
	powerCut    = "power-cut"
	failAndCut  = "fail-cut"
	holdAndFail = "hold-fail"
	// holdAndKill is the second case of a hold, in which the node dies in place of going on.
	holdAndKill = "hold-kill"
)

// firstVerbs has the step with which each fault begins.
var firstVerbs = map[string]string{fail: fail, failAndCut: fail, hold: hold, holdAndKill: hold, holdAndFail: hold, powerCut: powerCut}

const (
	usualErrno = "EIO"
	// earlyCuts is after how many of the first steps that change a node's files its first start is put to the test.
	// A later sync of a folder would hide that the first start left one out.
	earlyCuts = 4
)

// place is one fault at one call. The call is the nth of its sort on a file that
// matches the pattern, counted from the start of a step. A power cut with no call comes after the step.
type place struct {
	step                       int
	fault, node, call, pattern string
	nth                        int
	// late says that a background thread makes the call, after the step has returned.
	late bool
	// durable is the call's FileCall.Durable in the traced run.
	durable int64
	// errno is what a call that fails returns, and cutAfter the step after which the power then goes.
	errno    string
	cutAfter int
	// fromFirstStart says that a power cut may also lose what the node's first start did not sync.
	fromFirstStart bool
}

type point struct {
	place
	outcome reports.PointOutcome
	// doubt says why the outcome is inconclusive.
	doubt string
	// played says that the outcome is that of a case which was played back.
	played bool
}

func (p point) describe() reports.Point {
	described := reports.Point{
		Step: p.step + 1, Node: p.node, Call: p.call, File: p.pattern, Nth: p.nth, Fault: p.fault,
		Error: p.errno, FromFirstStart: p.fromFirstStart, Played: p.played, Outcome: cmp.Or(p.outcome, reports.PointUntried),
	}
	if p.outcome == reports.PointInconclusive {
		described.Reason = p.doubt
	}
	if p.fault == failAndCut {
		described.CutAfter = p.cutAfter + 1
	}
	return described
}

var (
	numbers  = regexp.MustCompile(`\d+`)
	globMeta = regexp.MustCompile(`[*?[\\]`)
)

// patternOf leaves a name's numbers open, since they change as a case is shrunk.
func patternOf(file string) string {
	return numbers.ReplaceAllString(globMeta.ReplaceAllString(file, `\$0`), "*")
}

// needsRoom reports whether a full disk could fail the call.
func (c tracedCall) needsRoom() bool {
	return c.Creates || c.Sort&(cluster.WriteCalls|cluster.SyncCalls|cluster.RenameCalls) != 0
}

func (c tracedCall) changesDisk() bool { return c.needsRoom() || c.Sort == cluster.UnlinkCalls }

// placesOf gives each call its place, without a fault.
func placesOf(calls []tracedCall) (places []place) {
	type source struct{ node, call string }
	var earlier map[source]map[string]int // how often the step has made each sort of call on each file
	for i, c := range calls {
		if i == 0 || c.step != calls[i-1].step {
			earlier = map[source]map[string]int{}
		}
		at := place{step: c.step, node: c.node, call: c.Sort.String(), pattern: patternOf(c.File), late: c.late, durable: c.Durable}
		from := source{c.node, at.call}
		if earlier[from] == nil {
			earlier[from] = map[string]int{}
		}
		earlier[from][c.File]++
		for file, count := range earlier[from] {
			if matches, _ := path.Match(at.pattern, file); matches {
				at.nth += count
			}
		}
		places = append(places, at)
	}
	return places
}

// sweeps reports whether a call is in the steps that were asked for.
func (s *sweep) sweeps(c tracedCall) bool { return c.step+1 >= s.First && c.step < s.Last }

// pointsAt lists the faults to try at the calls of one traced run, in order of call.
func (s *sweep) pointsAt(calls []tracedCall) (places []place) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c tracedCall) bool { return !s.sweeps(c) })
	type state struct {
		node    string
		durable int64
	}
	// Of the calls that leave one durable state, the last comes when most has been promised.
	// What is promised after the last call of all is left to cutsAfterSteps.
	last := map[state]int{}
	for i, c := range calls {
		if c.changesDisk() {
			last[state{c.node, c.Durable}] = i
		}
	}
	for i, at := range placesOf(calls) {
		c := calls[i]
		for _, at.fault = range s.Faults {
			if at.fault != powerCut || c.changesDisk() && last[state{c.node, c.Durable}] == i {
				places = append(places, s.formsOf(at, c)...)
			}
		}
	}
	return places
}

// formsOf lists the ways in which a fault is tried at a call, which may be none.
func (s *sweep) formsOf(at place, c tracedCall) []place {
	cuts, holds := at.fault == powerCut || at.fault == failAndCut, firstVerbs[at.fault] == hold
	// No step can run beside a first start, so there is nothing to hold a call for.
	if cuts && !s.ownsDisk(c.node) || holds && c.step == firstStart || at.fault == failAndCut && !c.changesDisk() {
		return nil
	}
	switch at.fault {
	case powerCut:
		return []place{at}
	case hold:
		killed := at
		killed.fault = holdAndKill
		return []place{at, killed}
	}
	lastStep := len(s.steps) - 1
	at.errno, at.cutAfter = usualErrno, at.step
	if at.step == firstStart {
		at.cutAfter = lastStep
	}
	forms := []place{at}
	if c.needsRoom() {
		full := at
		full.errno = "ENOSPC"
		forms = append(forms, full)
	}
	// The pages that a failed sync dropped are a hole among what the later steps sync.
	if at.fault == failAndCut && c.Sort == cluster.SyncCalls && at.cutAfter < lastStep {
		cutLast := at
		cutLast.cutAfter = lastStep
		forms = append(forms, cutLast)
	}
	return forms
}

// cutsAfterSteps test the promises of the last step and, if the first start is swept, what that left unsynced.
func (s *sweep) cutsAfterSteps(calls []tracedCall, sweepsFirstStart bool) (places []place) {
	for _, node := range s.layout.Nodes {
		if !slices.Contains(s.Faults, powerCut) || !s.ownsDisk(node.Name) {
			continue
		}
		places = append(places, place{step: s.Last - 1, fault: powerCut, node: node.Name})
		if !sweepsFirstStart {
			continue
		}
		var early []int
		for _, c := range calls {
			if c.node == node.Name && c.changesDisk() && len(early) < earlyCuts {
				early = slices.Compact(append(early, c.step))
			}
		}
		for _, step := range slices.Compact(append(early, s.Last-1)) {
			places = append(places, place{step: step, fault: powerCut, node: node.Name, fromFirstStart: true})
		}
	}
	return places
}
