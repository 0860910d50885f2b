package checker

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/history"
)

const (
	damagedData   = "damaged-data"
	hungOperation = "hung-operation"
)

// failuresCheck looks for the cause of each operation that did not succeed. The other checks
// pass over those operations, so without it a node could fail them all and hold.
var failuresCheck = check{
	name:           "failures",
	help:           "each operation that did not succeed has a cause",
	finds:          []findingKind{{damagedData, "said that its data is damaged"}, {hungOperation, "never answered an operation"}},
	always:         true,
	unlistedIfIdle: true,
	judge:          (*run).judgeFailures,
}

const (
	// Time-outs and refusals are tolerated while there are fewer than minFailures in a
	// series, or no more than one in failureShare.
	minFailures  = 3
	failureShare = 10
	// A busy machine can hold up one operation for overtakenWait while it answers others, and every operation for stuckWait.
	overtakenWait = int64(time.Second)
	stuckWait     = int64(3 * time.Second)
)

// saysDamaged matches the words in which systems say that stored data is not what they wrote.
var saysDamaged = regexp.MustCompile(`(?i)corrupt|checksum|\bcrc(32c?)?\b|damaged|bad magic|disk image is malformed|data loss`)

// opSeries is the clients' operations of one kind on one node, of which some failed.
type opSeries struct {
	kind history.Kind
	node int32
	// served are the operations that succeeded, and servedOnNode those of every kind that succeeded on the node.
	served       []int32
	servedOnNode *[]int32
	// writtenAnywhere are the writes that succeeded on any node.
	writtenAnywhere *[]int32
	failed          []int32
	// undisturbed counts the operations that no fault reached.
	undisturbed int
	// unexplained are the failures that have no cause.
	unexplained []int32
}

type seriesKey struct {
	kind history.Kind
	node history.Symbol
}

// isFinishedRequest reports whether operation i is one that a client sent and saw the end of.
func (ix *index) isFinishedRequest(i int) bool {
	r, kind := ix.h.Row(i), ix.h.Kind(i)
	return r.Return != history.NoTime && !r.Fault() && !r.Part() && !kind.IsMark() && !isWait(kind)
}

// needsCause reports whether operation i failed, and nothing else judges that. A step that
// expects an outcome is for the wrong-outcome check. Older formats do not say why a step was excused.
func (c *run) needsCause(i int) bool {
	r := c.h.Row(i)
	if r.Outcome() == history.OK || !c.isFinishedRequest(i) {
		return false
	}
	if !c.namesCauses() {
		return r.Expect() == "" && !r.Warmup()
	}
	return r.Expect() == "" || r.Expect() == history.Any
}

// failingSeries returns the series that have a failure which needs a cause.
func (c *run) failingSeries() (list []*opSeries) {
	written := new([]int32)
	all, onNode := map[seriesKey]*opSeries{}, map[history.Symbol]*[]int32{}
	for i := range c.h.Len() {
		if !c.needsCause(i) {
			continue
		}
		r := c.h.Row(i)
		key := seriesKey{c.h.Kind(i), r.Node}
		if onNode[r.Node] == nil {
			onNode[r.Node] = new([]int32)
		}
		if all[key] == nil {
			all[key] = &opSeries{kind: key.kind, node: c.nodeOf(r), servedOnNode: onNode[r.Node], writtenAnywhere: written}
			list = append(list, all[key])
		}
		all[key].failed = append(all[key].failed, int32(i))
	}
	for i := 0; list != nil && i < c.h.Len(); i++ {
		r := c.h.Row(i)
		if r.Outcome() != history.OK || !c.isFinishedRequest(i) || r.Opens() {
			continue
		}
		if c.verbs[i].writes() {
			*written = append(*written, int32(i))
		}
		if onNode[r.Node] == nil {
			continue
		}
		*onNode[r.Node] = append(*onNode[r.Node], int32(i))
		if s := all[seriesKey{c.h.Kind(i), r.Node}]; s != nil {
			s.served = append(s.served, int32(i))
		}
	}
	return list
}

