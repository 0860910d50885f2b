package checker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/internal/duration"
)

const (
	checkStaleness = "staleness"
	staleRead      = "stale-read"
)

var stalenessCheck = check{
	name:           checkStaleness,
	help:           "reads return every write acknowledged a DURATION before them, or before the last catch-up",
	finds:          []findingKind{{staleRead, "served a stale value of %s"}},
	nothingToJudge: "no read had to return an acknowledged write",
	parse:          parseStaleness,
	stage:          seesUnreportedReads,
}

func parseStaleness(c *check, value string) error {
	allowed := register.Allowance{CatchUp: true}
	if c.value = cmp.Or(scalar(value), "catch-up"); c.value != "catch-up" {
		bound, err := duration.Parse(c.value)
		if err != nil {
			return fmt.Errorf("%w, or catch-up", err)
		}
		allowed, c.value = register.Allowance{Bound: int64(bound)}, bound.String()
	}
	if allowed.Bound > 0 {
		c.nothingToJudge += ", as none began " + c.value + " after one was acknowledged"
	}
	c.allowance = allowed
	c.byKey = func(r *run, t *checkState) keyJudge {
		s := r.newStaleness(t, staleRead, allowed)
		return keyJudge{judge: s.judge, finish: func() {
			s.blameContradictions()
			s.requireEveryNode()
		}}
	}
	return nil
}

const (
	// maxDirectRounds and maxBlames limit the search for more offenders on a key
	// that is known to fail.
	maxDirectRounds = 4
	maxBlames       = 64
	// A re-check first takes a prefix of a key, which is cheap whatever its shape.
	firstPrefix     = 1024
	stepsPerRecheck = 30
)

// staleness judges each key under an allowance, which says how stale a read may be.
// Linearizability is the same check with no allowance.
type staleness struct {
	*run
	*checkState
	kind               string
	allowance          register.Allowance
	decider, rechecker *register.Solver
	contradictions     []contradiction
	tested             []bool // by node: it answered a read that had to return an acknowledged write
	suspects           []bool // by node: some read of it is stale, whatever other reads say
}

func (c *run) newStaleness(t *checkState, kind string, p register.Allowance) *staleness {
	t.porcupine = new(Coverage)
	return &staleness{
		run: c, checkState: t, kind: kind, allowance: p,
		decider: c.searcher(1), rechecker: c.solver(recheckShare),
		tested: make([]bool, len(c.nodes)), suspects: make([]bool, len(c.nodes)),
	}
}

func (s *staleness) judge(k *key) {
	if !s.onlyAuditWrote(k) {
		s.markJudged()
	}
	s.porcupine.OfKeys++
	s.porcupine.OfOperations += s.key.Size()
	defer s.hideTemporarily()()
	s.judgeBeforeRevocation(k)
	var found, open, rejected bool
	if s.Engine != Porcupine {
		found, open = s.reportConflicts(k, false)
	} else {
		s.key.Conflicts(s.allowance, func(c register.Conflict) {
			node := s.key.Reads[c.Read].Node
			s.suspects[node] = s.suspects[node] || c.Certain
		})
	}
	passedUnderBound := !s.allowance.CatchUp && s.passesAt <= s.allowance.Bound && s.passesAt != register.Never
	switch {
	case open || found && (s.key.HasCAS() || s.key.Direct):
	case s.decider.IsDirect(s.key), passedUnderBound:
		s.countAnswer(k, register.Legal)
	default:
		answer := s.decider.Decide(s.key, s.allowance)
		rejected = answer == register.Illegal
		s.countAnswer(k, answer)
	}
	if open || rejected {
		s.contradictions = append(s.contradictions, contradiction{k, slices.Clone(s.hidden), rejected})
	} else if !found {
		s.requireAbsenceAtCreates(k)
	}
}

