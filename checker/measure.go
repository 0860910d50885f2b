package checker

import (
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
)

// measurer finds the smallest staleness bound under which each key passes, whichever checks
// are on, and records how stale each read was.
type measurer struct {
	*run
	solver *register.Solver
}

func (c *run) newMeasurer() measurer {
	if c.stateOf(checkStaleness) != nil {
		return measurer{c, c.searcher(measureShare)}
	}
	return measurer{c, c.searcher(sideShare)}
}

// measure returns a bound under which a search passed the key, or Never.
func (m measurer) measure(k *key) (passesAt int64) {
	if len(m.key.Reads) == 0 && m.key.Direct {
		return register.Never
	}
	// The audit's reads are held to the system's promise, which no bound changes.
	defer m.hideTemporarily()()
	hidden := len(m.hidden)
	for i := range m.key.Reads {
		if m.key.Reads[i].Audit {
			m.hideRead(i)
		}
	}
	audited := len(m.hidden) > hidden
	var least int64
	m.key.Conflicts(register.Allowance{}, func(c register.Conflict) {
		r := &m.key.Reads[c.Read]
		least = max(least, c.Lag)
		m.lags.raise(r.Op, c.Lag)
		if run := m.folded(r, func(earlier *register.Read) bool { return earlier.Call > c.Overwritten }); run.lo < run.hi {
			m.lags.runs = append(m.lags.runs, lagRun{run, c.Overwritten})
		}
	})
	// No bound widens a fresh read, which the lags above do not allow for.
	fresh := least > 0 && slices.ContainsFunc(m.key.Reads, func(r register.Read) bool { return r.Fresh })
	if m.Engine == Porcupine && least > 0 && m.decide(least-1) == register.Legal {
		m.reportDisagreement(checkStaleness, m.h.Text(k.name))
	}
	if m.Engine == Porcupine || !m.key.Direct || fresh {
		if passesAt = m.search(least); !audited {
			return passesAt
		}
	}
	return register.Never
}

// search finds the bound by bisection, and gives it to the read at fault. It
// then goes on without that read's node, for the sake of the other nodes' figures.
func (m measurer) search(least int64) (passesAt int64) {
	defer m.hideTemporarily()()
	bound, exact := m.bisect(least)
	if passesAt = bound; !exact {
		m.lags.atLeast, passesAt = true, register.Never
	}
	for ; bound > least; bound, exact = m.bisect(least) {
		op := m.blame(bound)
		if m.lags.raise(op, bound); !exact || m.key.HasCAS() {
			break
		}
		for i := range m.key.Reads {
			if m.key.Reads[i].Node == m.nodeOf(m.h.Row(int(op))) {
				m.hideRead(i)
			}
		}
	}
	return passesAt
}

// bisect returns the smallest bound that passes, from least on. If the budget
// runs out it returns the smallest not known to fail.
func (m measurer) bisect(least int64) (bound int64, exact bool) {
	if answer := m.decide(least); answer != register.Illegal {
		return least, answer == register.Legal
	}
	switch m.decide(register.Never) {
	case register.Illegal:
		return register.Never, true
	case register.Unknown:
		return least + 1, false
	}
	// A bound that reaches back to the first write is as good as any longer one.
	fails, passes := least, m.key.Reads[len(m.key.Reads)-1].Call-m.key.Writes[1].Call
	if !m.direct() {
		fails, passes = m.solver.TightenBounds(m.key.History, fails, passes)
	}
	for passes-fails > 1 {
		middle := fails + (passes-fails)/2
		switch m.decide(middle) {
		case register.Legal:
			passes = middle
		case register.Illegal:
			fails = middle
		default:
			return fails + 1, false
		}
	}
	return passes, true
}

func (m measurer) direct() bool { return m.key.Direct && m.Engine != Porcupine }

func (m measurer) decide(bound int64) register.Answer {
	p := register.Allowance{Bound: bound}
	if !m.direct() {
		return m.solver.Decide(m.key.History, p)
	}
	answer := register.Legal
	m.key.Conflicts(p, func(register.Conflict) { answer = register.Illegal })
	return answer
}

// blame returns an operation that needs all of the bound.
func (m measurer) blame(bound int64) (op int32) {
	p := register.Allowance{Bound: bound}
	if bound != register.Never {
		p.Bound--
	}
	if !m.direct() {
		return m.solver.Explain(m.key.History, p).Blamed
	}
	m.key.Conflicts(p, func(c register.Conflict) { op = m.key.Reads[c.Read].Op })
	return op
}
