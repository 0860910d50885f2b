package runpage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// maxPhaseRows is the same for the latencies by fault.
const maxPhaseRows = 600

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
	for _, l := range all[:min(len(all), show.MaxRows)] {
		row := latencyRow{l, &l.Percentiles, result.Trouble(l)}
		t.Rows = append(t.Rows, row)
		t.Paced, t.Inside, t.Troubled = t.Paced || l.Service != nil, t.Inside || l.Inside != nil, t.Troubled || row.Trouble != ""
	}
	t.More = len(all) - len(t.Rows)
	return t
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
			lasted[id] = show.Span(in.To - in.From)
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
	shown := p.Run.Faults[:min(len(p.Run.Faults), show.MaxRows)]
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
