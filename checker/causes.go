package checker

import (
	"slices"
	"sort"
	"strings"

	"github.com/stalemate-dev/stalemate/checker/internal/register"

	"github.com/stalemate-dev/stalemate/history"
)

const (
	// A witness shows at most this many faults on files, other faults, and steps.
	maxFileCauses  = 4
	maxOtherCauses = 2
	// causeReach is how many steps a search for causes looks at.
	causeReach = 256
)

// causes returns the faults and steps that may have brought about an offending
// operation. They prove nothing, but are where a reader will look first.
func (c *run) causes(e *example, offender int32) (lines []line) {
	from := e.first()
	if e.missed != nil {
		lines = c.firstOfEachKind(c.faultsBetween(e.missed.lastSeen, e.missed.firstMissed))
	}
	if lines == nil {
		lines = c.lastFaults(c.faultsBetween(from, offender))
	}
	steps := c.systemSteps()
	end, _ := slices.BinarySearch(steps, offender)
	var kinds []history.Kind
	for _, op := range slices.Backward(steps[max(0, end-causeReach):end]) {
		r, kind := c.h.Row(int(op)), c.h.Kind(int(op))
		if op < from || len(kinds) == maxOtherCauses {
			break
		}
		// The open that follows a restart adds nothing to the fault before it. The end of a skew is a jump of its own.
		if (!r.Fault() || kind == unskew) && (!r.Opens() || lines == nil) && !c.onUnrelatedNode(op, offender) && !slices.Contains(kinds, kind) {
			kinds, lines = append(kinds, kind), append(lines, line{op: op})
		}
	}
	return lines
}

// parentCalls returns the operations that the lines are part of, such as the commit that wrote
// a batch, and those whose moment the lines read.
func (c *run) parentCalls(lines []line) (calls []line) {
	for _, l := range lines {
		if m, found := c.moments[l.op]; found {
			calls = append(calls, line{op: m.op})
		}
		if l.op >= 0 && c.h.Row(int(l.op)).Part() {
			if at, found := c.h.Index(c.h.Op(int(l.op)).PartOf); found {
				calls = append(calls, line{op: int32(at)})
			}
		}
	}
	return calls
}

// faultsBetween returns the faults that were in force at some time between two operations.
// Faults on files have lasting effects, so if there are any, only they are returned.
func (c *run) faultsBetween(from, offender int32) []line {
	var onFiles, others []line
	for _, w := range c.windows {
		over := w.To != history.NoTime && from >= 0 && w.To < c.h.Row(int(from)).Call
		if op := int32(w.Index); op < offender && !over && !c.onUnrelatedNode(op, offender) {
			if c.onFile(w.Index) {
				onFiles = append(onFiles, line{op: op})
			} else {
				others = append(others, line{op: op})
			}
		}
	}
	if onFiles != nil {
		return onFiles
	}
	return others
}

// lastFaults picks the faults that came just before an offending operation.
func (c *run) lastFaults(faults []line) []line {
	most := maxOtherCauses
	if faults != nil && c.onFile(int(faults[0].op)) {
		most = maxFileCauses
	}
	return faults[max(0, len(faults)-most):]
}

// firstOfEachKind picks the faults in which a write may have gone missing. A write that
// outlived one kill would mostly outlive the next, so the first of each kind is the likeliest.
func (c *run) firstOfEachKind(faults []line) (picked []line) {
	if len(faults) <= maxOtherCauses || c.onFile(int(faults[0].op)) {
		return faults[:min(len(faults), maxFileCauses)]
	}
	for _, fault := range faults {
		sameKind := func(l line) bool { return c.h.Kind(int(l.op)) == c.h.Kind(int(fault.op)) }
		if len(picked) < maxFileCauses && !slices.ContainsFunc(picked, sameKind) {
			picked = append(picked, fault)
		}
	}
	return picked
}

// onFile reports whether a fault names a file: it has no peer, and an argument that is not
// a parameter or an offset. A wipe with no argument takes every file.
func (c *run) onFile(fault int) bool {
	op := c.h.Op(fault)
	named := slices.ContainsFunc(op.Args, func(arg string) bool { return !strings.Contains(arg, "=") })
	return op.Fault && op.Peer == "" && op.Kind != skew && (named || op.Kind == "wipe")
}

