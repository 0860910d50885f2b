package runpage

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/diagram"
	"github.com/stalemate-dev/stalemate/reports/internal/logs"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// These keep a page under 2 MB.
const (
	maxFindingsShown = 24
	maxDetailed      = 10
	maxLoggedNodes   = 3
)

// maxAcross is the most operations that fit side by side.
const maxAcross = 6

type findingView struct {
	checker.Finding
	Title string
	// Breaks names the checks, if several found this one bad read.
	Breaks  string
	Lanes   *Lanes
	Loop    []loopStep
	Diagram *diagram.Diagram
	Logs    []excerptView
	// Detailed says that its logs were searched.
	Detailed bool
}

func (p Page) findings() (views []findingView, more int) {
	all := result.Incidents(p.Run.WorstFirst())
	for i, in := range all[:min(len(all), maxFindingsShown)] {
		f := in.Finding
		v := findingView{Finding: f, Title: result.Title(f), Breaks: in.Checks(), Lanes: p.lanes(f.Witness[:min(len(f.Witness), MaxStepsShown)])}
		v.Loop = loopOf(f)
		if i < maxDetailed && len(f.Witness) > 0 {
			if d, ok := diagram.Draw(p.History, f, &diagram.Rules{Initial: p.Run.Initial, Start: p.readStart(f)}); ok {
				v.Diagram = &d
			}
			v.Logs, v.Detailed = p.logs(f), p.Logs != nil
		}
		views = append(views, v)
	}
	return views, len(all) - len(views)
}

// loopStep is a transaction of a cycle, and the edge that leaves it.
type loopStep struct {
	checker.WitnessLine
	Edge checker.Edge
}

func loopOf(f checker.Finding) (loop []loopStep) {
	for _, edge := range f.Cycle {
		if i := slices.IndexFunc(f.Witness, func(w checker.WitnessLine) bool { return w.ID == edge.From }); i >= 0 {
			loop = append(loop, loopStep{f.Witness[i], edge})
		}
	}
	return loop
}

// boundOf returns the staleness check's bound. since is true if it goes by each read's Since instead.
func boundOf(r result.Run) (d time.Duration, since, checked bool) {
	i := slices.IndexFunc(r.Checks, func(c checker.CheckResult) bool { return c.Name == "staleness" })
	if i < 0 {
		return 0, false, false
	}
	d, err := time.ParseDuration(r.Checks[i].Value)
	return d, err != nil, true
}

// readStart says how early the promise that f broke lets a read begin.
func (p Page) readStart(f checker.Finding) func(history.Op) int64 {
	bound, since, _ := boundOf(p.Run)
	if f.Kind != "stale-read" {
		return nil
	}
	return func(read history.Op) int64 {
		if since && read.Since != nil {
			return *read.Since
		}
		return read.Call - int64(bound)
	}
}

type excerptView struct {
	logs.Excerpt
	Link string
	// Open says that it is the evidence itself: the stacks of a hang, or the last words before a crash.
	Open bool
}

func (p Page) logs(f checker.Finding) (excerpts []excerptView) {
	if p.Logs == nil {
		return nil
	}
	nodes := []string{f.Node}
	span := logs.Span{Started: p.History.Header.Started, From: time.Duration(f.Witness[0].Call)}
	for _, line := range f.Witness {
		span.To = max(span.To, time.Duration(*cmp.Or(line.Return, &line.Call)))
		nodes = collect.AppendNew(nodes, line.Node)
	}
	for _, node := range nodes[:min(len(nodes), maxLoggedNodes)] {
		for _, e := range logs.Around(p.Logs, node, span) {
			excerpts = append(excerpts, excerptView{e, p.logLink(e.File), node == f.Node && (e.Stacks || f.Kind == "crash")})
		}
	}
	return excerpts
}

// Lanes is a picture of some operations on a grid: a slot for each in order of
// call, and for each node as many tracks as it has operations at once.
type Lanes struct {
	Slots, Tracks int
	// Tall has time run down the page.
	Tall  bool
	Lanes []lane
	Cards []card
}

// place is an area of the grid, by its lines; the labels take the first slot.
type place struct{ From, To, Track, Until int }

type lane struct {
	place
	Node string
}

type card struct {
	place
	checker.WitnessLine
	Class, Tip string
	// LogTime is when it was called, on the logs' clock.
	LogTime string
}

func (p Page) lanes(lines []checker.WitnessLine) *Lanes {
	return NewLanes(lines, p.nodes(), func(id int64) bool {
		at, found := p.History.Index(id)
		return found && p.History.Row(at).Fault()
	})
}

// NewLanes puts the given nodes first, in their order.
func NewLanes(lines []checker.WitnessLine, nodes []string, isFault func(id int64) bool) *Lanes {
	if len(lines) == 0 {
		return nil
	}
	picture := &Lanes{Slots: len(lines), Tall: len(lines) > maxAcross, Cards: make([]card, len(lines))}
	for _, line := range lines {
		nodes = collect.AppendNew(nodes, line.Node)
	}
	for _, node := range nodes {
		var busy []int // by track, the line at which it is free again
		for i, line := range lines {
			if line.Node != node {
				continue
			}
			c := newCard(lines, i, isFault(line.ID))
			track := slices.IndexFunc(busy, func(free int) bool { return free <= c.From })
			if track < 0 {
				track, busy = len(busy), append(busy, 0)
			}
			busy[track], c.Track, c.Until = c.To, picture.Tracks+track+1, picture.Tracks+track+2
			picture.Cards[i] = c
		}
		if busy != nil {
			picture.Lanes = append(picture.Lanes, lane{place{1, len(lines) + 2, picture.Tracks + 1, picture.Tracks + len(busy) + 1}, cmp.Or(node, "the run")})
			picture.Tracks += len(busy)
		}
	}
	return picture
}

// newCard stretches over the slots of the operations that began before it returned.
func newCard(lines []checker.WitnessLine, i int, isFault bool) card {
	c := card{WitnessLine: lines[i], LogTime: result.LogTime(lines[i]), place: place{From: i + 2, To: i + 3}}
	end := *cmp.Or(c.Return, new(int64(math.MaxInt64)))
	for _, later := range lines[i+1:] {
		if later.Call <= end {
			c.To++
		}
	}
	c.Tip = "operation " + show.Count(int(c.ID)) + "\ncalled at " + show.Clock(c.Call)
	if c.Return == nil {
		c.Tip += "\nnever returned"
	} else {
		c.Tip += "\ntook " + show.Span(end-c.Call)
	}
	if isFault {
		c.Class = "fault"
	} else if c.Note != "" {
		c.Class = "noted"
	}
	return c
}

// steps draws the whole run, with the findings' notes on it.
func (p Page) steps() *Lanes {
	lines := checker.Transcript(p.History)
	for _, f := range p.Run.Findings {
		for _, w := range f.Witness {
			if i := slices.IndexFunc(lines, func(l checker.WitnessLine) bool { return l.ID == w.ID }); i >= 0 {
				lines[i].Note = cmp.Or(lines[i].Note, w.Note)
			}
		}
	}
	return p.lanes(lines)
}