// countAnswer notes how much of a key porcupine has covered, given the decider's answer for it.
func (s *staleness) countAnswer(k *key, answer register.Answer) {
	switch {
	case answer == register.Unknown:
		s.outOfBudget(s.checkState, s.decider, k)
	case s.Engine == Porcupine:
		s.porcupine.Keys++
		s.porcupine.Operations += s.key.Size()
	case answer == register.Legal:
		s.recheck(k)
	}
}

// contradiction is a key that still fails once the plainly stale reads are hidden. The
// remaining reads contradict each other, and any of them may be the wrong one.
type contradiction struct {
	key    *key
	hidden []int32
	// rejected says that a search has found it to fail.
	rejected bool
}

// blameContradictions runs after the last key, so that it can blame a node that was stale on
// some other key before a node that never was.
func (s *staleness) blameContradictions() {
	for group := range s.findings {
		s.suspects[group.node] = s.suspects[group.node] || group.kind == s.kind || group.kind == lostRead
	}
	for _, d := range s.contradictions {
		s.load(d.key, s.key)
		s.judging = d.key
		s.key.Link(func(*register.Read) {})
		s.hidden = s.hidden[:0]
		for _, i := range d.hidden {
			s.hideRead(int(i))
		}
		for i := range s.key.Reads {
			if r := &s.key.Reads[i]; s.suspects[r.Node] {
				r.Suspicion = register.Suspect
			}
		}
		found := false
		for round, again := 0, s.Engine != Porcupine; again && round < maxDirectRounds; round++ {
			// A round finds one conflict for each write, so hiding its reads may reveal more.
			again, _ = s.reportConflicts(d.key, true)
			found = found || again
		}
		if d.rejected && !found || !s.key.Direct && (!found || !s.key.HasCAS()) {
			s.reportBySearch(d.key, d.rejected && !found)
		}
	}
	s.judging = nil
}

func (s *staleness) markJudged() {
	acknowledged := register.BeforeAll
	if s.kind == staleRead {
		acknowledged = firstAcknowledged(s.key.Writes)
	} else if !s.everWritten() {
		return
	}
	if s.allowance.Bound > 0 && acknowledged != register.Never {
		acknowledged-- // a read at the very bound tests it, so a history holds at its own staleness_ns
	}
	for i := range s.key.Reads {
		if r := &s.key.Reads[i]; s.allowance.Start(r) > acknowledged {
			s.mark(&s.judged, r, s.allowance, acknowledged)
			s.tested[r.Node] = true
		}
	}
	for _, w := range s.key.Writes {
		if w.CAS && w.Return != register.Never {
			s.judged.add(w.Op)
		}
	}
}

// everWritten reports whether a write of the loaded key was acknowledged or read.
// Until then, its reads test nothing.
func (s *staleness) everWritten() bool {
	return firstAcknowledged(s.key.Writes) != register.Never ||
		slices.ContainsFunc(s.key.Reads, func(r register.Read) bool { return r.Value != s.key.Writes[0].Value })
}

func firstAcknowledged(writes []register.Write) int64 {
	first := register.Never
	for i := 1; i < len(writes) && writes[i].Call < first; i++ {
		first = min(first, writes[i].Return)
	}
	return first
}

func (s *staleness) requireEveryNode() {
	if len(s.judged.words) == 0 || s.h.Header.Promised {
		return
	}
	var idle []string
	for i := range s.nodes {
		if s.nodes[i].asked && !s.tested[i] {
			idle = append(idle, s.nodes[i].label())
		}
	}
	slices.Sort(idle)
	if len(idle) > 0 {
		s.markInconclusive(words.List(len(idle), func(i int) string { return idle[i] }) + " answered no read that had to return an acknowledged write")
	}
}

