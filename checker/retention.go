package checker

import (
	"container/heap"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// retention judges what a node reads against what it had served since it last
// opened: lost-reads, and monotonic.
type retention struct {
	*run
	lost, monotonic *tally
	solver          *register.Solver
	memories        []memory // by node
	pass            int
	seen            []sighted // by write
}

// memory is what one node is known to have served of one key.
type memory struct {
	pass, gap int
	newest    served // read is -1 before the first
	// inFlight are reads that bind later ones only once they have returned.
	inFlight byReturn
}

// served is a read, and the earliest write that it can have returned.
type served struct {
	ret   int64
	read  int
	write *register.Write
}

type byReturn []served

func (h byReturn) Len() int           { return len(h) }
func (h byReturn) Less(i, j int) bool { return h[i].ret < h[j].ret }
func (h byReturn) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }

// Push and Pop only resize: going through their interface would allocate.
func (h *byReturn) Push(any) {}
func (h *byReturn) Pop() any { *h = (*h)[:len(*h)-1]; return nil }

// sighted is when a write had certainly taken effect, and the read that shows
// it, or -1 if the write's own return does.
type sighted struct {
	at int64
	op int32
}

func (c *run) newRetention() *retention {
	r := &retention{run: c, lost: c.tallyOf(checkLostReads), monotonic: c.tallyOf(checkMonotonic), memories: make([]memory, len(c.nodes))}
	if r.lost != nil {
		r.lost.porcupine, r.solver = new(Coverage), c.solver(recheckShare)
		if c.Engine == Porcupine {
			r.solver = c.solver(1)
		}
	}
	return r
}

// judge withholds lost reads, which are then neither backward nor stale.
func (c *retention) judge(k *key) {
	if c.lost != nil && k.member == history.Null {
		c.judgeLost(k)
	}
	if c.monotonic != nil {
		c.judgeMonotonic(k)
	}
}

// sweep visits each read with the newest value that its node had served before
// it began. visit returns the earliest write that the read can have served, or nil.
func (c *retention) sweep(visit func(i int, r *register.Read, before served) *register.Write) {
	c.pass++
	for i := range c.key.Reads {
		r := &c.key.Reads[i]
		gap := c.nodes[r.Node].opens.gap(r)
		if gap < 0 || r.Ignored {
			continue
		}
		m := &c.memories[r.Node]
		if m.pass != c.pass || m.gap != gap {
			*m = memory{pass: c.pass, gap: gap, newest: served{read: -1, write: &register.Initial}, inFlight: m.inFlight[:0]}
		}
		for len(m.inFlight) > 0 && m.inFlight[0].ret < r.Call {
			if m.inFlight[0].write.Call > m.newest.write.Call {
				m.newest = m.inFlight[0]
			}
			heap.Pop(&m.inFlight)
		}
		if w := visit(i, r, m.newest); w != nil && w.Call > m.newest.write.Call {
			m.inFlight = append(m.inFlight, served{r.Return, i, w})
			heap.Push(&m.inFlight, nil)
		}
	}
}

// sighting gives a read as the porcupine model of lost reads takes it.
func (c *retention) sighting(r *register.Read) register.Sighting {
	if r.Value == register.Absent {
		return register.Sighting{Call: r.Call, Return: r.Return, Absent: true, Written: c.key.Writes[r.Source].Return}
	}
	return register.Sighting{Call: r.Call, Return: r.Return, Written: c.key.Earliest(r, register.Dawn).Call}
}

func (c *retention) judgeLost(k *key) {
	found := false
	c.sweep(func(i int, r *register.Read, before served) *register.Write {
		if before.read >= 0 {
			c.markAll(&c.lost.judged, r)
		}
		if r.Value != register.Absent {
			return c.key.Earliest(r, register.Dawn)
		}
		if c.key.Writes[r.Source].Return < before.write.Call {
			found = true
			c.reportLost(k, i, before)
		}
		return nil
	})
	c.lost.porcupine.OfKeys++
	c.lost.porcupine.OfOperations += len(c.key.Reads)
	if !found {
		c.recheckLost(k)
	}
	c.judgeFreshAbsences(k)
}

func (c *retention) reportLost(k *key, i int, before served) {
	r, earlier := &c.key.Reads[i], &c.key.Reads[before.read]
	c.withhold(i)
	c.noteMissing(lostRead, r, register.Promise{}, register.Dawn)
	g := c.violationLike(c.lost, lostRead, r.Node, c.firstCause(earlier.Op, r.Op))
	if c.markAll(&g.ops, r); !g.outdoneBy(-r.Call) {
		return
	}
	pair := []register.Sighting{c.sighting(earlier), c.sighting(r)}
	g.example = example{
		keys:  []history.Symbol{k.name},
		lines: []line{{op: before.write.Op}, {op: earlier.Op}, {op: c.catchUpBetween(earlier, r)}, {r.Op, c.expected(k, earlier.Value)}},
		message: fmt.Sprintf("%s served %s, and later found it absent, with no delete or reopening to explain it",
			c.nodes[r.Node].label(), c.reading(k, earlier.Value)),
		confirm: func(*example) bool { return c.confirmLost(k, c.confirmer().Retains(pair)) },
	}
}

