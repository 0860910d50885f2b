package reports

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

// WriteCSV writes a row for each measure of each kind of operation on each node.
func WriteCSV(w io.Writer, runs []Run) error {
	rows := [][]string{strings.Split("scenario,release,seed,op,node,measure,fault,count,p50_ns,p90_ns,p99_ns,p999_ns,max_ns,too_few,ok,failed,refused,unknown,unsent", ",")}
	for _, r := range tellApart(runs) {
		add := func(op, node, measure, fault string, p *checker.Percentiles, outcomes ...int) {
			if p == nil {
				return
			}
			row := []string{csvText(r.name()), csvText(r.Release), strconv.FormatInt(r.Seed, 10), csvText(op), csvText(node), measure, fault}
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
	if text = printable(text); strings.IndexAny(text, "=+-@") == 0 {
		return "'" + text
	}
	return text
}

const maxIntervals = 600

var notInTag = regexp.MustCompile(`[^\w.:-]`)

// WriteHistogramLog writes the latencies in HdrHistogram's log format, in
// nanoseconds: a histogram tagged OP@NODE for each second in which some were
// due, or for each few seconds of a run of over ten minutes.
func (p Page) WriteHistogramLog(w io.Writer) error {
	h, out := p.History, hdrhistogram.NewHistogramLogWriter(w)
	err := errors.Join(out.OutputLogFormatVersion(), out.OutputStartTime(max(0, h.Header.Started.UnixMilli())), out.OutputLegend())
	if h.Len() == 0 {
		return err
	}
	// A run's clock starts at 0; one that counts from 1970 is moved there.
	origin := h.Row(0).Call
	if !h.Header.Started.IsZero() {
		origin = min(origin, 0)
	}
	width := int64((uint64(h.Row(h.Len()-1).Call-origin)/uint64(maxIntervals*time.Second) + 1) * uint64(time.Second))
	intervals := make([][]latency.Pile, maxIntervals) // then by series
	names := latency.Each(h, func(s *latency.Sample) {
		if s.Timed() && s.Series < maxRows {
			in := &intervals[max(0, min((s.Start-origin)/width, maxIntervals-1))]
			*in = append(*in, make([]latency.Pile, max(0, s.Series+1-len(*in)))...)
			(*in)[s.Series].Add(s.NS(), s.Count)
		}
	})
	histogram := latency.NewHistogram()
	for i, interval := range intervals {
		for at, samples := range interval {
			if samples.Empty() || err != nil {
				continue
			}
			histogram.Reset()
			samples.Each(func(ns int64, n int) { latency.Record(histogram, ns, n) })
			histogram.SetTag(notInTag.ReplaceAllString(names[at].Op, "_") + "@" + notInTag.ReplaceAllString(names[at].Node, "_"))
			histogram.SetStartTimeMs(int64(i) * width / 1e6)
			histogram.SetEndTimeMs(int64(i+1) * width / 1e6)
			err = out.OutputIntervalHistogram(histogram)
		}
	}
	return err
}
