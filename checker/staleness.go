package checker

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	// maxDirectRounds and maxBlames limit the search for more offenders on a key
	// that is known to fail.
	maxDirectRounds = 4
	maxBlames       = 64
	// A re-check first takes a prefix of a key, which is cheap whatever its shape.
	firstPrefix     = 1024
	stepsPerRecheck = 30

	noOrder = "no order of these operations allows it"
)

// staleness judges keys against a promise. Linearizability is the promise of no staleness.
type staleness struct {
	*run
	*tally
	kind               string
	promise            register.Promise
	decider, rechecker *register.Solver
	owed               []bool // by node: it answered a read that owed a write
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
		decider: c.solver(1), rechecker: c.solver(recheckShare), owed: make([]bool, len(c.nodes)),
	}
}

func (s *staleness) judge(k *key) {
	if s == nil {
		return
	}
	s.markJudged()
	s.porcupine.OfKeys++
	s.porcupine.OfOperations += s.key.Size()
	defer s.withholding()()
	if s.Engine == Porcupine {
		s.decide(k)
		return
	}
	found := s.direct(k)
	switch {
	case s.key.Direct && !found:
		s.recheck(k)
	case !s.key.Direct && (!found || !s.key.HasCAS()):
		s.decide(k)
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

// direct reports and withholds the reads that the direct computation finds stale.
func (s *staleness) direct(k *key) (found bool) {
	for round, again := 0, true; again && round < maxDirectRounds; round++ {
		again = false
		var worst map[int32]*register.Conflict // by node
		s.key.Conflicts(s.promise, func(c register.Conflict) {
			r := &s.key.Reads[c.Read]
			s.mark(&s.violation(s.tally, s.kind, r.Node).ops, r, s.promise, c.Overwritten)
			if worst == nil {
				worst = map[int32]*register.Conflict{}
			}
			if w := worst[r.Node]; w == nil {
				worst[r.Node] = new(c)
			} else if c.Lag > w.Lag {
				*w = c
			}
			// A group answers for one rival at a time, so more may show once it is gone.
			found, again = true, again || c.Contested
			s.withhold(c.Read)
		})
		for node, c := range worst {
			if g := s.violation(s.tally, s.kind, node); g.outdoneBy(c.Lag) {
				g.example = s.example(k, s.key.Witness(*c), c)
			}
		}
	}
	return found
}

// decide leaves the key, or what direct left of it, to porcupine. After each
// read that it blames it asks again, so that one does not hide another.
func (s *staleness) decide(k *key) {
	for blames := 0; ; blames++ {
		answer := s.decider.Decide(s.key.History, s.promise)
		if answer == register.Unknown {
			s.outOfBudget(s.tally, s.decider, k)
			return
		}
		if blames == 0 {
			s.porcupine.Keys++
			s.porcupine.Operations += s.key.Size()
		}
		if answer == register.Legal {
			return
		}
		w := s.decider.Explain(s.key.History, s.promise)
		node := s.nodeOf(s.h.Row(int(w.Blamed)))
		g := s.violation(s.tally, s.kind, node)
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

// example words a witness, once porcupine has confirmed it. The conflict is nil
// if porcupine found it.
func (s *staleness) example(k *key, w register.Witness, c *register.Conflict) example {
	return example{keys: []history.Symbol{k.name}, confirm: func(e *example) bool {
		if !w.Partial {
			switch s.confirmer().Confirm(&w, s.promise) {
			case register.Legal:
				s.disagree(s.name, s.h.Text(k.name))
				return false
			case register.Illegal:
				s.porcupine.Witnesses++
			}
		}
		e.lines = witnessLines(w.History)
		note := noOrder
		if w.Newer != nil && (c == nil || !c.Contested) {
			note = s.expected(k, w.Newer.Value)
		}
		e.lines = append(e.lines, line{w.Blamed, note})
		for i := range w.Reads {
			e.lines = append(e.lines, line{op: s.binding(&w.Reads[i])})
		}
		e.message = s.message(k, w, c)
		return true
	}}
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

// binding returns the catch-up or open whose call is the read's since, or -1.
func (ix *index) binding(r *register.Read) int32 {
	found := int32(-1)
	if r.Fresh || ix.h.Row(int(r.Op)).Since == history.NoTime {
		return found
	}
	first := sort.Search(ix.h.Len(), func(i int) bool { return ix.h.Row(i).Call >= r.Since })
	for i := first; i < ix.h.Len() && ix.h.Row(i).Call == r.Since; i++ {
		row, kind := ix.h.Row(i), ix.h.Kind(i)
		if ix.nodeOf(row) != r.Node || verbs[kind] != other {
			continue
		}
		if found = int32(i); kind == history.CatchUp || row.Opens() {
			break
		}
	}
	return found
}

func (s *staleness) message(k *key, w register.Witness, c *register.Conflict) string {
	node := s.nodes[s.nodeOf(s.h.Row(int(w.Blamed)))].label()
	r := blamedRead(w)
	var m strings.Builder
	switch {
	case r == nil:
		fmt.Fprintf(&m, "a compare-and-set of %s succeeded on %s, which no order of the operations allows", s.word(k.name), node)
	case c != nil && c.Contested:
		fmt.Fprintf(&m, "%s read %s, and another read shows that the overlapping write came later; both cannot be right",
			node, s.reading(k, r.Value))
	case c == nil && (w.Newer == nil || w.Size() > 3):
		fmt.Fprintf(&m, "%s read %s, which no order of the operations allows", node, s.reading(k, r.Value))
	default:
		overwritten := w.Newer.Return
		if c != nil {
			overwritten = c.Overwritten
		}
		fmt.Fprintf(&m, "%s read %s, %s after it was known to be %s", node, s.reading(k, r.Value),
			duration(max(0, r.Call-overwritten)), s.state(k, w.Newer.Value))
	}
	if r != nil && s.promise.Bound > 0 && !r.Fresh {
		fmt.Fprintf(&m, "; the bound is %s", s.Checks.staleness)
	}
	if w.Partial {
		m.WriteString(" (the witness could not be cut short enough to show in full)")
	}
	return m.String()
}
