package checker

import (
	"cmp"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
)

// tally is what one check has made of the history so far.
type tally struct {
	name      string
	always    bool
	judged    opSet
	porcupine *Coverage
	violated  bool
	// reason is the first cause for doubt; broken says that it is our own bug.
	reason string
	broken bool
}

// nothingToJudge says, by check, what a history lacks if it judged nothing.
var nothingToJudge = map[string]string{
	checkStaleness:    "no read owed a write",
	checkLostReads:    "no node read a key again after serving it",
	checkLinearizable: "no key was both written and read, and no compare-and-set succeeded",
	checkMonotonic:    "no node read a key again after serving it",
	checkViewsAgree:   "no node answered a get and a scan of one key with nothing between them",
	checkAtomic:       "no scan showed a batch's value and covered another of its keys",
	checkLostUpdates:  "no read owed an append, and no name was created twice",
	checkAvailability: "no node was probed",
	checkLatency:      "no operation was timed",
}

func (c *run) addTally(name string, always bool) *tally {
	t := &tally{name: name, always: always}
	c.tallies = append(c.tallies, t)
	return t
}

// tallyOf returns nil for a check that is off.
func (c *run) tallyOf(name string) *tally {
	for _, t := range c.tallies {
		if t.name == name {
			return t
		}
	}
	return nil
}

func (t *tally) doubt(reason string) { t.reason = cmp.Or(t.reason, reason) }

func (c *run) settle(t *tally) CheckResult {
	r := CheckResult{Name: t.name, Always: t.always, Judged: c.resolve(&t.judged), Porcupine: t.porcupine, Verdict: Inconclusive}
	if t.name == checkStaleness {
		r.Value = c.Checks.staleness.String()
	}
	switch {
	case t.broken:
		r.Reason = "the toolkit has a bug"
	case t.violated:
		r.Verdict = Violated
	case t.reason != "":
		r.Reason = t.reason
	case r.Judged == 0 && t.name == checkStaleness && c.Checks.staleness.bound > 0:
		r.Reason = nothingToJudge[t.name] + ", as none began " + r.Value + " after one was acknowledged"
	case r.Judged == 0 && !t.always:
		r.Reason = nothingToJudge[t.name]
	default:
		r.Verdict = Held
	}
	return r
}

type findingGroup struct {
	kind string
	node int32
	// likeness tells apart violations that probably have different causes.
	likeness string
}

// maxDistinct is the most findings of one kind on one node. The last takes all the rest.
const maxDistinct = 8

// grouped is the violations of one kind on one node that look alike.
type grouped struct {
	check string
	// order is its place among the findings of its kind and node.
	order    int
	ops      opSet
	severity int64
	// example is the worst so far, and has no lines before the first.
	example example
	// atLeast says that the search for more was given up.
	atLeast bool
}

// example is one violation. Its keys are those that its lines should show.
type example struct {
	keys    []history.Symbol
	lines   []line
	message string
	// since is where the search for causes begins, if that is before the first line.
	since *int32
	// confirm has porcupine judge it, and finishes it. It runs only for the worst.
	confirm func(*example) bool
}

type line struct {
	op   int32
	note string
}

// violation returns the group to which the caller adds an offending operation.
func (c *run) violation(t *tally, kind string, node int32) *grouped {
	return c.violationLike(t, kind, node, "")
}

// violationLike is violation for a kind whose findings are kept apart by likeness.
func (c *run) violationLike(t *tally, kind string, node int32, likeness string) *grouped {
	t.violated = true
	group, all := findingGroup{kind, node, likeness}, findingGroup{kind: kind, node: node}
	g := c.findings[group]
	if g == nil && c.distinct[all] >= maxDistinct-1 {
		group.likeness = "\x00the rest"
		g = c.findings[group]
	}
	if g == nil {
		g = &grouped{check: t.name, order: c.distinct[all]}
		c.findings[group] = g
		c.distinct[all]++
	}
	return g
}

// outdoneBy reports whether the caller's violation is the worst so far, and so
// should set the example.
func (g *grouped) outdoneBy(severity int64) bool {
	if (g.example.lines != nil || g.example.confirm != nil) && severity <= g.severity {
		return false
	}
	g.severity = severity
	return true
}

func (c *run) listFindings() []Finding {
	groups := make([]findingGroup, 0, len(c.findings))
	for group := range c.findings {
		groups = append(groups, group)
	}
	kinds := FindingKinds()
	slices.SortFunc(groups, func(a, b findingGroup) int {
		return cmp.Or(slices.Index(kinds, a.kind)-slices.Index(kinds, b.kind), cmp.Compare(c.nodes[a.node].name, c.nodes[b.node].name),
			c.findings[a].order-c.findings[b].order)
	})
	list := []Finding{}
	for _, group := range groups {
		if g := c.findings[group]; g.example.confirm == nil || g.example.confirm(&g.example) {
			list = append(list, c.finding(group, g))
		}
	}
	return list
}

func (c *run) finding(group findingGroup, g *grouped) Finding {
	e := &g.example
	f := Finding{Kind: group.kind, Node: c.nodes[group.node].name, Count: c.resolve(&g.ops), CountAtLeast: g.atLeast, Message: e.message}
	f.Check, f.Role = g.check, c.nodes[group.node].role
	f.Steps = c.nameSteps(&g.ops)
	if len(e.keys) > 0 {
		f.Key = c.h.Text(e.keys[0])
	}
	for _, kind := range []history.Kind{history.Get, history.Scan} {
		if g.ops.contains(func(op int) bool { return c.h.Kind(op) == kind }) {
			f.By = append(f.By, string(kind))
		}
	}
	offender := e.offender()
	f.Op = c.h.Row(int(offender)).ID
	if group.kind != wrongCount {
		e.lines = slices.Concat(e.lines, c.wholes(e.lines), c.causes(e.first(), offender))
	}
	// Of two lines for one operation, the one with a note stays.
	slices.SortStableFunc(e.lines, func(a, b line) int { return cmp.Or(cmp.Compare(a.op, b.op), len(b.note)-len(a.note)) })
	for _, l := range slices.CompactFunc(e.lines, func(a, b line) bool { return a.op == b.op }) {
		if l.op >= 0 {
			w := c.describe(l, e.keys)
			f.Witness, f.Ops = append(f.Witness, w), append(f.Ops, w.ID)
		}
	}
	c.sizeShortScan(&f, offender)
	return f
}

// offender returns the operation of the last line with a note, or else of the first line.
func (e *example) offender() int32 {
	for _, l := range slices.Backward(e.lines) {
		if l.note != "" {
			return l.op
		}
	}
	return e.lines[0].op
}

// first returns the operation from which causes are looked for.
func (e *example) first() int32 {
	first := *cmp.Or(e.since, new(e.offender()))
	for _, l := range e.lines {
		if l.op >= 0 {
			first = min(first, l.op)
		}
	}
	return first
}
