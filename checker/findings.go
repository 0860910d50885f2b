package checker

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"

	"github.com/stalemate-dev/stalemate/history"
)

// findingKey is what the violations of one finding have in common.
type findingKey struct {
	kind string
	node int32
	// signature tells apart violations that probably have different causes.
	signature string
	// audit keeps what the audit found apart from what the steps did.
	audit bool
}

// maxDistinct is the most findings of one kind on one node. Further signatures share the last
// finding.
const maxDistinct = 8

// violations is the violations of one kind on one node that look alike.
type violations struct {
	check string
	// order is its place among the findings of its kind and node.
	order    int
	ops      opSet
	severity int64
	// example is the worst so far, and has no lines before the first.
	example example
	// atLeast says that the search for more was given up.
	atLeast bool
	// keys are those on which a check that takes one key at a time found it.
	keys map[history.Symbol]bool
	// members are the appended values among those keys' registers.
	members map[*key]bool
	// unsent is Finding.Unsent.
	unsent int
}

// example is one violation. Its keys are those that its lines should show.
type example struct {
	keys    []history.Symbol
	lines   []line
	message string
	// anomaly and cycle are the Finding's.
	anomaly string
	cycle   []Edge
	// since is where the search for causes begins, if that is before the first line.
	since *int32
	// missed, if set, is what became of the write that the offender lacked.
	missed *missedWrite
	// noCauses leaves earlier faults and steps out of the witness.
	noCauses bool
	// confirm, if set, has porcupine check the example and fills in its lines and message. It is
	// called only for the example that is finally shown.
	confirm func(*example) bool
}

// line is one operation of a witness, by its position in the history. An op of -1 is left out.
type line struct {
	op   int32
	note string
}

// report adds an offending operation to the finding of its kind, node and signature, and returns that.
// What the audit finds is kept apart from what the steps do.
func (c *run) report(t *checkState, kind string, op int32, signature string) *violations {
	r := c.row(op)
	return c.reportIn(t, findingKey{kind, c.nodeOf(r), signature, r.Audit()}, op)
}

// reportRead is report for a read and all the listings that are folded into it.
func (c *run) reportRead(t *checkState, kind string, r *register.Read, signature string) *violations {
	g := c.report(t, kind, r.Op, signature)
	c.markAll(&g.ops, r)
	return g
}

// reportIn is report for a finding that the operation's own line does not determine.
func (c *run) reportIn(t *checkState, group findingKey, op int32) *violations {
	t.violated = true
	if c.judging != nil {
		at := nodeKey{group.node, c.judging.name}
		if !group.audit {
			c.wrongInSteps[at] = true
		} else if c.wrongInSteps[at] {
			group.signature = repeatSignature
		}
	}
	all := findingKey{kind: group.kind, node: group.node}
	g := c.findings[group]
	if g == nil && c.distinct[all] >= maxDistinct-1 {
		group.signature = "\x00the rest"
		g = c.findings[group]
	}
	if g == nil {
		g = &violations{check: t.name, order: c.distinct[all], keys: map[history.Symbol]bool{}, members: map[*key]bool{}}
		c.findings[group] = g
		c.distinct[all]++
	}
	if c.judging != nil {
		g.keys[c.judging.name] = true
		if c.judging.member != history.Null {
			g.members[c.judging] = true
		}
	}
	g.ops.add(op)
	return g
}

// newWorst reports whether a violation is the group's most severe so far, and if so records
// its severity. The caller must then set the example.
func (g *violations) newWorst(severity int64) bool {
	if (g.example.lines != nil || g.example.confirm != nil) && severity <= g.severity {
		return false
	}
	g.severity = severity
	return true
}

func (c *run) listFindings() []Finding {
	groups := slices.DeleteFunc(slices.Collect(maps.Keys(c.findings)), c.onlyRepeatsSteps)
	kinds := FindingKinds()
	rank := func(group findingKey) int {
		if group.audit {
			return len(kinds) + slices.Index(kinds, group.kind)
		}
		return slices.Index(kinds, group.kind)
	}
	slices.SortFunc(groups, func(a, b findingKey) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(c.nodes[a.node].name, c.nodes[b.node].name),
			c.findings[a].order-c.findings[b].order)
	})
	list := []Finding{}
	for _, group := range groups {
		if g := c.findings[group]; g.example.confirm == nil || g.example.confirm(&g.example) {
			list = append(list, c.sizeFinding(c.finding(group, g), group, g))
		}
	}
	return list
}

func (c *run) finding(group findingKey, g *violations) Finding {
	e := &g.example
	f := Finding{Kind: group.kind, Node: c.nodes[group.node].name, Count: c.resolve(&g.ops), CountAtLeast: g.atLeast, Message: e.message}
	f.Check, f.Role, f.Anomaly, f.Cycle = g.check, c.nodes[group.node].role, e.anomaly, e.cycle
	f.Audit, f.Unsent, f.Lost = group.audit, g.unsent, e.missed != nil && e.missed.lost
	f.Steps = c.nameSteps(&g.ops)
	if len(e.keys) > 0 {
		f.Key = c.h.Text(e.keys[0])
	}
	for _, kind := range []history.Kind{history.Get, history.Scan} {
		for op := range g.ops.all() {
			if c.h.Kind(op) == kind {
				f.By = append(f.By, string(kind))
				break
			}
		}
	}
	offender := e.offender()
	f.Op = c.h.Row(int(offender)).ID
	if !e.noCauses {
		e.lines = slices.Concat(e.lines, c.parentCalls(e.lines), c.causes(e, offender))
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
	if f.Audit {
		f.Message = "in the audit, " + f.Message
	}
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

// nodeKey is a key on one node.
type nodeKey struct {
	node int32
	key  history.Symbol
}

// repeatSignature keeps apart the audit's wrong answers for keys that a step has found wrong on that node.
const repeatSignature = "\x00repeat"

// onlyRepeatsSteps reports whether a group of the audit's violations only repeats what the steps
// found on that node: wrong answers for the same keys, or else the same kind of violation.
func (c *run) onlyRepeatsSteps(group findingKey) bool {
	if !group.audit {
		return false
	}
	keys := c.findings[group].keys
	for name := range keys {
		if !c.wrongInSteps[nodeKey{group.node, name}] {
			return false
		}
	}
	group.audit = false
	return len(keys) > 0 || c.findings[group] != nil
}
