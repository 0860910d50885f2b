package reports

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
)

// fewScenarios is the most that count as picked by hand. Among more, as in a suite, only
// those with enough runs for an interval are set side by side.
const fewScenarios = 4

// side is the runs that differ only in their seeds. Nothing else is ever pooled.
type side struct {
	runs []Run
	// other says that it is the side that --against named.
	other bool
}

func (s side) first() Run { return s.runs[0] }

func (s side) takes(r Run, other bool) bool { return s.other == other && s.first().poolsWith(r) }

// poolsWith reports whether two runs differ only in their seeds.
func (r Run) poolsWith(o Run) bool {
	return r.Scenario == o.Scenario && r.Variant == o.Variant && r.Release == o.Release && r.Build == o.Build &&
		r.Runtime == o.Runtime && r.Machine == o.Machine && r.ConfiguredAs(o)
}

// Sides groups the runs that differ only in their seeds, and that ran against the same software, if any.
func Sides(runs []Run) (sides [][]Run) {
	against := func(r Run) string { return cmp.Or(r.Against, new(Run)).tested() }
	for _, r := range tellApart(runs) {
		side := findOrAdd(&sides, nil, func(side []Run) bool { return side[0].poolsWith(r) && against(side[0]) == against(r) })
		*side = append(*side, r)
	}
	return sides
}

// counted returns the runs whose figures are compared.
func (s side) counted() []Run {
	return compare.Timed(s.runs, func(r Run) checker.Verdict { return r.Verdict })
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
	return CompareReleases(x, y)
}

// family is equal for runs that belong in one table: those of one scenario, or of
// files that start a workload and take the same sorts of step, as an edited copy does.
func (r Run) family() string {
	if ext := filepath.Ext(r.Scenario); r.Configuration != nil && (ext == ".yaml" || ext == ".yml") {
		verbs := mapped(r.Configuration.Steps, func(line string) string {
			verb, _, _ := strings.Cut(stepText(line), " ")
			return verb
		})
		if slices.Contains(verbs, "start") && r.VariantNumber == 0 {
			return r.System + ": " + strings.Join(verbs, " ")
		}
	}
	return r.System + " " + r.Scenario
}

// Loaded reports whether the run has enough operations for its timings to be compared.
func (r Run) Loaded() bool { return slices.ContainsFunc(r.Latency, compare.Loaded) }

// groupSides returns the sides of each scenario that is worth a table, the reference first.
func (x Index) groupSides() (all [][]side) {
	places := map[string]int{}
	add := func(family string, first Run, other bool) {
		if _, found := places[family]; !found {
			places[family], all = len(all), append(all, nil)
		}
		for _, r := range append([]Run{first}, first.Repeats...) {
			r.Variant, r.VariantNumber = first.Variant, first.VariantNumber
			s := findOrAdd(&all[places[family]], side{other: other}, func(s side) bool { return s.takes(r, other) })
			s.runs = append(s.runs, r)
		}
	}
	for _, r := range x.Runs {
		if r.VariantNumber == 0 && (r.Configuration == nil && len(r.Latency) == 0 || r.Question != "") {
			continue // it was skipped, is a sweep, or has an answer of its own
		}
		add(r.family(), r, false)
		if r.Against != nil {
			other := *r.Against
			other.Variant, other.VariantNumber = r.Variant, r.VariantNumber
			add(r.family(), other, true)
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
	loaded := some(func(s side) bool { return slices.ContainsFunc(s.runs, Run.Loaded) })
	switch {
	case len(sides) < 2:
		return false
	case some(func(s side) bool { return s.first().VariantNumber > 0 }):
		return true
	case few:
		return loaded || configurationContrasts(mapped(sides, side.first)) != nil
	}
	return loaded && !some(func(s side) bool { return len(s.runs) < compare.LeastTimed })
}

// sideContrasts lists all that differs among some sides.
func sideContrasts(sides []side) (list []contrast) {
	runs := mapped(sides, side.first)
	add := func(name string, value func(Run) string) {
		list = addContrast(list, contrast{Name: name, Values: mapped(runs, value), bare: true})
	}
	add("software", func(r Run) string { return cutStart(cmp.Or(r.Release, r.Build), 40) })
	add("runtime", func(r Run) string { return r.Runtime })
	list = append(list, configurationContrasts(runs)...)
	add("machine", func(r Run) string { return r.Machine })
	if list == nil {
		add("scenario", func(r Run) string { return r.Scenario })
	}
	return list
}

// cutStart keeps the end of a text, which is where two paths mostly differ.
func cutStart(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return "…" + string(runes[len(runes)-most:])
	}
	return text
}

// fallbackHead names a side that no contrast does.
func (s side) fallbackHead() string {
	if s.other {
		return "the other side"
	}
	r := s.first()
	return cmp.Or(r.Variant, r.Release, r.Build, "a history")
}
