package runpage

import (
	"fmt"
	"math"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// leastCPUSpan is ten ticks of the kernel's clock. Over less, a share of a core
// would be mostly rounding.
const leastCPUSpan = 100e6

// byNode groups samples, in order of first appearance.
func byNode(samples []history.Sample) (groups [][]history.Sample) {
	places := map[string]int{}
	for _, s := range samples {
		i, seen := places[s.Node]
		if !seen {
			i, places[s.Node], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], s)
	}
	return groups
}

func (p *plotter) plotResources() {
	cpu := chart.Chart{ID: "cpu", Title: "CPU", Note: "percent of one core", Y: chart.Axis{Format: func(v float64) string { return fmt.Sprintf("%.3g%%", v) }}}
	memory := chart.Chart{ID: "memory", Title: "Memory", Note: "resident", Y: chart.Axis{Format: show.Size}}
	brief := p.to-p.from < 5*leastCPUSpan
	if brief {
		cpu.Note, cpu.Y.Format = "time used since the process began", show.Length
	}
	groups := byNode(p.Samples)
	for _, samples := range groups[:min(len(groups), 2*chart.Styles)] {
		used := chart.Line{Name: show.Label(samples[0].Node), Style: p.style(samples[0].Node)}
		held, last := used, samples[0]
		for i, s := range samples {
			if i > 0 && s.PID == last.PID && float64(s.At-last.At) < p.width() && i < len(samples)-1 {
				continue
			}
			if s.PID != last.PID {
				used.Points, held.Points = append(used.Points, chart.Point{Y: math.NaN()}), append(held.Points, chart.Point{Y: math.NaN()})
			}
			held.Points = append(held.Points, chart.Point{X: float64(s.At), Y: float64(s.RSSBytes)})
			ran := p.suspensions.Ran(last.At, s.At)
			if s.Node == history.Harness { // it works for the other sides while this one waits
				ran = s.At - last.At
			}
			if brief {
				used.Points = append(used.Points, chart.Point{X: float64(s.At), Y: float64(s.CPUNS)})
			} else if s.PID == last.PID && ran >= leastCPUSpan {
				used.Points = append(used.Points, chart.Point{X: float64(s.At/2 + last.At/2), Y: 100 * float64(s.CPUNS-last.CPUNS) / float64(ran)})
			}
			last = s
		}
		cpu.Lines, memory.Lines = append(cpu.Lines, used), append(memory.Lines, held)
	}
	p.add(cpu)
	p.add(memory)
}

// resourceRow has a node's peaks, and its CPU time from first sample to last.
type resourceRow struct {
	Node, Memory              string
	CPUNS                     int64
	Threads, Files, Processes int
}

func resourceRows(samples []history.Sample) (rows []resourceRow) {
	groups := byNode(samples)
	for _, samples := range groups[:min(len(groups), show.MaxRows)] {
		row, last, memory := resourceRow{Node: samples[0].Node, Processes: 1}, samples[0], int64(0)
		for _, s := range samples {
			if s.PID != last.PID {
				row.Processes, last.CPUNS = row.Processes+1, 0
			}
			row.CPUNS += s.CPUNS - last.CPUNS
			row.Threads, row.Files, memory, last = max(row.Threads, s.Threads), max(row.Files, s.OpenFiles), max(memory, s.RSSBytes), s
		}
		row.Memory = show.Size(float64(memory))
		rows = append(rows, row)
	}
	return rows
}
