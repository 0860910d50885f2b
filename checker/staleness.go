package checker

import (
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
)

const (
	// maxDirectRounds and maxBlames limit the search for more offenders on a key
	// that is known to fail.
	maxDirectRounds = 4
	maxBlames       = 64
	// A re-check first takes a prefix of a key, which is cheap whatever its shape.
	firstPrefix     = 1024
	stepsPerRecheck = 30
)

// staleness judges keys against a promise. Linearizability is the promise of no staleness.
type staleness struct {
	*run
	*tally
	kind               string
	promise            register.Promise
	decider, rechecker *register.Solver
	disputes           []dispute
	owed               []bool // by node: it answered a read that owed a write
	suspects           []bool // by node: some read of it is stale, whatever other reads say
}

// newStaleness returns nil, which judges nothing, for a check that is off.
func (c *run) newStaleness(check, kind string, p promise) *staleness {
	t := c.tallyOf(check)
	if t == nil {
		return nil
	}
	t.porcupine = new(Coverage)
	return &staleness{
		run: c, tally: t, kind: kind, promise: register.Promise{CatchUp: p.catchUp, Bound: int64(p.bound)},
		decider: c.solver(1), rechecker: c.solver(recheckShare),
		owed: make([]bool, len(c.nodes)), suspects: make([]bool, len(c.nodes)),
	}
}

// judge takes a bound under which the key is known to pass, or Never.
func (s *staleness) judge(k *key, passesAt int64) {
	if s == nil {
		return
	}
	s.markJudged()
	s.porcupine.OfKeys++
	s.porcupine.OfOperations += s.key.Size()
	defer s.withholding()()
	var found, open, rejected bool
	if s.Engine != Porcupine {
		found, open = s.direct(k, false)
	} else {
		s.key.Conflicts(s.promise, func(c register.Conflict) {
			node := s.key.Reads[c.Read].Node
			s.suspects[node] = s.suspects[node] || c.Certain
		})
	}
	switch direct := s.key.Direct && s.Engine != Porcupine; {
	case open || found && s.key.HasCAS():
	case direct && !found:
		s.recheck(k)
	case direct:
	case !s.promise.CatchUp && passesAt <= s.promise.Bound && passesAt != register.Never:
		s.cover() // porcupine has passed it under a bound no longer
	default:
		answer := s.decider.Decide(s.key.History, s.promise)
		if rejected = answer == register.Illegal; answer == register.Unknown {
			s.outOfBudget(s.tally, s.decider, k)
		} else {
			s.cover()
		}
	}
	if open || rejected {
		s.disputes = append(s.disputes, dispute{k, slices.Clone(s.withheld), rejected})
	} else if !found {
		s.requireAbsenceAtCreates(k)
	}
}

func (s *staleness) cover() {
	s.porcupine.Keys++
	s.porcupine.Operations += s.key.Size()
}

// dispute is a key that fails even without the reads that are stale by
// themselves. Its other reads contradict each other, and any may be at fault.
type dispute struct {
	key      *key
	withheld []int32
	// rejected says that porcupine has found it to fail.
	rejected bool
}

// settleDisputes comes after every key has been seen, so that a node known to
// be stale on any of them is blamed before one that is not.
func (s *staleness) settleDisputes() {
	if s == nil {
		return
	}
	for group := range s.findings {
		s.suspects[group.node] = s.suspects[group.node] || group.kind == s.kind || group.kind == lostRead
	}
	for _, d := range s.disputes {
		s.load(d.key, s.key)
		s.key.Link(func(*register.Read) {})
		s.withheld = s.withheld[:0]
		for _, i := range d.withheld {
			s.withhold(int(i))
		}
		for i := range s.key.Reads {
			if r := &s.key.Reads[i]; s.suspects[r.Node] {
				r.Standing = register.Suspect
			}
		}
		found := false
		for round, again := 0, s.Engine != Porcupine; again && round < maxDirectRounds; round++ {
			// A group answers for one rival at a time, so more may show once it is gone.
			again, _ = s.direct(d.key, true)
			found = found || again
		}
		if d.rejected && !found || !s.key.Direct && (!found || !s.key.HasCAS()) {
			s.decide(d.key, d.rejected && !found)
		}
	}
}

// withholding returns a function that takes back the reads ignored since.
func (c *run) withholding() (restore func()) {
	from := len(c.withheld)
	return func() {
		for _, i := range c.withheld[from:] {
			c.key.Reads[i].Ignored = false
		}
		c.withheld = c.withheld[:from]
	}
}

// withhold hides a read of the loaded key from what follows.
func (c *run) withhold(read int) {
	if r := &c.key.Reads[read]; !r.Ignored {
		r.Ignored, c.withheld = true, append(c.withheld, int32(read))
	}
}

