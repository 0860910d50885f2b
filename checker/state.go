package checker

import (
	"cmp"
)

// checkState is what one check has learned from the history so far.
type checkState struct {
	name      string
	check     *check
	judged    opSet
	porcupine *Coverage
	violated  bool
	// keeps is CheckResult.Keeps.
	keeps string
	// reason is the first reason to be inconclusive. checkerBug says that porcupine and the direct
	// computation disagreed.
	reason     string
	checkerBug bool
}

// stateOf returns nil for a check that is off.
func (c *run) stateOf(name string) *checkState {
	for _, t := range c.states {
		if t.name == name {
			return t
		}
	}
	return nil
}

// markInconclusive keeps the check from holding. The first reason is the one reported.
func (t *checkState) markInconclusive(reason string) { t.reason = cmp.Or(t.reason, reason) }

// promiseAudited reports whether the checks are the system's own promise, and the audit has
// tested that. The scenario asked no question, so its steps need not have given them anything to judge.
func (c *run) promiseAudited() bool { return c.h.Header.Promised && c.result.Audit != nil }

func (c *run) checkResult(t *checkState) CheckResult {
	r := CheckResult{
		Name: t.name, Value: t.check.value, Always: t.check.always, Judged: c.resolve(&t.judged), Porcupine: t.porcupine, Verdict: Inconclusive,
	}
	if r.Judged > 0 || t.violated {
		r.Keeps = t.keeps
	}
	switch {
	case t.checkerBug:
		r.Reason = "the toolkit has a bug"
	case t.violated:
		r.Verdict = Violated
	case t.reason != "":
		r.Reason = t.reason
	case r.Judged == 0 && !t.check.always && !c.promiseAudited():
		r.Reason = t.check.nothingToJudge
	default:
		r.Verdict = Held
	}
	return r
}

// hideTemporarily returns a function that restores the reads hidden after this call.
func (c *run) hideTemporarily() (restore func()) {
	from := len(c.hidden)
	return func() {
		for _, i := range c.hidden[from:] {
			c.key.Reads[i].Ignored = false
		}
		c.hidden = c.hidden[:from]
	}
}

// hideRead makes later checks ignore a read of the loaded key.
func (c *run) hideRead(read int) {
	if r := &c.key.Reads[read]; !r.Ignored {
		r.Ignored, c.hidden = true, append(c.hidden, int32(read))
	}
}
