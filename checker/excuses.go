package checker

import (
	"slices"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/history"
)

// Excuse is one rule that let some operations on one node fail, or show less than usual.
type Excuse struct {
	// Rule is one of those in docs/reference/audit.md.
	Rule string `json:"rule"`
	Node string `json:"node"`
	// Fault is the id of the fault or crash, if the rule is about one.
	Fault int64 `json:"fault,omitempty"`
	// Keys has the first few keys of those operations.
	Keys []string `json:"keys,omitempty"`
	// FromNS is the first call among the operations, and ToNS the last return.
	FromNS     int64 `json:"from_ns"`
	ToNS       int64 `json:"to_ns"`
	Operations int   `json:"operations"`
}

// The rules that the checker applies. Those that only the harness knows are a history.Excuse.
const (
	byFault        = "fault"
	byCrash        = "crash"
	byLostRace     = "lost-race"
	byAvailability = "availability"
	byFinding      = "finding"
	byMachine      = "machine"
	bySuspension   = "suspension"
	bySlowness     = "slow"
	byDeclining    = "declined"
	byOldFormat    = "rare-in-old-history"
	byDamagedFile  = "damaged-file"
	byRevocation   = "may-be-lost"
)

const maxExcusedKeys = 8

// cause is a rule, and the id of the fault that it is about, if any.
type cause struct {
	rule  string
	fault int64
}

type excuseKey struct {
	cause
	node history.Symbol
}

// excuse records in the result that a cause excused operation i.
func (c *run) excuse(i int, why cause) {
	r := c.h.Row(i)
	at, found := c.excuseAt[excuseKey{why, r.Node}]
	if !found {
		at = len(c.result.Excuses)
		c.excuseAt[excuseKey{why, r.Node}] = at
		c.result.Excuses = append(c.result.Excuses, Excuse{Rule: why.rule, Node: c.h.Text(r.Node), Fault: why.fault, FromNS: r.Call})
	}
	e := &c.result.Excuses[at]
	e.Operations++
	e.FromNS, e.ToNS = min(e.FromNS, r.Call), max(e.ToNS, r.Call, r.Return)
	if key := c.h.Text(r.Key); key != "" && len(e.Keys) < maxExcusedKeys && !slices.Contains(e.Keys, key) {
		e.Keys = append(e.Keys, key)
	}
}

// excuseAnswers records the reads that had to show less, and the writes that a system was allowed to lose.
func (c *run) excuseAnswers() {
	for i, v := range c.verbs {
		if v.writes() && c.revoked(int32(i)) {
			c.excuse(i, cause{rule: byRevocation})
		} else if !v.writes() && c.h.Row(i).Excused() {
			c.excuse(i, cause{rule: byDamagedFile})
			c.result.ExcusedReads++
		}
	}
	if c.result.ExcusedReads > 0 {
		c.result.Warnings = append(c.result.Warnings,
			"a damaged file excused "+words.Count(c.result.ExcusedReads, "read")+" from showing some acknowledged writes")
	}
}
