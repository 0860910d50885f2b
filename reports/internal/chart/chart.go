// Package chart lays out line charts for a template to draw as SVG. Across is
// in percent and down is in pixels, so a chart fits any width with no script,
// and its text keeps its size.
package chart

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

const (
	// Styles is the number of pairs of colour and marker that the page defines.
	Styles = 8

	markersPerLine = 9
	hoverColumns   = 150
	maxTipLines    = 18
	maxTipWidth    = 90
)

// Point is one value. A Y of NaN breaks the line.
type Point struct {
	X, Y float64
	// Note goes before the line's name on hover.
	Note string
}

// Line is one series.
type Line struct {
	Name  string
	Style int
	// Faint draws it dashed, with no markers, and leaves it out of the legend.
	Faint bool
	// Dots draws only its markers.
	Dots   bool
	Points []Point
}

// Band shades a span of X. One with no length is a rule.
type Band struct {
	From, To    float64
	Label, Kind string
}

// Chart is what to draw.
type Chart struct {
	ID, Title, Note string
	Height          int
	X, Y            Axis
	Lines           []Line
	Bands           []Band
}

// Figure is a chart that has been laid out.
type Figure struct {
	ID, Title, Note string
	Height          int
	XTicks, YTicks  []Tick
	Traces          []Trace
	Bands           []Box
	Columns         []Box
}

// Tick is a label at a place on an axis.
type Tick struct {
	At    float64
	Label string
}

// Trace is a line as an SVG path, with its markers.
type Trace struct {
	Line
	Path    string
	Markers []Point
}

// Box is a span across the figure, with what hovering over it says.
type Box struct {
	X, Width   float64
	Kind, Text string
}

// Layout places everything.
func (c Chart) Layout() Figure {
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, l := range c.Lines {
		for _, p := range l.Points {
			if !math.IsNaN(p.Y) {
				lo, hi = min(lo, p.Y), max(hi, p.Y)
			}
		}
	}
	c.Y.fit(lo, hi)
	c.X.fit(0, 0)
	c.Height = cmp.Or(c.Height, 110)
	f := Figure{ID: c.ID, Title: c.Title, Note: c.Note, Height: c.Height, Columns: c.columns()}
	for _, t := range c.X.ticks(7) {
		f.XTicks = append(f.XTicks, Tick{c.X.Percent(t), c.X.Format(t)})
	}
	for _, t := range c.Y.ticks(4) {
		f.YTicks = append(f.YTicks, Tick{c.down(t), c.Y.Format(t)})
	}
	for _, b := range c.Bands {
		f.Bands = append(f.Bands, c.X.Box(b))
	}
	for i, l := range c.Lines {
		f.Traces = append(f.Traces, c.trace(l, i))
	}
	return f
}

// Box places a band on the axis.
func (a *Axis) Box(b Band) Box {
	from := a.Percent(b.From)
	return Box{X: from, Width: math.Round((a.Percent(b.To)-from)*100) / 100, Kind: b.Kind, Text: b.Label}
}

func (c *Chart) down(y float64) float64 {
	return math.Round((100-c.Y.Percent(y))*float64(c.Height)/10) / 10
}

// trace staggers the markers by the line's place, so that lines which coincide
// can still be told apart.
func (c *Chart) trace(l Line, place int) Trace {
	t, stride := Trace{Line: l}, max(1, len(l.Points)/markersPerLine)
	t.Style %= Styles
	drawn := func(i int) bool { return i >= 0 && i < len(l.Points) && !math.IsNaN(l.Points[i].Y) }
	var path strings.Builder
	for i, p := range l.Points {
		if !drawn(i) {
			continue
		}
		at, pen := Point{X: c.X.Percent(p.X), Y: c.down(p.Y)}, 'M'
		if drawn(i - 1) {
			pen = 'L'
		}
		if !l.Dots {
			fmt.Fprintf(&path, "%c%g %g", pen, at.X, at.Y)
		}
		if alone := !drawn(i-1) && !drawn(i+1); !l.Faint && (l.Dots || alone || (i+place)%stride == 0) {
			t.Markers = append(t.Markers, at)
		}
	}
	t.Path = path.String()
	return t
}

// columns gives each place that has values the width up to its neighbours.
func (c *Chart) columns() (boxes []Box) {
	tips := map[float64][]string{}
	for _, l := range c.Lines {
		for _, p := range l.Points {
			if math.IsNaN(p.Y) {
				continue
			}
			at := math.Round(c.X.Percent(p.X)*hoverColumns/100) * 100 / hoverColumns
			if tips[at] == nil {
				tips[at] = c.tipHeading(p.X)
			}
			if len(tips[at]) < maxTipLines {
				tips[at] = append(tips[at], fmt.Sprintf("%.*s: %s", maxTipWidth, strings.TrimSpace(p.Note+" "+l.Name), c.Y.Format(p.Y)))
			}
		}
	}
	places, from := slices.Sorted(maps.Keys(tips)), 0.0
	for i, at := range places {
		to := 100.0
		if i+1 < len(places) {
			to = math.Round((at+places[i+1])*50) / 100
		}
		boxes, from = append(boxes, Box{X: from, Width: math.Round((to-from)*100) / 100, Text: strings.Join(tips[at], "\n")}), to
	}
	return boxes
}

func (c *Chart) tipHeading(x float64) []string {
	heading := c.X.Format(x)
	if i := slices.IndexFunc(c.Bands, func(b Band) bool { return b.From <= x && x < b.To }); i >= 0 {
		heading += fmt.Sprintf(", during %.*s", maxTipWidth, c.Bands[i].Label)
	}
	return []string{heading}
}
