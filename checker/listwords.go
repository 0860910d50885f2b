package checker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker/internal/isolation"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/words"
)

// This file words what transactions did, and what is wrong with a list.

// wrongListExample words an anomaly that one get shows.
func (c *run) wrongListExample(a *isolation.Anomaly) example {
	read, with, member := c.stepAt(a.At), c.stepAt(a.With), c.word(a.Member)
	var why, note string
	switch a.Name {
	case isolation.Unwritten:
		why, note = "but nobody appended "+member, member+" was never written"
	case isolation.Premature:
		why, note = "but "+member+" was appended only later", member+" was not yet written"
	case isolation.Duplicate:
		why, note = "which has "+member+" twice, though it was appended once", "a member twice"
	case isolation.OwnMissing:
		why, note = "which does not end with what its own transaction had appended", "expected its own "+member
	case isolation.Lost:
		why, note = "so the append of "+member+" is lost", "expected to hold "+member
	case isolation.Stale:
		why, note = "without "+member+", whose append was committed long enough before", "expected to hold "+member
	case isolation.G1a:
		why, note = "but the transaction that appended "+member+" did not commit", member+" was aborted"
	case isolation.G1b:
		why, note = fmt.Sprintf("without the %s that was appended after %s in the same transaction", c.word(with.Value), member), "half a transaction"
	default:
		why, note = fmt.Sprintf("but its transaction appended %s only after %s", member, c.word(with.Value)), "out of order"
		if with.Value == history.Null {
			why, note = c.disagreement(read.Members, with.Members), "contradicts the other read"
		}
	}
	op := c.txnOps[a.At.Txn]
	return example{
		keys: []history.Symbol{read.Key}, lines: []line{{op: c.txnOps[a.With.Txn]}, {op, note}},
		message: fmt.Sprintf("%s read %s as %s, %s", c.nodes[c.nodeOf(c.h.Row(int(op)))].label(), c.word(read.Key), c.list(read.Members), why),
	}
}

// disagreement words where two reads of a list part, neither of which begins with the other.
func (ix *index) disagreement(members, others []history.Symbol) string {
	at := 0
	for members[at] == others[at] {
		at++
	}
	return fmt.Sprintf("whose member number %d is %s, but another read has %s there", at+1, ix.word(members[at]), ix.word(others[at]))
}

// list words the end of a list, since that is where reads differ.
func (ix *index) list(members []history.Symbol) string {
	var shown []string
	if more := len(members) - words.MaxListed; more > 0 {
		shown, members = []string{"..."}, members[more:]
	}
	for _, member := range members {
		shown = append(shown, ix.word(member))
	}
	return "[" + strings.Join(shown, ", ") + "]"
}

// describeSteps words what a transaction did, and what its gets found. Of a long one, it shows the given keys.
func (ix *index) describeSteps(op int32, keys []history.Symbol) (did, found string) {
	steps := ix.stepsOf(op)
	if len(steps) > words.MaxListed && keys != nil {
		steps = slices.DeleteFunc(slices.Clone(steps), func(s history.Access) bool { return !slices.Contains(keys, s.Key) })
	}
	var reads []string
	did = words.List(len(steps), func(i int) string {
		s := steps[i]
		if s.Value != history.Null {
			return fmt.Sprintf("append %s %s", ix.word(s.Key), ix.word(s.Value))
		}
		reads = append(reads, ix.word(s.Key)+" = "+ix.list(s.Members))
		return "get " + ix.word(s.Key)
	})
	return did, strings.Join(reads, ", ")
}