// confirmLost takes porcupine's answer on a lost read's witness.
func (c *retention) confirmLost(k *key, answer register.Answer) bool {
	if answer != register.Illegal {
		c.disagree(checkLostReads, c.h.Text(k.name))
		return false
	}
	c.lost.porcupine.Witnesses++
	return true
}

// catchUpBetween returns the node's last catch-up between two of its reads, or -1.
func (c *retention) catchUpBetween(earlier, later *register.Read) int32 {
	const reach = 10_000
	for i := later.Op - 1; i > max(earlier.Op, later.Op-reach); i-- {
		if c.nodeOf(c.h.Row(int(i))) == later.Node && c.h.Kind(int(i)) == history.CatchUp {
			return i
		}
	}
	return -1
}

// recheckLost has porcupine go over a key on which nothing was found lost.
func (c *retention) recheckLost(k *key) {
	reads := c.key.Reads
	if c.Engine != Porcupine {
		reads = reads[:min(int64(len(reads)), max(0, c.solver.Steps/stepsPerRecheck))]
		c.solver.Steps -= int64(len(reads))
	}
	type life struct{ node, gap int }
	lives := map[life][]register.Sighting{}
	var order []life
	for i := range reads {
		r := &reads[i]
		if l := (life{int(r.Node), c.nodes[r.Node].opens.gap(r)}); l.gap >= 0 {
			if lives[l] == nil {
				order = append(order, l)
			}
			lives[l] = append(lives[l], c.sighting(r))
		}
	}
	for _, l := range order {
		switch c.solver.Retains(lives[l]) {
		case register.Illegal:
			c.disagree(checkLostReads, c.h.Text(k.name))
			return
		case register.Unknown:
			if c.Engine == Porcupine {
				c.outOfBudget(c.lost, c.solver, k)
			}
			return
		}
	}
	if c.lost.porcupine.Operations += len(reads); len(reads) == len(c.key.Reads) {
		c.lost.porcupine.Keys++
	}
}

func (c *retention) judgeMonotonic(k *key) {
	c.seen = c.sightings(c.seen)
	c.sweep(func(_ int, r *register.Read, before served) *register.Write {
		if before.read >= 0 {
			c.markAll(&c.monotonic.judged, r)
		}
		done := c.seen[r.Source]
		if !r.Sole {
			done = sighted{c.key.Writes[r.Source].Return, -1}
		}
		if done.at >= before.write.Call {
			return c.key.Earliest(r, before.write.Call)
		}
		g := c.violation(c.monotonic, backwardRead, r.Node)
		if c.markAll(&g.ops, r); g.outdoneBy(before.write.Call - done.at) {
			g.example = c.backward(k, r, before, done)
		}
		return nil
	})
}

func (c *retention) backward(k *key, r *register.Read, before served, done sighted) example {
	earlier, older := &c.key.Reads[before.read], &c.key.Writes[r.Source]
	e := example{
		keys:  []history.Symbol{k.name},
		lines: []line{{op: older.Op}, {op: before.write.Op}, {op: earlier.Op}, {r.Op, c.expected(k, earlier.Value) + ", or newer"}},
		message: fmt.Sprintf("%s served %s, and later went back to the older %s",
			c.nodes[r.Node].label(), c.reading(k, earlier.Value), c.reading(k, r.Value)),
	}
	if older.Return >= before.write.Call {
		e.lines = append(e.lines, line{op: done.op})
	}
	// If the earlier value was written more than once, another read rules out the first time.
	if first := c.key.Earliest(earlier, register.Dawn); first != before.write {
		for _, prior := range slices.Backward(c.key.Reads[:before.read]) {
			if prior.Node == r.Node && prior.Return < earlier.Call && prior.Value != earlier.Value {
				e.lines = append(e.lines, line{op: prior.Op}, line{op: c.key.Writes[prior.Source].Op})
				break
			}
		}
	}
	return e
}

// sightings returns, for each write of the loaded key, when it had certainly taken effect.
func (c *run) sightings(buffer []sighted) []sighted {
	seen := slices.Grow(buffer[:0], len(c.key.Writes))
	for i := range c.key.Writes {
		seen = append(seen, sighted{c.key.Writes[i].Return, -1})
	}
	for i := range c.key.Reads {
		if r := &c.key.Reads[i]; r.Sole && r.Return < seen[r.Source].at {
			seen[r.Source] = sighted{r.Return, r.Op}
		}
	}
	return seen
}
