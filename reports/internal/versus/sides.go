package versus

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// fewScenarios is the most that count as picked by hand. Among more, as in a suite, only
// those with enough runs for an interval are set side by side.
const fewScenarios = 4

// side is the runs that differ only in their seeds. Nothing else is ever pooled.
type side struct {
	runs []result.Run
	// other says that it is the side that --against named.
	other bool
}

func (s side) first() result.Run { return s.runs[0] }

func (s side) takes(r result.Run, other bool) bool {
	return s.other == other && poolsWith(s.first(), r)
}

// poolsWith reports whether two runs differ only in their seeds.
func poolsWith(r result.Run, o result.Run) bool {
	return r.Scenario == o.Scenario && r.Variant == o.Variant && r.Release == o.Release && r.Build == o.Build &&
		r.Runtime == o.Runtime && r.Machine == o.Machine && r.ConfiguredAs(o)
}

// Pools groups the runs that differ only in their seeds, and that ran against the same software, if any.
func Pools(runs []result.Run) (sides [][]result.Run) {
	against := func(r result.Run) string { return cmp.Or(r.Against, new(result.Run)).Tested() }
	for _, r := range result.TellApart(runs) {
		side := collect.FindOrAdd(&sides, nil, func(side []result.Run) bool { return poolsWith(side[0], r) && against(side[0]) == against(r) })
		*side = append(*side, r)
	}
	return sides
}

// counted returns the runs whose figures are compared.
func (s side) counted() []result.Run {
	return compare.Timed(s.runs, func(r result.Run) checker.Verdict { return r.Verdict })
}

// referenceFirst orders sides by variant, then the other side before the one under
// test, then by release. Builds, and all else, stay in the order in which they were named.
func referenceFirst(a, b side) int {
	x, y := a.first(), b.first()
	switch {
	case x.VariantNumber != y.VariantNumber:
		return cmp.Compare(x.VariantNumber, y.VariantNumber)
	case a.other && !b.other:
		return -1
	case b.other && !a.other:
		return 1
	case x.Build != "" && y.Build != "":
		return 0
	}
	return result.CompareReleases(x, y)
}

// familyOf is equal for runs that belong in one table: those of one scenario, or of
// files that start a workload and take the same sorts of step, as an edited copy does.
func familyOf(r result.Run) string {
	if ext := filepath.Ext(r.Scenario); r.Configuration != nil && (ext == ".yaml" || ext == ".yml") {
		verbs := collect.Map(r.Configuration.Steps, func(line string) string {
			verb, _, _ := strings.Cut(result.StepText(line), " ")
			return verb
		})
		if slices.Contains(verbs, "start") && r.VariantNumber == 0 {
			return r.System + ": " + strings.Join(verbs, " ")
		}
	}
	return r.System + " " + r.Scenario
}

// groupSides returns the sides of each scenario that is worth a table, the reference first.
func groupSides(runs []result.Run) (all [][]side) {
	places := map[string]int{}
	add := func(family string, first result.Run, other bool) {
		if _, found := places[family]; !found {
			places[family], all = len(all), append(all, nil)
		}
		for _, r := range append([]result.Run{first}, first.Repeats...) {
			r.Variant, r.VariantNumber = first.Variant, first.VariantNumber
			s := collect.FindOrAdd(&all[places[family]], side{other: other}, func(s side) bool { return s.takes(r, other) })
			s.runs = append(s.runs, r)
		}
	}
	for _, r := range runs {
		if r.VariantNumber == 0 && (r.Configuration == nil && len(r.Latency) == 0 || r.Question != "") {
			continue // it was skipped, is a sweep, or has an answer of its own
		}
		add(familyOf(r), r, false)
		if r.Against != nil {
			other := *r.Against
			other.Variant, other.VariantNumber = r.Variant, r.VariantNumber
			add(familyOf(r), other, true)
		}
	}
	few := len(all) <= fewScenarios
	all = slices.DeleteFunc(all, func(sides []side) bool { return !worthATable(sides, few) })
	for _, sides := range all {
		slices.SortStableFunc(sides, referenceFirst)
	}
	return all
}

func worthATable(sides []side, few bool) bool {
	some := func(test func(side) bool) bool { return slices.ContainsFunc(sides, test) }
	loaded := some(func(s side) bool { return slices.ContainsFunc(s.runs, result.Run.Loaded) })
	switch {
	case len(sides) < 2:
		return false
	case some(func(s side) bool { return s.first().VariantNumber > 0 }):
		return true
	case few:
		return loaded || result.ConfigurationContrasts(collect.Map(sides, side.first)) != nil
	}
	return loaded && !some(func(s side) bool { return len(s.runs) < compare.LeastTimed })
}

// sideContrasts lists all that differs among some sides.
func sideContrasts(sides []side) (list []result.Contrast) {
	runs := collect.Map(sides, side.first)
	add := func(name string, value func(result.Run) string) {
		list = result.AddContrast(list, result.Contrast{Name: name, Values: collect.Map(runs, value), Bare: true})
	}
	add("software", func(r result.Run) string { return show.CutStart(cmp.Or(r.Release, r.Build), 40) })
	add("runtime", func(r result.Run) string { return r.Runtime })
	list = append(list, result.ConfigurationContrasts(runs)...)
	add("machine", func(r result.Run) string { return r.Machine })
	if list == nil {
		add("scenario", func(r result.Run) string { return r.Scenario })
	}
	return list
}

// fallbackHead names a side that no contrast does.
func (s side) fallbackHead() string {
	if s.other {
		return "the other side"
	}
	r := s.first()
	return cmp.Or(r.Variant, r.Release, r.Build, "a history")
}
