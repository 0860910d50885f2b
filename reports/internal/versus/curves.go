package versus

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/internal/duration"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

const (
	maxCurves = 12
	// tickGap is the least room between two labels of an axis, in percent of its width.
	tickGap = 14
)

// quantity reads a number, a length of time, a size or a rate.
func quantity(text string) (float64, bool) {
	if n, per, isRate := strings.Cut(text, "/"); isRate {
		events, err := strconv.ParseFloat(n, 64)
		d, bad := duration.Parse(per)
		if bad != nil {
			d, bad = duration.Parse("1" + per)
		}
		return events / d.Seconds(), err == nil && bad == nil && d > 0
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n, true
	}
	if d, err := duration.Parse(text); err == nil {
		return float64(d), true
	}
	bytes, err := humanize.ParseBytes(text)
	return float64(bytes), err == nil
}

// positions returns each value as a number. It returns nil unless all are numbers, and some differ.
func positions(c result.Contrast) (all []float64) {
	for _, text := range c.Values {
		n, ok := quantity(text)
		if !ok || c.Bare || math.IsNaN(n) || math.IsInf(n, 0) {
			return nil
		}
		all = append(all, n)
	}
	if slices.Min(all) == slices.Max(all) {
		return nil
	}
	return all
}

// axis has ticks at the values, as they were written.
func axis(c result.Contrast, positions []float64) chart.Axis {
	a := chart.Axis{Min: slices.Min(positions), Max: slices.Max(positions)}
	a.Log = a.Min > 0 && a.Max >= 10*a.Min
	a.Format = func(x float64) string { return show.Label(c.Values[slices.Index(positions, x)]) }
	for _, x := range slices.Sorted(slices.Values(positions)) {
		if n := len(a.Ticks); n == 0 || a.Percent(x)-a.Percent(a.Ticks[n-1]) >= tickGap {
			a.Ticks = append(a.Ticks, x)
		}
	}
	return a
}

// Curves plots the figures against the first setting that is a number, with a line for each choice of the others.
func (v Table) Curves() (figures []chart.Figure) {
	at := slices.IndexFunc(v.contrasts, func(c result.Contrast) bool { return positions(c) != nil })
	if at < 0 {
		return nil
	}
	across, others := v.contrasts[at], slices.Delete(slices.Clone(v.contrasts), at, at+1)
	positions, names := positions(across), make([]string, len(v.sides))
	for i := range names {
		names[i] = strings.Join(collect.Map(others, func(c result.Contrast) string { return c.Label(i) }), ", ")
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(names))); len(distinct) == len(names) || len(distinct) > chart.Styles {
		return nil // the number is only one of several things that differ
	}
	for _, topic := range []compare.Topic{compare.Staleness, compare.P99, compare.Rate, compare.Size, compare.P50} {
		for _, m := range v.table {
			if m.Topic != topic || len(figures) == maxCurves || slices.Max(slices.Concat(m.Values...)) == 0 {
				continue
			}
			figures = append(figures, chart.Chart{
				ID: fmt.Sprintf("curve-%x-%d", crc32.ChecksumIEEE([]byte(v.Title)), len(figures)), Title: show.PageText(m.Name), Note: "against " + show.Label(across.Name),
				Height: 130, X: axis(across, positions), Y: chart.Axis{Format: show.FormatOf(m.Unit)}, Lines: curve(m, positions, names),
			}.Layout())
		}
	}
	return figures
}

// curve joins the sides that have the same name.
func curve(m compare.Row, positions []float64, names []string) (lines []chart.Line) {
	var known []string
	for side, name := range names {
		if known = collect.AppendNew(known, name); len(known) > len(lines) {
			lines = append(lines, chart.Line{Name: show.Label(name), Style: len(lines)})
		}
		if m.Values[side] != nil {
			line := &lines[slices.Index(known, name)]
			line.Points = append(line.Points, chart.Point{X: positions[side], Y: m.Typical(side), Note: string(m.Topic)})
		}
	}
	for _, line := range lines {
		slices.SortStableFunc(line.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	}
	return lines
}
