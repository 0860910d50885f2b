package checker

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	lostUpdate      = "lost-update"
	duplicateCreate = "duplicate-create"
)

var lostUpdatesCheck = check{
	name:           "lost-updates",
	help:           "no append vanishes, and no name is created twice",
	finds:          []findingKind{{lostUpdate, "lost an update to %s"}, {duplicateCreate, "created %s a second time"}},
	nothingToJudge: "no read had to return an append, and no name was created twice",
	byKey:          (*run).startLostUpdates,
	stage:          afterLostReads,
}

// startLostUpdates hides from the staleness check the reads that its findings explain.
func (c *run) startLostUpdates(t *checkState) keyJudge {
	solver := c.solver(1)
	return keyJudge{judge: func(k *key) {
		if k.member != history.Null {
			c.judgeAppend(t, k)
		} else {
			c.judgeCreates(t, k, solver)
		}
	}}
}

// judgeAppend looks for reads that lack an acknowledged member. Only a fresh
// read can tell a lost update from a stale cache, so the others are not judged if
// the key has fresh reads. Those that the staleness check will report are left to it.
func (c *run) judgeAppend(t *checkState, k *key) {
	all := !slices.ContainsFunc(c.byKey[k.name], func(l sequence) bool { return c.listings[l.lo].Fresh })
	sinceCatchUp, acknowledged := register.Allowance{CatchUp: true}, firstAcknowledged(c.key.Writes)
	restore := c.hideTemporarily()
	if other := c.stateOf(checkStaleness); other != nil {
		c.key.Conflicts(other.check.allowance, func(conflict register.Conflict) {
			if !c.key.Reads[conflict.Read].Fresh {
				c.hideRead(conflict.Read)
			}
		})
	}
	for i := range c.key.Reads {
		r := &c.key.Reads[i]
		has := r.Value != register.Absent
		if (has || all || r.Fresh) && sinceCatchUp.Start(r) > acknowledged {
			c.mark(&t.judged, r, sinceCatchUp, acknowledged)
		}
		if has || !all && !r.Fresh {
			c.hideRead(i)
		}
	}
	var lost []int
	c.key.Conflicts(sinceCatchUp, func(conflict register.Conflict) {
		r := &c.key.Reads[conflict.Read]
		lost = append(lost, conflict.Read)
		g := c.report(t, lostUpdate, r.Op, "")
		c.mark(&g.ops, r, sinceCatchUp, conflict.Overwritten)
		if g.newWorst(-r.Call) {
			w := c.key.Witness(conflict)
			g.example = example{
				keys:  []history.Symbol{k.name},
				lines: append(witnessLines(w.History), line{op: c.catchUpOf(r)}, c.likelyOverwriter(k, r), line{r.Op, c.expected(k, w.Newer.Value)}),
				message: fmt.Sprintf("%s read %s, though that append was acknowledged %s earlier",
					c.nodes[r.Node].label(), c.reading(k, r.Value), words.Duration(max(0, r.Call-conflict.Overwritten))),
			}
		}
	})
	restore()
	for _, i := range lost {
		c.hideRead(i)
	}
}

// likelyOverwriter returns the latest append among those that r does show, as the
// likeliest to have overwritten the one that it lacks.
func (c *run) likelyOverwriter(k *key, r *register.Read) line {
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
func (c *run) judgeCreates(t *checkState, k *key, solver *register.Solver) {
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
		w.CAS = c.kindOf(at.op) == history.Create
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
		c.hideCreated(k, created)
		return
	}
	c.decideCreates(t, k, h, solver)
}

func (c *run) decideCreates(t *checkState, k *key, h register.History, solver *register.Solver) {
	for range maxBlames {
		switch solver.Decide(h, register.Allowance{}) {
		case register.Legal:
			return
		case register.Unknown:
			c.outOfBudget(t, solver, k)
			return
		}
		w := solver.Explain(h, register.Allowance{})
		c.reportDuplicate(t, k, w.Blamed, witnessLines(w.History))
		var created []int32
		for _, write := range w.Writes {
			if write.Value == exists {
				created = append(created, write.Op)
			}
		}
		c.hideCreated(k, created)
		h.Writes = slices.DeleteFunc(h.Writes, func(write register.Write) bool { return write.Op == w.Blamed })
	}
}

func (c *run) reportDuplicate(t *checkState, k *key, op int32, others []line) {
	node := c.nodeOf(c.h.Row(int(op)))
	if g := c.reportIn(t, findingKey{kind: duplicateCreate, node: node}, op); g.newWorst(0) {
		g.example = example{
			keys:    []history.Symbol{k.name},
			lines:   append(others, line{op, "expected fail"}),
			message: fmt.Sprintf("%s created %s a second time, with no delete that can fall between", c.nodes[node].label(), c.word(k.name)),
		}
	}
}

// hideCreated hides the reads of values that duplicate creates wrote, since each node may go
// on serving its own. created is sorted.
func (c *run) hideCreated(k *key, created []int32) {
	for i := range c.key.Reads {
		if _, found := slices.BinarySearch(created, c.key.Writes[c.key.Reads[i].Source].Op); found && !k.appended {
			c.hideRead(i)
		}
	}
}
