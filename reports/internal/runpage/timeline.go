package runpage

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

const (
	maxLatencyCharts = 4
	maxBands         = 150
)

// timeline is the charts that share the run's time axis.
type timeline struct {
	// Strips name the bands, on a row for each node.
	Strips  []strip
	Figures []chart.Figure
}

type strip struct {
	Name  string
	Boxes []chart.Box
}

// plotter makes a run's charts over time.
type plotter struct {
	Page
	*timings
	axis  chart.Axis
	bands []chart.Band
	names []string
	timeline
}

func (p Page) timeline(t *timings) timeline {
	pl := &plotter{Page: p, timings: t, names: p.nodes(), axis: chart.Axis{Min: float64(t.from), Max: float64(t.to), Format: show.Instant}}
	if t.scripted() { // keep the first and last markers off the edges
		pl.axis.Min, pl.axis.Max = pl.axis.Min-t.width()/2, pl.axis.Max+t.width()/2
	}
	pl.addBands()
	pl.addLeaders()
	pl.plotStaleness()
	if t.scripted() {
		pl.plotEachOperation()
	} else {
		pl.plotLatency()
	}
	pl.plotThroughput()
	pl.plotResources()
	return pl.timeline
}

func (p *plotter) style(node string) int {
	if i := slices.Index(p.names, node); i >= 0 {
		return i
	}
	return chart.Styles - 1
}

func (p *plotter) add(c chart.Chart) {
	c.X, c.Bands = p.axis, p.bands
	if len(c.Lines) > 0 {
		p.Figures = append(p.Figures, c.Layout())
	}
}

func (p *plotter) addBand(row string, b chart.Band) {
	s := collect.FindOrAdd(&p.Strips, strip{Name: row}, func(s strip) bool { return s.Name == row })
	p.bands, s.Boxes = append(p.bands, b), append(s.Boxes, p.axis.Box(b))
}

func (p *plotter) addBands() {
	if p.warm != history.NoTime {
		p.addBand("", chart.Band{From: float64(p.from), To: float64(p.warm), Label: "warm-up", Kind: "warmup"})
	}
	windows := latency.Windows(p.h)
	for _, w := range windows[:min(len(windows), maxBands)] {
		op := p.h.Op(w.Index)
		if w.To == history.NoTime {
			w.To = p.to
		}
		p.addBand(show.Label(op.Node), chart.Band{From: float64(w.From), To: float64(w.To), Label: show.Label(string(op.Kind)) + " " + show.Label(op.Node), Kind: "fault"})
	}
	all := result.Incidents(p.Run.Findings)
	for _, f := range all[:min(len(all), maxFindingsShown)] {
		if len(f.Witness) > 0 {
			noted := slices.IndexFunc(f.Witness, func(w checker.WitnessLine) bool { return w.ID == f.Op })
			at := float64(f.Witness[max(0, noted)].Call)
			p.addBand("findings", chart.Band{From: at, To: at, Label: result.Title(f.Finding), Kind: "finding"})
		}
	}
	slices.SortStableFunc(p.Strips, func(a, b strip) int { return p.style(a.Name) - p.style(b.Name) })
}

// line has a point for each bucket; y returns NaN where it has no value.
func (p *plotter) line(name string, style int, y func(bucket int) float64) chart.Line {
	l := chart.Line{Name: name, Style: style}
	for b := range p.buckets {
		l.Points = append(l.Points, chart.Point{X: p.middle(b), Y: y(b)})
	}
	return l
}

func (p *plotter) plotStaleness() {
	c := chart.Chart{ID: "staleness", Title: "Staleness", Note: "of the worst read", Y: chart.Axis{Format: show.Length}}
	bound, since, checked := boundOf(p.Run)
	for _, node := range p.Run.Staleness[:min(len(p.Run.Staleness), chart.Styles)] {
		l := chart.Line{Name: show.Label(node.Node), Style: p.style(node.Node), Dots: p.scripted()}
		for _, point := range node.Series {
			l.Points = append(l.Points, chart.Point{X: float64(point.AtNS), Y: float64(point.MaxNS)})
		}
		if node.StalenessNS == nil {
			l.Name += " (but for reads that no bound allows)"
		}
		c.Lines = append(c.Lines, l)
	}
	switch {
	case c.Lines == nil || !checked:
	case since:
		c.Lines, c.Note = append(c.Lines, p.allowances()...), c.Note+"; dashed: the bound, or time since the last catch-up"
	default:
		c.Note += "; dashed: the bound, " + show.Span(int64(bound))
		c.Lines = append(c.Lines, chart.Line{Name: "bound", Style: chart.Styles - 1, Faint: true, Points: []chart.Point{
			{X: p.axis.Min, Y: float64(bound)}, {X: p.axis.Max, Y: float64(bound)},
		}})
	}
	p.add(c)
}

