package checker

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
)

// The waits that a scenario records beside the reads that they are made of.
const (
	awaitKind      history.Kind = "await"
	visibleKind    history.Kind = "visible"
	freshAfterKind              = "fresh-after-"
)

func isWait(kind history.Kind) bool {
	return kind == awaitKind || kind == visibleKind || strings.HasPrefix(string(kind), freshAfterKind)
}

// attempts counts operations, and those of them that tested something.
type attempts struct{ made, useful int }

func (a *attempts) add(useful bool) {
	if a.made++; useful {
		a.useful++
	}
}

func (a attempts) noneUseful() bool { return a.made > 0 && a.useful == 0 }

// requireEvidence keeps a run that tested nothing from holding, and warns of
// operations that were judged less strictly, or not at all.
func (c *run) requireEvidence() {
	var all, writes attempts
	ignored := map[history.Kind]int{}
	for i, v := range c.verbs {
		r := c.h.Row(i)
		if v == other {
			kind := c.h.Kind(i)
			if r.Fault() || kind.IsMark() {
				continue
			}
			if kind == awaitKind {
				c.requireAwaitedWrite(i)
			}
			if r.Key != history.Null && verbOf(kind) == other && c.h.Header.Scenario == "" {
				ignored[kind]++
			}
		}
		outcome := r.Outcome()
		intended := outcome == history.OK || outcome == r.Expect()
		if all.add(intended); v.writes() {
			writes.add(intended || outcome == history.Unknown)
		} else if r.Excused() {
			c.result.ExcusedReads++
		}
	}
	switch {
	case len(c.findings) > 0: // a violation is evidence
	case all.noneUseful():
		c.result.addReason(fmt.Sprintf("No operation succeeded, of %d", all.made), "")
	case writes.noneUseful():
		c.result.addReason(fmt.Sprintf("No write succeeded, of %d", writes.made), "")
	}
	c.requireReadAfterPowerCut()
	if kinds := sortedKeys(ignored); len(kinds) > 0 {
		c.result.Warnings = append(c.result.Warnings, "operations with a key were timed but not judged, as no check knows their op: "+
			listed(len(kinds), func(i int) string { return fmt.Sprintf("%s (%d)", clip(string(kinds[i])), ignored[kinds[i]]) }))
	}
	if c.result.ExcusedReads > 0 {
		c.result.Warnings = append(c.result.Warnings, fmt.Sprintf(
			"a damaged file excused %s from showing some acknowledged writes", counted(c.result.ExcusedReads, "read")))
	}
}

// requireReadAfterPowerCut keeps a run from holding if it never looked at what its last power cut left.
func (c *run) requireReadAfterPowerCut() {
	cut, read := history.NoTime, int64(math.MinInt64)
	for i, v := range c.verbs {
		switch r := c.h.Row(i); {
		case r.Outcome() != history.OK:
		case v == gets || v == scans:
			read = max(read, r.Call)
		case r.Fault() && c.h.Kind(i) == "power-cut":
			cut = r.Call
		}
	}
	asked := slices.ContainsFunc(c.states, func(s *checkState) bool { return !s.check.always })
	if cut != history.NoTime && read < cut && asked && len(c.findings) == 0 {
		c.result.addReason("No read followed the last power cut, so nothing shows what it lost", "restart the node, and read the keys back")
	}
}

// requireAwaitedWrite makes the run inconclusive if an await names a key that nothing wrote,
// since such a wait ends at the first answer. After a fault it is allowed, as a way to wait
// until a node serves.
func (c *run) requireAwaitedWrite(i int) {
	r := c.h.Row(i)
	if r.Outcome() != history.OK || r.Key == history.Null || len(c.windows) > 0 && c.windows[0].Index < i {
		return
	}
	if at := c.keyAt[r.Key]; at == 0 || c.keys[at-1].written == 0 {
		c.result.addReason(fmt.Sprintf("The await of key %s on %s tested nothing", c.word(r.Key), c.nodes[c.nodeOf(r)].label()),
			"no step wrote that key")
	}
}

// reported reports whether a node has a finding of one of these kinds.
func (c *run) reported(node int32, kinds ...string) bool {
	for group := range c.findings {
		if group.node == node && slices.Contains(kinds, group.kind) {
			return true
		}
	}
	return false
}
