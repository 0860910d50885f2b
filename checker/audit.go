package checker

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// Audit says how much the harness read back after the last step.
type Audit struct {
	// Keys counts those that were written or loaded, and Read those of them that were read back.
	Keys int `json:"keys"`
	Read int `json:"read"`
	// Sampled says that there were too many keys, so the newest and a seeded sample were read.
	Sampled bool `json:"sampled,omitempty"`
	// Unanswered counts the reads that the audit gave up on. Each is a finding, or has an excuse.
	Unanswered int `json:"unanswered,omitempty"`

	// planned counts the keys that it meant to read.
	planned int
}

// auditCheck holds the audit's reads to the system's promise. The checks staleness and
// linearizable do that too, so it works only when both are off. Its findings are stale reads.
var auditCheck = check{
	name:           "audit",
	help:           "every key is read back after the last step, as the system promises",
	always:         true,
	unlistedIfIdle: true,
	stage:          seesUnreportedReads,
	byKey: func(c *run, t *checkState) keyJudge {
		if !c.hasAudit || c.stateOf(checkStaleness) != nil || c.stateOf(checkLinearizable) != nil {
			return keyJudge{judge: func(*key) {}}
		}
		// With no bound on the steps' reads, they only show which writes took effect.
		s := c.newStaleness(t, staleRead, register.Allowance{Bound: register.Never})
		return keyJudge{judge: s.judgeAudited}
	},
}

// judgeAudited is judge for the audit check, which leaves the steps' own reads to other checks.
func (s *staleness) judgeAudited(k *key) {
	if !slices.ContainsFunc(s.key.Reads, func(r register.Read) bool { return r.Audit }) {
		return
	}
	defer s.hideTemporarily()()
	for i := range s.key.Reads {
		if s.key.Reads[i].Fresh {
			s.hideRead(i)
		}
	}
	s.markJudged()
	s.judgeBeforeRevocation(k)
	if _, open := s.reportConflicts(k, false); open {
		s.reportConflicts(k, true)
	}
}

// noteReadBack takes the figures from the line that ends an audit.
func (c *run) noteReadBack(i int) {
	audit := new(Audit)
	for _, counter := range c.h.Counters(i) {
		switch counter.Name {
		case history.KeysWritten:
			audit.Keys = int(counter.Value)
		case history.KeysRead:
			audit.Read = int(counter.Value)
		case history.KeysPlanned:
			audit.planned, audit.Sampled = int(counter.Value), true
		case history.Unanswered:
			audit.Unanswered = int(counter.Value)
		}
	}
	c.result.Audit = audit
}

// claimReadBack requires that an audit read every key, unless the scenario chose to go without.
func (c *run) claimReadBack() {
	audit, header := c.result.Audit, &c.h.Header
	switch {
	case header.NoAudit || header.Format < history.AuditedFormat || header.System == "":
		c.result.NoAudit = header.NoAudit
		c.requireReadAfterPowerCut()
	case c.lastLine < 0 || c.h.Kind(c.lastLine) != history.End: // claimFinished says why
	case audit == nil || c.h.StepsLen() == c.h.Len():
		c.result.addReason("No audit followed the last step, so nothing shows what was lost", "")
	case audit.Read < cmp.Or(audit.planned, audit.Keys) && audit.Unanswered == 0:
		c.result.addReason(fmt.Sprintf("The audit read back only %d of %d keys", audit.Read, audit.Keys),
			`no node has a get or a scan for the others; with "audit: false" the run goes without`)
	case audit.Read < audit.Keys && !audit.Sampled && len(c.findings) == 0:
		c.result.Warnings = append(c.result.Warnings, fmt.Sprintf(
			"a fault that cannot be undone kept the audit from reading %d of %d keys", audit.Keys-audit.Read, audit.Keys))
	}
}

// requireReadAfterPowerCut keeps a history with no audit from holding if it never looked at what its last power cut left.
func (c *run) requireReadAfterPowerCut() {
	cut, read := history.NoTime, int64(math.MinInt64)
	for i, v := range c.verbs {
		switch r := c.h.Row(i); {
		case r.Outcome() != history.OK:
		case v == gets || v == scans || v == listReads:
			read = max(read, r.Call)
		case r.Fault() && c.h.Kind(i) == powerCut:
			cut = r.Call
		}
	}
	if cut != history.NoTime && read < cut && c.hasChosenChecks() && len(c.findings) == 0 {
		c.result.addReason("No read followed the last power cut, so nothing shows what it lost", "restart the node, and read the keys back")
	}
}

// onlyAuditWrote reports whether only the audit wrote a key. Reading that back shows that the
// node works, and is no evidence for what the scenario asked.
func (ix *index) onlyAuditWrote(k *key) bool {
	return len(k.refs) > 0 && ix.verbs[k.refs[0].op].writes() && ix.row(k.refs[0].op).Audit()
}

// servingKinds are the findings which say that a node did not serve. The others say that it answered wrongly.
var servingKinds = []string{crash, wrongOutcome, unavailable, noLeader, hungOperation, damagedData}

// Repeats reports whether f is the audit's view of a finding of the steps: it is on the same
// node, and both are failures to serve, or both are wrong answers.
func (f Finding) Repeats(earlier Finding) bool {
	if !f.Audit || earlier.Audit || f.Node != earlier.Node {
		return false
	}
	if slices.Contains(servingKinds, f.Kind) {
		return slices.Contains(servingKinds, earlier.Kind)
	}
	return earlier.By != nil && earlier.Anomaly == "" && !slices.Contains(servingKinds, earlier.Kind) && earlier.Kind != tooSlow
}
