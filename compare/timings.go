package compare

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare/internal/interval"
)

const (
	// LeastTimed is the fewest runs of a side that show how its timings scatter.
	LeastTimed = interval.Least
	// leastChange is the smallest that counts. Figures that hardly vary, such as a size, would otherwise show any.
	leastChange = 0.03
	// ManyUnanswered is the share of operations whose failure can flatter a side.
	ManyUnanswered = 0.01
	// settledMargin is narrow enough that a slowdown of 30% is all but sure to show.
	// pairedMargin is the same for one of 10%, which sides that took turns in slices can reach.
	settledMargin = 0.14
	pairedMargin  = 0.04
	// vagueMargin is a factor of about 1.5 either way.
	vagueMargin = 0.4
)

// drift says by what factor a figure may differ between runs that did not take turns, as on
// two nights: by least however steady each night was, and by most beyond the runs' own spread.
var drift = map[Topic]struct{ least, most float64 }{P50: {1.25, 2}, Rate: {1.25, 2}, P99: {1.5, 4}}

// Table has a row for each figure that the runs of some sides give.
type Table []Row

// Row is one figure on each side.
type Row struct {
	Figure
	// Values has each side's runs. It has nil for a side that gave no value.
	Values [][]float64
	// TooFew says of each side whether some run had too few samples to fix the figure.
	TooFew []bool
	// Logarithmic says that the sides are compared by the logarithms of their values, since
	// times and sizes vary in proportion. It is false for a share, and if a value is 0.
	Logarithmic bool

	// alpha is the part of falseAlarm that each pair of sides gets.
	alpha float64
	// unanswered is the share of each side's operations that got an error or nothing.
	unanswered []float64
	// rounds has the checker.Result.Round of each of Values.
	rounds [][]string
	// apart says that the sides did not take turns.
	apart bool
}

// Timings compares the figures of sides that took turns. The first side is the reference.
func Timings(sides ...[]checker.Result) Table {
	timed := make([][]checker.Result, len(sides))
	for i, runs := range sides {
		timed[i] = Timed(runs, func(r checker.Result) checker.Verdict { return r.Verdict })
	}
	figures := figuresOf(slices.Concat(timed...))
	table, unanswered := make(Table, len(figures)), make([]float64, len(sides))
	for i, runs := range timed {
		unanswered[i] = UnansweredShare(runs)
	}
	for i, f := range figures {
		row := Row{Figure: f, unanswered: unanswered, alpha: alphaOf(f, figures) / float64(len(sides)*(len(sides)-1)/2)}
		for _, runs := range timed {
			row.Values, row.rounds = append(row.Values, f.values(runs)), append(row.rounds, f.rounds(runs))
			row.TooFew = append(row.TooFew, f.tooFew != nil && slices.ContainsFunc(runs, f.tooFew))
		}
		row.Logarithmic = f.Unit != Share && slices.Min(slices.Concat(row.Values...)) > 0
		table[i] = row
	}
	return table
}

// alphaOf shares falseAlarm among the figures. The few that are a p50 get half, since they decide when a comparison ends.
func alphaOf(f Figure, all []Figure) float64 {
	alike := 0
	for _, other := range all {
		if (other.Topic == P50) == (f.Topic == P50) {
			alike++
		}
	}
	return falseAlarm / 2 / float64(alike)
}

// TimingsSince is Timings for runs that were made some time after their baseline. It has the
// speeds that both sides fixed, and allows for drift and for sides of few runs.
func TimingsSince(baseline, now []checker.Result) Table {
	table := slices.DeleteFunc(Timings(baseline, now), func(r Row) bool {
		return !r.isSpeed() || !r.Logarithmic || r.Values[0] == nil || r.Values[1] == nil || slices.Contains(r.TooFew, true)
	})
	for i := range table {
		table[i].apart, table[i].alpha = true, falseAlarm/float64(len(table))
	}
	return table
}

// UnansweredShare is the part of the operations of some runs that got an error or nothing.
func UnansweredShare(runs []checker.Result) float64 {
	unanswered, all := 0, 0
	for _, r := range runs {
		for _, l := range r.Latency {
			unanswered, all = unanswered+l.Unanswered, all+l.Count
		}
	}
	return float64(unanswered) / float64(max(1, all))
}

// Timed returns the runs of a side whose figures count. It leaves out the inconclusive
// ones, which may have been cut short, unless there is no other.
func Timed[Run any](runs []Run, verdict func(Run) checker.Verdict) []Run {
	if whole := slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return verdict(r) == checker.Inconclusive }); len(whole) > 0 {
		return whole
	}
	return runs
}

// Slower returns the latencies and rates that are shown to be worse on the second side than on the first.
func (t Table) Slower() Table {
	return slices.DeleteFunc(t.Speeds(), func(r Row) bool {
		s, _ := r.Shift(0, 1)
		return s.Change != Worse
	})
}

// Speeds returns the latencies and rates on which the first two sides have enough runs to be told apart.
func (t Table) Speeds() Table {
	return slices.DeleteFunc(slices.Clone(t), func(r Row) bool {
		s, ok := r.Shift(0, 1)
		return !ok || !r.isSpeed() || math.IsInf(s.Margin, 1)
	})
}

func (f Figure) isSpeed() bool { return f.Topic == P50 || f.Topic == P99 || f.Topic == Rate }

// scaled returns a side's values on the scale on which they are compared.
func (r Row) scaled(side int) []float64 {
	values := slices.Clone(r.Values[side])
	for i := 0; r.Logarithmic && i < len(values); i++ {
		values[i] = math.Log(values[i])
	}
	return values
}

