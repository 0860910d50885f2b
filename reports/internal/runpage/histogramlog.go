package runpage

import (
	"errors"
	"io"
	"regexp"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/stalemate-dev/stalemate/internal/latency"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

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
		if s.Timed() && s.Series < show.MaxRows {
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
