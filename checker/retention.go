package checker

import (
	"slices"
	"sort"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
)

// retention compares each read with what its node has served since it last opened. The
// lost-reads and monotonic checks are both built on it.
type retention struct {
	*run
	*checkState
	solver   *register.Solver
	servedBy []servedState // by node
	pass     int
	seen     []effectTime // by write
}

// servedState is what one node is known to have served of one key.
type servedState struct {
	pass, gap int
	newest    served // read is -1 before the first
	// inFlight are reads that have not returned yet, the last to return first. A read constrains
	// only those called after its return.
	inFlight []served
}

// served is a read, and the earliest write that it can have returned.
type served struct {
	ret   int64
	read  int
	write *register.Write
}

// effectTime is when a write had certainly taken effect, and the read that shows
// it, or -1 if the write's own return does.
type effectTime struct {
	at int64
	op int32
}

func (c *run) newRetention(t *checkState) *retention {
	return &retention{run: c, checkState: t, servedBy: make([]servedState, len(c.nodes))}
}

// eachRead visits each read with the newest value that its node had served before
// it began. visit returns the earliest write that the read can have served, or nil.
func (c *retention) eachRead(visit func(i int, r *register.Read, before served) *register.Write) {
	c.pass++
	for i := range c.key.Reads {
		r := &c.key.Reads[i]
		gap := c.nodes[r.Node].opens.gap(r)
		if gap < 0 || r.Ignored || c.fromThePast(r) {
			continue
		}
		m := &c.servedBy[r.Node]
		if m.pass != c.pass || m.gap != gap {
			*m = servedState{pass: c.pass, gap: gap, newest: served{read: -1, write: &register.Initial}, inFlight: m.inFlight[:0]}
		}
		for last := len(m.inFlight) - 1; last >= 0 && m.inFlight[last].ret < r.Call; last-- {
			if m.inFlight[last].write.Call > m.newest.write.Call {
				m.newest = m.inFlight[last]
			}
			m.inFlight = m.inFlight[:last]
		}
		if w := visit(i, r, m.newest); w != nil && w.Call > m.newest.write.Call {
			at := sort.Search(len(m.inFlight), func(j int) bool { return m.inFlight[j].ret <= r.Return })
			m.inFlight = slices.Insert(m.inFlight, at, served{r.Return, i, w})
		}
	}
}

// effectTimes returns, for each write of the loaded key, when it had certainly taken effect.
func (c *run) effectTimes(buffer []effectTime) []effectTime {
	seen := slices.Grow(buffer[:0], len(c.key.Writes))
	for i := range c.key.Writes {
		seen = append(seen, effectTime{c.key.Writes[i].Return, -1})
	}
	for i := range c.key.Reads {
		if r := &c.key.Reads[i]; r.OneSource && r.Return < seen[r.Source].at {
			seen[r.Source] = effectTime{r.Return, r.Op}
		}
	}
	return seen
}
