package versus

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// This file sums a table of sides up in sentences.

// topics are those on which a headline names winners, in its order.
var topics = []compare.Topic{compare.Size, compare.P99, compare.P50, compare.Rate, compare.Staleness, compare.CPU}

// Headline names the winners. It always speaks of size and p99, and is empty if nothing was under load.
func (v Table) Headline() string {
	if !slices.ContainsFunc(v.counted(), result.Run.Loaded) {
		return ""
	}
	text := v.winners()
	if caveats := CaveatsOf(v.counted()); caveats != "" {
		text += " Caveats: " + caveats + "."
	}
	return text
}

func (v Table) winners() string {
	if slices.ContainsFunc(v.sides, func(s side) bool { return len(s.counted()) < compare.LeastTimed }) {
		return fmt.Sprintf("No winner: each side needs %d runs to show one.", compare.LeastTimed)
	}
	wins, open := make([][]string, len(v.sides)), []string(nil)
	for _, topic := range topics {
		won, rows := make([][]string, len(v.sides)), 0
		for _, m := range v.table {
			if m.Topic != topic {
				continue
			}
			if side := m.Winner(); side >= 0 {
				won[side] = append(won[side], m.Name)
			}
			rows++
		}
		if (topic == compare.Size || topic == compare.P99) && rows > 0 && len(slices.Concat(won...)) == 0 {
			open = append(open, string(topic))
		}
		for side, names := range won {
			switch len(names) {
			case 0:
			case rows:
				wins[side] = append(wins[side], string(topic))
			case 1:
				wins[side] = append(wins[side], names[0])
			default:
				wins[side] = append(wins[side], fmt.Sprintf("%s in %d of %d rows", topic, len(names), rows))
			}
		}
	}
	var sentences []string
	for side, won := range wins {
		if won != nil {
			sentences = append(sentences, v.Heads[side]+" wins on "+english.WordSeries(won, "and")+".")
		}
	}
	if open != nil {
		sentences = append(sentences, "No winner on "+english.WordSeries(open, "or")+".")
	}
	return strings.Join(sentences, " ")
}

// Prices has a sentence for each side that differs from the reference, with what it gains and what that costs.
func (v Table) Prices() (sentences []string) {
	for side := 1; side < len(v.sides); side++ {
		by := map[compare.Change][]string{}
		for _, m := range v.table {
			if s, _ := m.Shift(0, side); s.Change != "" {
				format := show.FormatOf(m.Unit)
				by[s.Change] = append(by[s.Change], fmt.Sprintf("%s %s (%s to %s)", m.Name, show.SignedAmount(m, s.Estimate), format(m.Typical(0)), format(m.Typical(side))))
			}
		}
		for _, change := range []compare.Change{compare.Better, compare.Worse} {
			if by[change] != nil {
				sentences = append(sentences, fmt.Sprintf("%s is %s in %s.", v.Heads[side], change, firstFew(by[change])))
			}
		}
	}
	return sentences
}

func firstFew(names []string) string {
	const most = 4
	if len(names) > most {
		names = append(names[:most-1:most-1], fmt.Sprintf("%d more", len(names)-most+1))
	}
	return english.WordSeries(names, "and")
}

// Undecided says once what it would take to decide the figures that the runs cannot. It is empty if there are none.
func (v Table) Undecided() string {
	var needed []int
	for _, m := range v.table {
		for side := 1; side < len(v.sides); side++ {
			if s, _ := m.Shift(0, side); s.Vague && s.Change == "" {
				needed = append(needed, m.RunsNeeded(0, side))
			}
		}
	}
	if needed == nil {
		return ""
	}
	const lead = "A " + show.Undecided + " marks a figure that these runs are too few or too scattered to decide."
	needed = slices.DeleteFunc(needed, func(runs int) bool { return runs == 0 })
	if len(needed) == 0 {
		return lead
	}
	runs := collect.Median(collect.Map(needed, func(n int) int64 { return int64(n) }))
	// A run that was made against another side has the time of all the runs that compared it.
	var spent int64
	for _, s := range v.sides {
		for _, r := range s.runs {
			if !s.other && filepath.Dir(r.Dir) != s.first().Dir {
				spent += r.DurationNS
			}
		}
	}
	took := time.Duration(spent / int64(len(v.sides[0].runs)) * runs).Round(time.Minute)
	return fmt.Sprintf("%s To show a change of 30%% in most such figures would take about %s (--repeat %d).", lead, show.Plural(max(1, int(took.Minutes())), "minute"), runs)
}
