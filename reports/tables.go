package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

// A page shows this many rows of a table; result.json has them all.
const (
	maxRows      = 200
	maxPhaseRows = 600
)

// cell is a percentile, and whether too few samples lie behind it.
type cell struct {
	Text string
	Few  bool
}

// percentileCells returns the named percentiles, which are blank if p is nil. The name "failed" gives the share that was not answered.
func percentileCells(p *checker.Percentiles, names ...string) []cell {
	cells := make([]cell, len(names))
	for i, name := range names {
		if p != nil && name == "failed" {
			cells[i].Text = share(float64(p.Unanswered) / float64(p.Count))
		} else if p != nil {
			ns := map[string]int64{"p50": p.P50NS, "p90": p.P90NS, "p99": p.P99NS, "p99.9": p.P999NS, "max": p.MaxNS}[name]
			cells[i] = cell{span(ns), slices.Contains(p.TooFew, name)}
		}
	}
	return cells
}

type latencyTable struct {
	Rows []latencyRow
	More int
	// These say which columns some row has.
	Paced, Inside, Troubled bool
}

type latencyRow struct {
	checker.Latency
	Total *checker.Percentiles
	// Trouble lists the outcomes other than ok.
	Trouble string
}

func newLatencyTable(all []checker.Latency) (t latencyTable) {
	for _, l := range all[:min(len(all), maxRows)] {
		row := latencyRow{l, &l.Percentiles, trouble(l)}
		t.Rows = append(t.Rows, row)
		t.Paced, t.Inside, t.Troubled = t.Paced || l.Service != nil, t.Inside || l.Inside != nil, t.Troubled || row.Trouble != ""
	}
	t.More = len(all) - len(t.Rows)
	return t
}

func trouble(l checker.Latency) string {
	var parts []string
	for i, n := range []int{l.Failed, l.Refused, l.Unknown, l.Unsent, l.Unfinished} {
		if n > 0 {
			parts = append(parts, count(n)+" "+[]string{"failed", "refused", "unknown", "unsent", "unfinished"}[i])
		}
	}
	return strings.Join(parts, ", ")
}

type faultTable struct {
	Rows []faultRow
	More int
	// Count is that of the faults which landed. One that struck several nodes at once counts once.
	Count int
	// Phased are the rows that have latencies.
	Phased []faultRow
}

type faultRow struct {
	checker.Fault
	Lasted string
	Phases []checker.FaultLatency
}

func (p Page) faultTable() (t faultTable) {
	lasted, partOf := map[int64]string{}, map[int64]int64{}
	for _, in := range latency.Incidents(p.History, latency.Windows(p.History)) {
		id := p.History.Row(in.Index).ID
		lasted[id] = "to the end"
		if in.To != history.NoTime {
			lasted[id] = span(in.To - in.From)
		}
		for _, other := range in.Others {
			partOf[p.History.Row(other).ID] = id
		}
	}
	t.Count = len(lasted)
	phases := map[int64][]checker.FaultLatency{}
	for _, l := range p.Run.FaultLatency[:min(len(p.Run.FaultLatency), maxPhaseRows)] {
		phases[l.Fault] = append(phases[l.Fault], l)
	}
	shown := p.Run.Faults[:min(len(p.Run.Faults), maxRows)]
	for _, f := range shown {
		if i := slices.IndexFunc(t.Rows, func(row faultRow) bool { return row.ID == partOf[f.ID] }); i >= 0 {
			t.Rows[i].Node, t.Rows[i].Proof = t.Rows[i].Node+", "+f.Node, t.Rows[i].Proof+". "+f.Proof
		} else {
			t.Rows = append(t.Rows, faultRow{f, lasted[f.ID], phases[f.ID]})
		}
	}
	t.Phased = slices.DeleteFunc(slices.Clone(t.Rows), func(row faultRow) bool { return row.Phases == nil })
	t.More = len(p.Run.Faults) - len(shown)
	return t
}

// What is the fault as a step would write it.
func (r faultRow) What() string {
	return strings.Join(strings.Fields(fmt.Sprint(r.Op, " ", r.Node, " ", r.Peer, " ", strings.Join(r.Args, " "))), " ")
}