// judgeFailures leaves other tools' histories alone, since they need not record their faults.
func (c *run) judgeFailures(t *checkState) {
	if header := &c.h.Header; !c.hasFailures || header.Scenario == "" && (!c.namesCauses() || header.System == "") {
		return
	}
	c.failing = c.failingSeries()
	c.noteRecoveries(c.failing)
	for _, s := range c.failing {
		c.judgeSeries(t, s)
	}
}

func (c *run) judgeSeries(t *checkState, s *opSeries) {
	faults, damage := c.coverOf(s, false), c.coverOf(s, true)
	for _, op := range s.served {
		if _, disturbed := faults.explains(c.h.Row(int(op))); !disturbed {
			s.undisturbed++
		}
	}
	var tolerable []int32
	for _, op := range s.failed {
		i := int(op)
		t.judged.add(op)
		if c.admitsDamage(i, damage) {
			c.reportDamage(t, op)
			continue
		}
		if why, found := c.causeOf(i, faults); found {
			c.excuse(i, why)
			continue
		}
		s.undisturbed++
		switch {
		case c.neverReturned(s, i):
			c.reportHung(t, s, op)
		case c.tolerance(s, i) != "":
			tolerable = append(tolerable, op)
		default:
			s.unexplained = append(s.unexplained, op)
		}
	}
	if len(tolerable) >= minFailures && len(tolerable)*failureShare > s.undisturbed {
		s.unexplained = append(s.unexplained, tolerable...)
		return
	}
	for _, op := range tolerable {
		c.excuse(int(op), cause{rule: c.tolerance(s, int(op))})
	}
}

// causeOf returns the rule that explains a failure, however many like it there are.
func (c *run) causeOf(i int, faults cover) (why cause, found bool) {
	r := c.h.Row(i)
	if c.rightlyRefused(i) {
		return cause{rule: string(history.ByFollower)}, true
	}
	if why, found := faults.explains(r); found {
		return why, true
	}
	switch given := c.h.Excuse(i); {
	case given != "" && given != history.ByFollower && !c.declined(i):
		why.rule = string(given)
	case c.lostRace(i):
		why.rule = byLostRace
	case c.afterShortage(r):
		why.rule = byMachine
	case c.followsSuspension(r):
		why.rule = bySuspension
	case c.nodes[c.nodeOf(r)].probed && c.isProbe(i):
		why.rule = byAvailability
	}
	return why, why.rule != ""
}

// declined reports whether the system refused an operation of a load, as it may at any time.
func (c *run) declined(i int) bool {
	r := c.h.Row(i)
	return r.Outcome() == history.Refused && r.Expect() == "" && (c.h.Excuse(i) == history.BySystem || c.saysItFollows(i))
}

// tolerance returns the rule that explains a failure as long as it is rare, or "".
func (c *run) tolerance(s *opSeries, i int) string {
	r := c.h.Row(i)
	switch {
	case !c.namesCauses():
		return byOldFormat
	case c.declined(i):
		return byDeclining
	case r.Expect() == "" && c.timedOut(i) && !c.wasOvertaken(s, r) && len(c.calledFrom(*s.servedOnNode, r.Call)) > 0:
		return bySlowness
	}
	return ""
}

func (c *run) timedOut(i int) bool {
	return history.IsTimeout(c.h.Row(i).Outcome(), c.h.Error(i))
}

// wasOvertaken reports whether the node answered an operation of the same series from start to
// end in the middle half of r's wait. The node was then not merely slow.
func (c *run) wasOvertaken(s *opSeries, r *history.Row) bool {
	quarter := (r.Return - r.Call) / 4
	for _, op := range c.calledFrom(s.served, r.Call+quarter) {
		if later := c.h.Row(int(op)); later.Call > r.Return-quarter {
			break
		} else if later.Return <= r.Return-quarter {
			return true
		}
	}
	return false
}

// neverReturned reports whether an operation waited in vain for long, while its node answered
// others like it, or answered none again before the steps ended.
func (c *run) neverReturned(s *opSeries, i int) bool {
	if !c.namesCauses() || !c.timedOut(i) {
		return false
	}
	r := c.h.Row(i)
	waited, later := c.suspensions.Ran(r.Call, r.Return), c.calledFrom(s.served, r.Call)
	stuck := len(later) == 0 || c.h.Row(int(later[0])).Audit() && !r.Audit()
	return waited >= stuckWait && stuck || waited >= overtakenWait && c.wasOvertaken(s, r)
}

