package checker

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// missedWrite is what became of a write that a read should have shown.
type missedWrite struct {
	// lastSeen is the write, or the last read that showed it. firstMissed is the first read that lacked it after that.
	lastSeen, firstMissed int32
	// lost says that the write is gone for good.
	lost bool
}

// traceMissed follows a write through the reads of its key, which it loads. The write is lost
// if no node shows it again, and the node that took it lacks it after an open or in the audit.
// If that node has become a follower that the audit could not read, its successor stands for it.
func (c *run) traceMissed(k *key, w *register.Write, offender *register.Read) missedWrite {
	c.load(k, c.key)
	m := missedWrite{lastSeen: w.Op, firstMissed: offender.Op}
	if w.Op < 0 {
		return m
	}
	writer := c.nodeOf(c.h.Row(int(w.Op)))
	deposed := c.termsOf(c.nodes[writer].name) != nil && !slices.ContainsFunc(c.key.Reads, func(r register.Read) bool { return r.Audit && r.Node == writer })
	var seenAgain bool
	for _, r := range c.key.Reads {
		switch {
		case r.Call < w.Call:
		case r.Value == w.Value && (r.Call > offender.Call || r.Audit):
			seenAgain = true
		case r.Value == w.Value && r.Node == offender.Node:
			m.lastSeen, m.firstMissed = r.Op, offender.Op
		case r.Value == offender.Value && r.Node == offender.Node && r.Call > w.Return:
			m.firstMissed = min(m.firstMissed, r.Op)
		}
		succeeds := deposed && r.Audit && c.nodes[r.Node].role == c.nodes[writer].role
		if r.Value == offender.Value && (r.Node == writer || succeeds) && r.Call >= offender.Call {
			m.lost = m.lost || r.Audit || c.nodes[writer].opens.gap(&register.Read{Call: w.Call, Return: r.Call}) < 0
		}
	}
	m.lost = m.lost && !seenAgain
	// A state of the past never changes. If another node made it, it is a copy, such as a checkpoint.
	if c.fromThePast(offender) {
		m.lost = c.nodeOf(c.h.Row(int(c.moments[offender.Op].op))) != offender.Node
	}
	return m
}

func (c *run) lostMessage(k *key, r *register.Read, lost *register.Write) string {
	what := "the write of " + c.word(history.Symbol(lost.Value))
	if lost.Value == register.Absent {
		what = "its delete"
	} else if k.appended || k.member != history.Null {
		what = "an append"
	}
	return fmt.Sprintf("%s read %s, so %s is lost", c.nodes[r.Node].label(), c.reading(k, r.Value), what)
}

// judgeBeforeRevocation finds the reads that missed a write while it was still promised. A write
// that a crash may have lost is judged as unknown, which would also excuse the reads before that
// crash, and those of a checkpoint that was made before it.
func (s *staleness) judgeBeforeRevocation(k *key) {
	if len(s.revokedAt) == 0 || !s.namesCauses() {
		return
	}
	var revoked []register.Write
	for _, w := range s.key.Writes {
		if _, found := s.revokedAt[w.Op]; found && s.h.Row(int(w.Op)).Outcome() == history.OK && !k.appended {
			w.Return, w.CAS = s.ran(s.h.Row(int(w.Op)).Return), false
			revoked = append(revoked, w)
		}
	}
	slices.SortFunc(revoked, func(a, b register.Write) int { return cmp.Compare(a.Return, b.Return) })
	for i := 0; revoked != nil && i < len(s.key.Reads); i++ {
		r := &s.key.Reads[i]
		start := min(s.allowance.Start(r), r.Since)
		before := sort.Search(len(revoked), func(i int) bool { return revoked[i].Return >= start })
		if r.Ignored || before == 0 {
			continue
		}
		missed, source := revoked[before-1], s.key.Writes[r.Source]
		if at, found := s.revokedAt[source.Op]; found && r.OneSource && r.Return < at && s.h.Row(int(source.Op)).Outcome() == history.OK {
			source.Return = s.ran(s.h.Row(int(source.Op)).Return)
		}
		if r.Return >= s.revokedAt[missed.Op] {
			continue
		}
		s.judged.add(r.Op)
		s.tested[r.Node] = true
		if source.Return >= missed.Call {
			continue
		}
		proof := register.Witness{Blamed: r.Op, Newer: &missed}
		source.CAS = false // what it required is no part of this proof
		proof.Writes, proof.Reads = slices.Compact([]register.Write{s.key.Writes[0], source, missed}), []register.Read{*r}
		if g := s.report(s.checkState, s.kind, r.Op, s.signature(r, &missed)); g.newWorst(start - missed.Return) {
			g.example = s.example(k, proof, nil)
		}
		s.hideRead(i)
	}
}
