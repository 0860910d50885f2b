package runpage

import (
	"github.com/stalemate-dev/stalemate/internal/leaders"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// addLeaders gives each group a strip that shows who led it. The charts get no bands
// for these, which would cover them from end to end.
func (p *plotter) addLeaders() {
	periods := leaders.Periods(p.h)
	var strips []strip
	for _, period := range periods[:min(len(periods), maxBands)] {
		from, to, group := p.h.Row(period.First).Call, p.h.Row(period.Last).Call, show.Label(period.Group)
		if period.Open {
			to = max(to, p.to)
		}
		b := chart.Band{
			From: float64(min(max(from, p.from), p.to)), To: float64(max(min(to, p.to), p.from)),
			Kind: "leader", Label: show.Label(period.Leader) + " leads " + group,
		}
		if period.Leader == "" {
			b.Kind, b.Label = "leaderless", "nobody leads "+group+" for "+show.Span(to-from)
		}
		s := collect.FindOrAdd(&strips, strip{Name: group}, func(s strip) bool { return s.Name == group })
		s.Boxes = append(s.Boxes, p.axis.Box(b))
	}
	p.Strips = append(p.Strips, strips...)
}