// allowances draw how stale each node's reads may be, for nodes whose reads have a since.
func (p *plotter) allowances() (lines []chart.Line) {
	byNode := map[string][]float64{}
	for i := range p.h.Len() {
		// A read that need not show any write yet has a since from before the run.
		if r := p.h.Row(i); r.Since != history.NoTime && r.Since > 0 {
			node, bucket := p.h.Text(r.Node), p.bucket(r.Call)
			if byNode[node] == nil {
				byNode[node] = slices.Repeat([]float64{math.NaN()}, p.buckets)
			}
			if allowed := float64(r.Call - r.Since); !(byNode[node][bucket] > allowed) {
				byNode[node][bucket] = allowed
			}
		}
	}
	for _, n := range p.Run.Staleness[:min(len(p.Run.Staleness), chart.Styles)] {
		node := n.Node
		if byNode[node] == nil || n.StalenessNS != nil && *n.StalenessNS == 0 && len(p.Run.Staleness) > 1 {
			continue
		}
		l := p.line("bound on "+show.Label(node), p.style(node), func(b int) float64 { return byNode[node][b] })
		l.Faint = true
		if p.scripted() {
			l.Points = dashes(l.Points, p.width())
		}
		lines = append(lines, l)
	}
	return lines
}

// dashes widens each point to its bucket, so that one by itself is seen.
func dashes(points []chart.Point, width float64) (wide []chart.Point) {
	for _, p := range points {
		wide = append(wide, chart.Point{X: p.X - width/2, Y: p.Y}, chart.Point{X: p.X + width/2, Y: p.Y}, chart.Point{Y: math.NaN()})
	}
	return wide
}

func (p *plotter) plotEachOperation() {
	c := chart.Chart{ID: "latency", Title: "Latency", Note: "of each operation", Y: chart.Axis{Log: true, Format: show.Length}}
	latency.Each(p.h, func(s *latency.Sample) {
		if s.End == history.NoTime || s.Unsent || s.Row.Call < p.from {
			return
		}
		node := p.h.Text(s.Row.Node)
		l := collect.FindOrAdd(&c.Lines, chart.Line{Name: show.Label(node), Style: p.style(node), Dots: true}, func(l chart.Line) bool { return l.Name == show.Label(node) })
		l.Points = append(l.Points, chart.Point{X: float64(s.Start), Y: float64(s.NS()), Note: show.Label(string(p.h.Kind(s.Index))) + " on"})
	})
	p.add(c)
}

func (p *plotter) plotLatency() {
	var ops []string
	for _, s := range p.series {
		if len(ops) < maxLatencyCharts && !slices.Contains(ops, s.Op) && (s.count >= leastForLine || ops == nil) {
			ops = append(ops, s.Op)
		}
	}
	for i, op := range ops {
		c := chart.Chart{
			ID: fmt.Sprint("latency-", i), Title: "Latency of " + show.Label(op), Note: "solid: p99; dashed: p50; by when each was due",
			Y: chart.Axis{Log: true, Format: show.Length},
		}
		if slices.ContainsFunc(p.Run.Latency, func(l checker.Latency) bool { return l.Op == op && l.Unanswered > 0 }) {
			c.Note += "; a failure lasts until the next answer"
		}
		for _, s := range p.series {
			if s.Op == op && len(c.Lines) < 2*chart.Styles {
				c.Lines = append(c.Lines, p.percentileLines(s)...)
			}
		}
		slices.SortStableFunc(c.Lines, func(a, b chart.Line) int { return cmp.Compare(a.Style, b.Style) })
		p.add(c)
	}
}

func (p *plotter) percentileLines(s *series) []chart.Line {
	p99 := chart.Line{Name: show.Label(s.Node), Style: p.style(s.Node)}
	p50 := chart.Line{Name: p99.Name, Style: p99.Style, Faint: true}
	var d latency.Distribution
	for b, samples := range s.byBucket {
		d.Reset()
		samples.Each(d.Add)
		high, low := chart.Point{X: p.middle(b), Y: float64(d.At(99)), Note: "p99"}, chart.Point{X: p.middle(b), Y: float64(d.At(50)), Note: "p50"}
		if d.Count() == 0 {
			if s.count < 3*p.buckets { // too sparse for an empty bucket to mean a gap
				continue
			}
			high.Y, low.Y = math.NaN(), math.NaN()
		}
		p99.Points, p50.Points = append(p99.Points, high), append(p50.Points, low)
	}
	return []chart.Line{p99, p50}
}

func (p *plotter) plotThroughput() {
	ended := map[history.Outcome][]float64{}
	latency.Each(p.h, func(s *latency.Sample) {
		if s.End != history.NoTime && !s.Unsent && s.Row.Call >= p.from {
			outcome := s.Row.Outcome()
			if ended[outcome] == nil {
				ended[outcome] = make([]float64, p.buckets)
			}
			ended[outcome][p.bucket(s.End)]++
		}
	})
	c := chart.Chart{ID: "throughput", Title: "Throughput", Note: "operations a second, by outcome", Y: chart.Axis{Format: show.Rate}}
	y := func(counts []float64, b int) float64 { return p.perSecond(counts[b], b) }
	if p.scripted() {
		c.Title, c.Note, c.Y.Format = "Operations", "ended so far, by outcome", func(n float64) string { return fmt.Sprint(math.Round(n*10) / 10) }
		y = func(counts []float64, b int) (sum float64) {
			for _, n := range counts[:b+1] {
				sum += n
			}
			return sum
		}
	}
	for i, outcome := range []history.Outcome{history.OK, history.Fail, history.Refused, history.Unknown} {
		if counts := ended[outcome]; counts != nil {
			c.Lines = append(c.Lines, p.line(string(outcome), []int{2, 1, 4, 3}[i], func(b int) float64 { return y(counts, b) }))
		}
	}
	p.add(c)
}