// reportConflicts reports and hides the reads that the direct computation finds stale. A read that is
// wrong only if another read is right is left open, unless blameEither is set.
func (s *staleness) reportConflicts(k *key, blameEither bool) (found, open bool) {
	var worst map[*violations]*register.Conflict
	s.key.Conflicts(s.allowance, func(c register.Conflict) {
		open = open || c.Contested
		if !c.Certain && !blameEither {
			return
		}
		r := &s.key.Reads[c.Read]
		g := s.report(s.checkState, s.kind, r.Op, s.signature(r, s.key.Newer(c)))
		s.mark(&g.ops, r, s.allowance, c.Overwritten)
		s.noteMissing(s.kind, r, s.allowance, c.Overwritten)
		s.hideRead(c.Read)
		if worst == nil {
			worst = map[*violations]*register.Conflict{}
		}
		if w := worst[g]; w == nil {
			worst[g] = new(c)
		} else if c.Lag > w.Lag {
			*w = c
		}
	})
	for g, c := range worst {
		if g.newWorst(c.Lag) {
			g.example = s.example(k, s.key.Witness(*c), c)
		}
	}
	return worst != nil, open
}

// signature tells scripted stale reads apart, by what they missed and by the step
// that followed the write. The write may be nil.
func (s *staleness) signature(r *register.Read, missed *register.Write) string {
	if r == nil || missed == nil || !s.inScript(r.Op) {
		return ""
	}
	what := "an update"
	if r.Value == register.Absent {
		what = "a key"
	} else if missed.Value == register.Absent {
		what = "a delete"
	}
	return what + " " + s.firstCause(missed.Op, r.Op)
}

// reportBySearch searches the reads that are not hidden. It hides each read that the search
// blames and asks again, so that every wrong read is found.
func (s *staleness) reportBySearch(k *key, rejected bool) {
	var w register.Witness
	for blames := 0; ; blames++ {
		answer := register.Illegal
		if blames == 0 && rejected {
			w = s.decider.Explain(s.key.History, s.allowance)
		} else {
			w, answer = s.decider.NextWitness(s.key.History, s.allowance, w)
		}
		if answer == register.Unknown {
			s.outOfBudget(s.checkState, s.decider, k)
		}
		if answer != register.Illegal {
			return
		}
		g := s.report(s.checkState, s.kind, w.Blamed, s.signature(blamedRead(w), w.Newer))
		if g.newWorst(s.severity(w)) {
			g.example = s.example(k, w, nil)
		}
		// Violations after a wrong compare-and-set may only be its consequences.
		g.atLeast = g.atLeast || blames >= maxBlames || w.Partial || s.key.HasCAS()
		if s.key.HasCAS() {
			return
		}
		s.hideBlamed(g, w.Blamed, blames >= maxBlames || w.Partial)
	}
}

// hideBlamed hides a read. With all, it hides every read of that kind on that node.
func (s *staleness) hideBlamed(g *violations, op int32, all bool) {
	node := s.nodeOf(s.h.Row(int(op)))
	for i := range s.key.Reads {
		if r := &s.key.Reads[i]; r.Op == op || all && r.Node == node && s.verbs[r.Op] == s.verbs[op] {
			g.atLeast = g.atLeast || r.Folded > 0
			s.hideRead(i)
		}
	}
}

func (s *staleness) severity(w register.Witness) int64 {
	if r := blamedRead(w); r != nil && w.Newer != nil {
		return s.allowance.Start(r) - w.Newer.Return
	}
	return 0
}

func blamedRead(w register.Witness) *register.Read {
	if i := slices.IndexFunc(w.Reads, func(r register.Read) bool { return r.Op == w.Blamed }); i >= 0 {
		return &w.Reads[i]
	}
	return nil
}

// recheck has porcupine go over as much of a passing key as its budget allows.
func (s *staleness) recheck(k *key) {
	covered := 0
	for _, limit := range []int{firstPrefix, s.key.Size()} {
		n := min(limit, s.key.Size(), int(s.rechecker.Steps/stepsPerRecheck))
		if n <= covered {
			break
		}
		prefix := s.key.Prefix(n)
		answer := s.rechecker.Decide(prefix, s.allowance)
		if answer == register.Illegal {
			s.reportDisagreement(s.name, s.h.Text(k.name))
		}
		if answer != register.Legal {
			break
		}
		covered = prefix.Size()
	}
	s.porcupine.Operations += covered
	if covered == s.key.Size() {
		s.porcupine.Keys++
	}
}
