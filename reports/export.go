package reports

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// WriteCSV writes a row for each measure of each kind of operation on each node.
func WriteCSV(w io.Writer, runs []Run) error {
	rows := [][]string{strings.Split("scenario,release,seed,op,node,measure,fault,count,p50_ns,p90_ns,p99_ns,p999_ns,max_ns,too_few,ok,failed,refused,unknown,unsent", ",")}
	for _, r := range result.TellApart(runs) {
		add := func(op, node, measure, fault string, p *checker.Percentiles, outcomes ...int) {
			if p == nil {
				return
			}
			row := []string{csvText(r.Name()), csvText(r.Release), strconv.FormatInt(r.Seed, 10), csvText(op), csvText(node), measure, fault}
			row = append(row, strings.Fields(fmt.Sprint(p.Count, p.P50NS, p.P90NS, p.P99NS, p.P999NS, p.MaxNS))...)
			row = append(row, strings.Join(p.TooFew, " "))
			for _, n := range outcomes {
				row = append(row, strconv.Itoa(n))
			}
			rows = append(rows, append(row, make([]string, len(rows[0])-len(row))...))
		}
		for _, l := range r.Latency {
			add(l.Op, l.Node, "latency", "", &l.Percentiles, l.OK, l.Failed, l.Refused, l.Unknown, l.Unsent)
			add(l.Op, l.Node, "service", "", l.Service)
			add(l.Op, l.Node, "inside", "", l.Inside)
			add(l.Op, l.Node, "trip", "", l.Trip)
		}
		for _, l := range r.FaultLatency {
			fault := strconv.FormatInt(l.Fault, 10)
			add(l.Op, l.Node, "before", fault, l.Before)
			add(l.Op, l.Node, "during", fault, l.During)
			add(l.Op, l.Node, "after", fault, l.After)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvText keeps a spreadsheet from taking text for a formula.
func csvText(text string) string {
	if text = show.Printable(text); strings.IndexAny(text, "=+-@") == 0 {
		return "'" + text
	}
	return text
}