func (s *staleness) markJudged() {
	acknowledged := register.Dawn
	if s.kind == staleRead {
		acknowledged = firstAcknowledged(s.key.Writes)
	} else if !s.everWritten() {
		return
	}
	if s.promise.Bound > 0 && acknowledged != register.Never {
		acknowledged-- // a read at the very bound tests it, so a history holds at its own staleness_ns
	}
	for i := range s.key.Reads {
		if r := &s.key.Reads[i]; s.promise.Start(r) > acknowledged {
			s.mark(&s.judged, r, s.promise, acknowledged)
			s.owed[r.Node] = true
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
	if s == nil || len(s.judged.words) == 0 {
		return
	}
	var idle []string
	for i := range s.nodes {
		if s.nodes[i].asked && !s.owed[i] {
			idle = append(idle, s.nodes[i].label())
		}
	}
	if slices.Sort(idle); len(idle) > 0 {
		s.doubt(listed(len(idle), func(i int) string { return idle[i] }) + " answered no read that owed a write")
	}
}

// direct reports and withholds the reads that the direct computation finds
// stale. Unless told to take sides, it leaves open those that only another read
// contradicts.
func (s *staleness) direct(k *key, takeSides bool) (found, open bool) {
	var worst map[*grouped]*register.Conflict
	s.key.Conflicts(s.promise, func(c register.Conflict) {
		if open = open || c.Contested; !c.Certain && !takeSides {
			return
		}
		r := &s.key.Reads[c.Read]
		g := s.violationLike(s.tally, s.kind, r.Node, s.likeness(r, s.key.Newer(c)))
		s.mark(&g.ops, r, s.promise, c.Overwritten)
		s.noteMissing(s.kind, r, s.promise, c.Overwritten)
		s.withhold(c.Read)
		if worst == nil {
			worst = map[*grouped]*register.Conflict{}
		}
		if w := worst[g]; w == nil {
			worst[g] = new(c)
		} else if c.Lag > w.Lag {
			*w = c
		}
	})
	for g, c := range worst {
		if g.outdoneBy(c.Lag) {
			g.example = s.example(k, s.key.Witness(*c), c)
		}
	}
	return worst != nil, open
}

// likeness tells scripted stale reads apart, by what they missed and by the step
// that followed the write. The write may be nil.
func (s *staleness) likeness(r *register.Read, missed *register.Write) string {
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

// decide leaves what is left of a key to porcupine. After each read that it
// blames it asks again, so that one does not hide another.
func (s *staleness) decide(k *key, rejected bool) {
	for blames := 0; ; blames++ {
		answer := register.Illegal
		if blames > 0 || !rejected {
			answer = s.decider.Decide(s.key.History, s.promise)
		}
		if answer == register.Unknown {
			s.outOfBudget(s.tally, s.decider, k)
		}
		if answer != register.Illegal {
			return
		}
		w := s.decider.Explain(s.key.History, s.promise)
		node := s.nodeOf(s.h.Row(int(w.Blamed)))
		g := s.violationLike(s.tally, s.kind, node, s.likeness(blamedRead(w), w.Newer))
		if g.ops.add(w.Blamed); g.outdoneBy(s.severity(w)) {
			g.example = s.example(k, w, nil)
		}
		// After a compare-and-set goes wrong, the rest are only its echoes.
		if g.atLeast = g.atLeast || blames >= maxBlames || w.Partial || s.key.HasCAS(); s.key.HasCAS() {
			return
		}
		s.withholdBlamed(g, w.Blamed, blames >= maxBlames || w.Partial)
	}
}

// withholdBlamed withholds a read, and if asked all of its kind on its node.
func (s *staleness) withholdBlamed(g *grouped, op int32, all bool) {
	node := s.nodeOf(s.h.Row(int(op)))
	for i := range s.key.Reads {
		if r := &s.key.Reads[i]; r.Op == op || all && r.Node == node && s.verbs[r.Op] == s.verbs[op] {
			g.atLeast = g.atLeast || r.Folded > 0
			s.withhold(i)
		}
	}
}

func (s *staleness) severity(w register.Witness) int64 {
	if r := blamedRead(w); r != nil && w.Newer != nil {
		return s.promise.Start(r) - w.Newer.Return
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
		answer := s.rechecker.Decide(prefix, s.promise)
		if answer == register.Illegal {
			s.disagree(s.name, s.h.Text(k.name))
		}
		if answer != register.Legal {
			break
		}
		covered = prefix.Size()
	}
	if s.porcupine.Operations += covered; covered == s.key.Size() {
		s.porcupine.Keys++
	}
}