// sample takes p50 and the rate from the faster runs, since a busy machine only ever slows one.
// A tail may be bad in only a few runs, so for other figures the slow runs count like the fast.
// They do so for all figures if all runs took turns in slices, and so are compared round by round.
func (r Row) sample(side int) interval.Sample {
	switch {
	case !slices.Contains(slices.Concat(r.rounds...), ""):
	case r.Topic == P50:
		return interval.LowerHalf(r.scaled(side))
	case r.Topic == Rate:
		return interval.UpperHalf(r.scaled(side))
	}
	return interval.NewSample(r.scaled(side))
}

// samples returns the two whose means differ as the sides do. If most of their runs took turns with each
// other, those are the differences within each round. Noise that hit both sides is then in neither.
// The slices of a round are not counted apart, since two processes of one build can differ by a few percent.
func (r Row) samples(from, to int) (a, b interval.Sample, paired bool) {
	var differences []float64
	before, after := r.scaled(from), r.scaled(to)
	for i, round := range r.rounds[to] {
		if at := slices.Index(r.rounds[from], round); at >= 0 && round != "" && slices.Index(r.rounds[to], round) == i {
			differences = append(differences, after[i]-before[at])
		}
	}
	if 2*len(differences) > max(len(before), len(after)) {
		return interval.Zero, interval.Differences(differences), true
	}
	return r.sample(from), r.sample(to), false
}

// Typical is the one figure that stands for a side's runs. The side must have values.
func (r Row) Typical(side int) float64 {
	values := r.Values[side]
	if r.Logarithmic {
		// The bounds undo the rounding of a logarithm, so that equal runs give their own figure.
		return max(slices.Min(values), min(math.Exp(r.sample(side).Mean), slices.Max(values)))
	}
	return r.sample(side).Mean
}

// Shift is how one side's figure stands against another's.
type Shift struct {
	// Estimate is the difference, of logarithms if the row is Logarithmic. It may be off by
	// Margin, which is infinite if there are too few runs to tell.
	Estimate, Margin float64
	// Change is empty unless a difference is shown.
	Change Change
	// Vague says that the margin is too wide to tell a reader anything.
	Vague bool
	// Paired says that the sides were compared round by round.
	Paired bool
}

// Shift is the one test of timings. It is not ok unless both sides have values.
func (r Row) Shift(from, to int) (s Shift, ok bool) {
	if r.Values[from] == nil || r.Values[to] == nil {
		return s, false
	}
	a, b, paired := r.samples(from, to)
	s = Shift{Estimate: b.Mean - a.Mean, Margin: interval.Margin(a, b, r.alpha), Paired: paired}
	unit := 1.0
	if !r.Logarithmic {
		unit = max(r.sample(from).Mean, r.sample(to).Mean)
	}
	least := leastChange * unit
	if r.apart {
		s, least = r.allowForDrift(s, r.scaled(from), r.scaled(to)), math.Log(drift[r.Topic].least)
	}
	switch {
	case math.Abs(s.Estimate) <= max(s.Margin, least):
	case s.Estimate > 0 == r.higherIsBetter:
		s.Change = Better
	default:
		s.Change = Worse
	}
	s.Vague = s.Margin > vagueMargin*unit
	// A side that answers less stores less, and has fewer reads that can be slow or stale.
	lost := r.unanswered[to] - r.unanswered[from]
	if r.Topic != "" && (s.Change == Better && lost > ManyUnanswered || s.Change == Worse && -lost > ManyUnanswered) {
		s.Change = ""
	}
	return s, true
}

// RunsNeeded returns about how many runs each of two sides would take to show a change of 30%.
// It is 0 if the runs so far do not tell.
func (r Row) RunsNeeded(from, to int) int {
	if s, ok := r.Shift(from, to); !ok || !r.Logarithmic || math.IsInf(s.Margin, 1) {
		return 0
	}
	runs := max(len(r.Values[from]), len(r.Values[to]))
	a, b, _ := r.samples(from, to)
	return int(math.Ceil(float64(runs) * interval.Growth(a, b, r.alpha, settledMargin)))
}

// allowForDrift gives a shift a margin even if a side has too few runs for one of its own.
// The best of the new runs must then lie beyond where the baseline would put one more.
func (r Row) allowForDrift(s Shift, baseline, now []float64) Shift {
	spread := slices.Max(baseline) - slices.Min(baseline)
	if math.IsInf(s.Margin, 1) {
		best := slices.Min(now)
		if r.higherIsBetter {
			best = slices.Max(now)
		}
		s = Shift{Estimate: best - stats.Mean(baseline), Margin: interval.Reach(baseline, r.alpha)}
	} else {
		spread = max(spread, slices.Max(now)-slices.Min(now))
	}
	s.Margin = min(s.Margin, spread+math.Log(drift[r.Topic].most))
	return s
}

// Winner returns the side that is shown to be better than every other, or -1.
func (r Row) Winner() int {
	best := 0
	for side, values := range r.Values {
		if values == nil {
			return -1
		}
		if r.Typical(side) > r.Typical(best) == r.higherIsBetter {
			best = side
		}
	}
	for side := range r.Values {
		if s, _ := r.Shift(side, best); side != best && s.Change != Better {
			return -1
		}
	}
	return best
}

// unsettled reports whether the row is a p50 with runs too few or too scattered to be sure
// of showing a slowdown of 30% or, if fine and its sides are paired, of 10%. A far larger change settles it too.
func (r Row) unsettled(fine bool) bool {
	for side := 1; side < len(r.Values) && r.Topic == P50; side++ {
		s, ok := r.Shift(0, side)
		enough := settledMargin
		if fine && s.Paired {
			enough = pairedMargin
		}
		if ok && (len(r.Values[side]) < usualRounds || r.Logarithmic && s.Margin > max(enough, math.Abs(s.Estimate)/2)) {
			return true
		}
	}
	return false
}
