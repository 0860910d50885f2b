package checker

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// judgeUpdates runs lost-updates on the loaded key. It withholds from the
// staleness check the reads that its findings explain.
func (c *run) judgeUpdates(t *tally, k *key) {
	switch {
	case t == nil:
	case k.member != history.Null:
		c.judgeAppend(t, k)
	default:
		c.judgeCreates(t, k)
	}
}

// judgeAppend looks for reads that lack an acknowledged member. Only a fresh
// read can tell a lost update from a stale cache. So the others are left to the
// staleness check if it is on, and to nothing if the key has fresh reads.
func (c *run) judgeAppend(t *tally, k *key) {
	all := !c.Checks.has(checkStaleness) &&
		!slices.ContainsFunc(c.byKey[k.name], func(l lane) bool { return c.listings[l.lo].Fresh })
	owes, acknowledged := register.Promise{CatchUp: true}, firstAcknowledged(c.key.Writes)
	restore := c.withholding()
	for i := range c.key.Reads {
		r := &c.key.Reads[i]
		has := r.Value != register.Absent
		if (has || all || r.Fresh) && owes.Start(r) > acknowledged {
			c.mark(&t.judged, r, owes, acknowledged)
		}
		if has || !all && !r.Fresh {
			c.withhold(i)
		}
	}
	var lost []int
	c.key.Conflicts(owes, func(conflict register.Conflict) {
		r := &c.key.Reads[conflict.Read]
		lost = append(lost, conflict.Read)
		g := c.violation(t, lostUpdate, r.Node)
		if c.mark(&g.ops, r, owes, conflict.Overwritten); g.outdoneBy(-r.Call) {
			w := c.key.Witness(conflict)
			g.example = example{
				keys:  []history.Symbol{k.name},
				lines: append(witnessLines(w.History), line{op: c.binding(r)}, c.overwriter(k, r), line{r.Op, c.expected(k, w.Newer.Value)}),
				message: fmt.Sprintf("%s read %s, though that append was acknowledged %s earlier",
					c.nodes[r.Node].label(), c.reading(k, r.Value), formatDuration(max(0, r.Call-conflict.Overwritten))),
			}
		}
	})
	restore()
	for _, i := range lost {
		c.withhold(i)
	}
}

// overwriter returns the latest append among those that r does show, as the
// likeliest to have overwritten the one that it lacks.
func (c *run) overwriter(k *key, r *register.Read) line {
	latest := int32(-1)
	for _, e := range c.h.Entries(int(r.Op)) {
		if first := c.member(k.name, e.Value).refs[0].op; c.verbs[first] == appends {
			latest = max(latest, first)
		}
	}
	return line{op: latest}
}

// judgeCreates takes each create that succeeded as a compare-and-set from
// absent, among the key's deletes and nothing else.
func (c *run) judgeCreates(t *tally, k *key) {
	if k.written < 2 {
		return
	}
	h := register.History{Writes: []register.Write{c.startOf(k)}}
	var tried, created []int32
	for _, at := range k.refs {
		if !c.verbs[at.op].writes() {
			continue
		}
		w, possible := c.write(at)
		w.CAS = c.h.Kind(int(at.op)) == history.Create
		if w.CAS {
			tried = append(tried, at.op)
		}
		if possible && w.CAS && w.Return != register.Never {
			w.Value, created = exists, append(created, at.op)
			h.Writes = append(h.Writes, w)
		} else if possible && !w.CAS && w.Value == register.Absent {
			h.Writes = append(h.Writes, w)
		}
	}
	if len(tried) < 2 || len(created) == 0 {
		return
	}
	for _, op := range tried {
		t.judged.add(op)
	}
	if len(created) == 1 {
		return
	}
	if len(created) == h.Size() {
		for _, op := range created[1:] {
			c.reportDuplicate(t, k, op, []line{{op: created[0]}})
		}
		c.withholdCreated(k, created)
		return
	}
	c.decideCreates(t, k, h)
}

func (c *run) decideCreates(t *tally, k *key, h register.History) {
	if c.createSolver == nil {
		c.createSolver = c.solver(1)
	}
	for range maxBlames {
		switch c.createSolver.Decide(h, register.Promise{}) {
		case register.Legal:
			return
		case register.Unknown:
			c.outOfBudget(t, c.createSolver, k)
			return
		}
		w := c.createSolver.Explain(h, register.Promise{})
		c.reportDuplicate(t, k, w.Blamed, witnessLines(w.History))
		var created []int32
		for _, write := range w.Writes {
			if write.Value == exists {
				created = append(created, write.Op)
			}
		}
		c.withholdCreated(k, created)
		h.Writes = slices.DeleteFunc(h.Writes, func(write register.Write) bool { return write.Op == w.Blamed })
	}
}

func (c *run) reportDuplicate(t *tally, k *key, op int32, others []line) {
	node := c.nodeOf(c.h.Row(int(op)))
	g := c.violation(t, duplicateCreate, node)
	if g.ops.add(op); g.outdoneBy(0) {
		g.example = example{
			keys:    []history.Symbol{k.name},
			lines:   append(others, line{op, "expected fail"}),
			message: fmt.Sprintf("%s created %s a second time, with no delete that can fall between", c.nodes[node].label(), c.word(k.name)),
		}
	}
}

// withholdCreated withholds reads of a name's rival creations: each node may
// well go on serving its own. The list is in order.
func (c *run) withholdCreated(k *key, created []int32) {
	for i := range c.key.Reads {
		if _, found := slices.BinarySearch(created, c.key.Writes[c.key.Reads[i].Source].Op); found && !k.appended {
			c.withhold(i)
		}
	}
}