// admitsDamage reports whether an error says that data is damaged, and nothing has damaged it.
// To kill a node or to cut its power is no damage, and expect=any does not allow it.
func (c *run) admitsDamage(i int, damage cover) bool {
	r, given := c.h.Row(i), c.h.Excuse(i)
	if !c.namesCauses() || given == history.ByInjectedError || given == history.BySystem && r.Outcome() != history.Refused || c.afterShortage(r) {
		return false
	}
	text := c.h.Error(i)
	if key := c.h.Text(r.Key); saysDamaged.MatchString(key) {
		text = strings.ReplaceAll(text, key, "")
	}
	_, explained := damage.explains(r)
	return !explained && saysDamaged.MatchString(text)
}

func (c *run) reportDamage(t *checkState, op int32) {
	if g := c.report(t, damagedData, op, ""); g.newWorst(0) {
		g.example = c.failureExample(op, withCause("said that data is damaged, and no fault had damaged any", words.Error(c.h.Error(int(op)))))
	}
}

func (c *run) reportHung(t *checkState, s *opSeries, op int32) {
	g := c.report(t, hungOperation, op, string(s.kind))
	if !g.newWorst(0) {
		return
	}
	r := c.h.Row(int(op))
	what := "got no answer in " + words.Duration(c.suspensions.Ran(r.Call, r.Return)) + ", with no fault to explain it"
	if g.unsent = c.unsentBehind(int(op)); g.unsent > 0 {
		what += fmt.Sprintf("; %d more were left unsent behind it", g.unsent)
	}
	g.example = c.failureExample(op, what)
}

// unsentBehind counts the operations of the same kind and node that fell due later, and were never sent.
func (c *run) unsentBehind(hung int) (count int) {
	for i := hung; i < c.h.Len(); i++ {
		if c.h.Kind(i) != history.Unsent || c.h.Row(i).Node != c.h.Row(hung).Node {
			continue
		}
		if args := c.h.Op(i).Args; len(args) == 2 && args[0] == string(c.h.Kind(hung)) {
			unsent, _ := strconv.Atoi(args[1])
			count += unsent
		}
	}
	return count
}

// failureExample shows an operation that failed, after the last of its kind that did not.
func (c *run) failureExample(op int32, what string) example {
	r := c.h.Row(int(op))
	e := example{
		lines:   []line{{op: op}},
		since:   new(c.lastSuccess(op)),
		message: fmt.Sprintf("%s on %s %s", words.Clip(string(c.h.Kind(int(op)))), c.nodes[c.nodeOf(r)].label(), what),
	}
	if r.Key != history.Null {
		e.keys = []history.Symbol{r.Key}
	}
	return e
}

// claimExplainedFailures requires a cause of each failure. A finding that the node did not serve counts as a cause.
func (c *run) claimExplainedFailures() {
	for _, s := range c.failing {
		if len(s.unexplained) == 0 {
			continue
		}
		if c.reported(s.node, servingKinds...) {
			for _, op := range s.unexplained {
				c.excuse(int(op), cause{rule: byFinding})
			}
			continue
		}
		c.result.addReason(fmt.Sprintf("%d of %d %s operations on %s failed, with no fault to explain it",
			len(s.unexplained), s.undisturbed, words.Clip(string(s.kind)), c.nodes[s.node].label()), words.Error(c.h.Error(int(s.unexplained[0]))))
	}
	c.warnOfTolerated()
}

// warnOfTolerated points to the failures that were excused only because they were rare.
func (c *run) warnOfTolerated() {
	for _, e := range c.result.Excuses {
		if (e.Rule == bySlowness || e.Rule == byDeclining || e.Rule == byOldFormat) && len(c.result.Warnings) < maxReasons {
			how := map[string]string{bySlowness: "timed out", byDeclining: "met a refusal", byOldFormat: "failed"}[e.Rule]
			c.result.Warnings = append(c.result.Warnings, fmt.Sprintf("%s on %s %s, with no fault to explain it", words.Count(e.Operations, "operation"), words.Clip(e.Node), how))
		}
	}
}