// onUnrelatedNode reports whether an operation is on a node that cannot have affected the
// offender's: another node of the same role, which takes no writes and is not the operation's
// peer.
func (c *run) onUnrelatedNode(op, offender int32) bool {
	n, victim := &c.nodes[c.nodeOf(c.h.Row(int(op)))], &c.nodes[c.nodeOf(c.h.Row(int(offender)))]
	return n != victim && n.role != "" && n.role == victim.role && !n.written && c.h.Op(int(op)).Peer != victim.name
}

// systemSteps lists the faults that landed and the system's own operations, such
// as a flush, that may have had an effect. Reads, writes and catch-ups are not among them.
func (c *run) systemSteps() []int32 {
	if c.cachedSteps != nil {
		return c.cachedSteps
	}
	c.cachedSteps = []int32{}
	for i, v := range c.verbs {
		if v != other {
			continue
		}
		r, kind := c.h.Row(i), c.h.Kind(i)
		effective := r.Outcome() == history.OK || r.Outcome() == history.Unknown
		own := verbOf(kind) == other && kind != history.CatchUp && !kind.IsMark() && r.Key == history.Null && c.h.Counters(i) == nil
		if effective && (r.Fault() || own && !c.madeOfReads(i)) {
			c.cachedSteps = append(c.cachedSteps, int32(i))
		}
	}
	return c.cachedSteps
}

// madeOfReads reports whether an operation's parts, which follow it, are reads.
func (ix *index) madeOfReads(i int) bool {
	if i+1 == ix.h.Len() || !ix.h.Row(i+1).Part() {
		return false
	}
	v := verbOf(ix.h.Kind(i + 1))
	return (v == gets || v == scans) && ix.h.Op(i+1).PartOf == ix.h.Row(i).ID
}

// inScript reports whether a read is a step on a node with no load. Under load,
// steps fall at random, and telling reads apart by them would split one bug into many.
func (c *run) inScript(read int32) bool {
	r := c.row(read)
	return r.Expect() != "" && !r.Audit() && !c.nodes[c.nodeOf(r)].loaded
}

// firstCause names the first fault or step between an operation and a read, which
// tells apart two violations of one script.
func (c *run) firstCause(after, read int32) string {
	if !c.inScript(read) {
		return ""
	}
	steps := c.systemSteps()
	steps = steps[sort.Search(len(steps), func(i int) bool { return steps[i] > after }):]
	for _, op := range steps[:min(len(steps), causeReach)] {
		if op > read {
			break
		}
		if !c.onUnrelatedNode(op, read) {
			return string(c.h.Kind(int(op)))
		}
	}
	return ""
}

// lastSuccess returns the node's last operation before op that was of the same
// kind and succeeded, or else the history's first.
func (c *run) lastSuccess(op int32) int32 {
	node, kind := c.h.Row(int(op)).Node, c.h.Kind(int(op))
	for i := int(op) - 1; i > 0; i-- {
		if r := c.h.Row(i); r.Node == node && r.Outcome() == history.OK && c.h.Kind(i) == kind {
			return int32(i)
		}
	}
	return 0
}

func witnessLines(h register.History) (lines []line) {
	for _, w := range h.Writes {
		lines = append(lines, line{op: w.Op})
	}
	for _, r := range h.Reads {
		lines = append(lines, line{op: r.Op})
	}
	return lines
}

// catchUpOf returns the catch-up or open whose call is the read's since, or -1.
func (ix *index) catchUpOf(r *register.Read) int32 {
	found := int32(-1)
	since := ix.h.Row(int(r.Op)).Since
	if r.Fresh || since == history.NoTime {
		return found
	}
	first := sort.Search(ix.h.Len(), func(i int) bool { return ix.h.Row(i).Call >= since })
	for i := first; i < ix.h.Len() && ix.h.Row(i).Call == since; i++ {
		row, kind := ix.h.Row(i), ix.h.Kind(i)
		if ix.nodeOf(row) != r.Node || verbOf(kind) != other {
			continue
		}
		found = int32(i)
		if kind == history.CatchUp || row.Opens() {
			break
		}
	}
	return found
}
