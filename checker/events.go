package checker

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/history"
)

const (
	crash        = "crash"
	wrongOutcome = "wrong-outcome"
)

// crashCheck is run by judgeEvents, as is outcomeCheck.
var crashCheck = check{
	name:   crash,
	help:   "no node ends unasked",
	finds:  []findingKind{{crash, "ended unasked"}},
	always: true,
}

var outcomeCheck = check{
	name:   wrongOutcome,
	help:   "each step ends as its expect= says",
	finds:  []findingKind{{wrongOutcome, "gave a step the wrong outcome"}},
	always: true,
}

// judgeEvents judges what each line says by itself: crashes, outcomes, faults,
// counters and how the run ended.
func (c *run) judgeEvents() {
	c.result.Faults = []Fault{}
	counters := map[Counter]int64{} // by node and name
	// failing has, by node, the finding of a wrong outcome that no success has followed.
	failing := map[int32]*violations{}
	for i := range c.h.Len() {
		r, kind := c.h.Row(i), c.h.Kind(i)
		if kind == history.ReadBack && r.Audit() {
			c.noteReadBack(i)
			continue
		}
		for _, counter := range c.h.Counters(i) {
			counters[Counter{Node: c.h.Text(r.Node), Name: counter.Name}] = counter.Value
		}
		if v := c.verbs[i]; v == gets || v == scans {
			c.phantoms.judged.add(int32(i))
		}
		switch {
		case kind == history.Exit && !c.afterShortage(r):
			c.reportCrash(i)
		case kind == history.Abort:
			c.lastLine = i
		case kind == history.Void && c.h.Header.Format > history.Format:
			c.lastLine, c.void = i, withCause("Nothing in this run is evidence", strings.TrimSuffix(c.h.Op(i).Error, "."))+"."
		case kind == history.End:
			if c.lastLine < 0 {
				c.lastLine = i
			}
		case r.Fault() && r.Audit() && r.Outcome() == history.OK: // the audit's healing is no part of the scenario
		case r.Fault():
			c.result.addFault(c.h.Op(i))
		case r.Expect() != "" && r.Expect() != history.Any && r.Return != history.NoTime:
			c.judgeOutcome(i, failing)
		}
	}
	c.result.Counters = make([]Counter, 0, len(counters))
	for counter, value := range counters {
		counter.Value = value
		c.result.Counters = append(c.result.Counters, counter)
	}
	slices.SortFunc(c.result.Counters, func(a, b Counter) int { return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Name, b.Name)) })
}

func (r *Result) addFault(op history.Op) {
	f := Fault{
		ID: op.ID, Op: string(op.Kind), Node: op.Node, Peer: op.Peer, Args: slices.Clone(op.Args), Call: op.Call,
		Undoes: op.Undoes, Landed: op.Outcome == history.OK, Proof: op.Proof, Error: op.Error,
	}
	r.Faults = append(r.Faults, f)
	if _, files, found := strings.Cut(f.Proof, history.UnseenWrites); found {
		warning := "a power cut of " + words.Clip(f.Node) + " proves less than a real one: " + history.UnseenWrites + words.Error(files)
		if len(r.Warnings) < maxReasons && !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
}

func (c *run) reportCrash(i int) {
	if c.excusedInAudit(i) {
		return
	}
	node := c.nodeOf(c.h.Row(i))
	c.crashes.judged.add(int32(i))
	if g := c.report(c.crashes, crash, int32(i), errorSignature(c.h.Op(i).Error)); g.newWorst(0) {
		g.example = example{
			lines:   []line{{op: int32(i)}},
			since:   new(int32(0)),
			message: withCause(c.nodes[node].label()+" ended unasked", words.Error(c.h.Op(i).Error)),
		}
	}
}

// excusedInAudit reports whether the audit met trouble that a fault which cannot be undone explains.
func (c *run) excusedInAudit(i int) bool {
	if !c.h.Row(i).Audit() {
		return false
	}
	why, found := c.lastingFault(i)
	if found {
		c.excuse(i, why)
	}
	return found
}

// variableParts are the parts of an error that differ between two of one cause.
var variableParts = regexp.MustCompile(`"[^"]*"|'[^']*'|\S*[/\d]\S*`)

func errorSignature(text string) string {
	return variableParts.ReplaceAllString(text[:min(len(text), words.MaxError)], "")
}

// judgeOutcome keeps wrong outcomes apart by verb and error. But once a node's
// step has failed, the failures that follow it unbroken are only its consequences.
func (c *run) judgeOutcome(i int, failing map[int32]*violations) {
	r := c.h.Row(i)
	node := c.nodeOf(r)
	g := failing[node]
	delete(failing, node)
	c.outcomes.judged.add(int32(i))
	if r.Outcome() == r.Expect() || c.afterShortage(r) || c.excusedInAudit(i) {
		return
	}
	if g != nil && r.Audit() { // the node has not served since a step found that
		failing[node] = g
		return
	}
	if g == nil || r.Outcome() == history.OK {
		g = c.report(c.outcomes, wrongOutcome, int32(i), fmt.Sprint(c.h.Kind(i), r.Outcome(), r.Expect(), errorSignature(c.h.Op(i).Error)))
	}
	if r.Outcome() != history.OK {
		failing[node] = g
	}
	g.ops.add(int32(i))
	if !g.newWorst(0) {
		return
	}
	what := fmt.Sprintf("%s on %s ended as %s, not %s", words.Clip(string(c.h.Kind(i))), c.nodes[node].label(), r.Outcome(), r.Expect())
	g.example = example{
		lines:   []line{{int32(i), "expected " + string(r.Expect())}},
		since:   new(c.lastSuccess(int32(i))),
		message: withCause(what, words.Error(c.h.Op(i).Error)),
	}
	if r.Key != history.Null {
		g.example.keys = []history.Symbol{r.Key}
	}
}
