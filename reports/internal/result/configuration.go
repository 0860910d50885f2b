package result

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// Configuration is all that a run's scenario set, but for its software and its seed.
// A text too long to keep ends in a digest of the rest.
type Configuration struct {
	// Settings have the names that --set takes, such as "cluster.options.compression".
	Settings map[string]string `json:"settings"`
	// Steps has the lines under "steps:".
	Steps []string `json:"steps,omitempty"`
}

// equal takes nil, which is an unknown configuration, as equal only to nil.
func (c *Configuration) equal(other *Configuration) bool {
	if c == nil || other == nil {
		return c == other
	}
	return maps.Equal(c.Settings, other.Settings) && slices.Equal(c.Steps, other.Steps)
}

// unset is the value of a setting on a side that leaves it to its default.
const unset = "(default)"

// Contrast is one thing that differs among some runs, with each one's value.
type Contrast struct {
	Name   string
	Values []string
	// Bare says that the values need no name, as releases do not.
	Bare bool
}

// Label is such as "compression=kZSTD", for the run at i.
func (c Contrast) Label(i int) string {
	if c.Bare || c.Values[i] == "" {
		return c.Values[i]
	}
	return c.Name + "=" + c.Values[i]
}

// AddContrast appends c if it has two different values. An empty value is one that is not known.
func AddContrast(list []Contrast, c Contrast) []Contrast {
	known := slices.DeleteFunc(slices.Clone(c.Values), func(v string) bool { return v == "" })
	if len(slices.Compact(known)) > 1 {
		return append(list, c)
	}
	return list
}

// configured returns what each run's configuration gives, or "" for a run that has none.
func configured(runs []Run, value func(Configuration) string) []string {
	return collect.Map(runs, func(r Run) string {
		if r.Configuration == nil {
			return ""
		}
		return cmp.Or(value(*r.Configuration), unset)
	})
}

// ConfigurationContrasts lists the settings, and the parts of steps, in which some runs differ.
func ConfigurationContrasts(runs []Run) (list []Contrast) {
	names, steps := map[string]string{}, [][]string(nil)
	for _, r := range runs {
		if r.Configuration != nil {
			maps.Copy(names, r.Configuration.Settings)
			steps = append(steps, r.Configuration.Steps)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		short := strings.TrimPrefix(strings.TrimPrefix(name, "cluster."), "options.")
		list = AddContrast(list, Contrast{Name: short, Values: configured(runs, func(c Configuration) string { return c.Settings[name] })})
	}
	if steps == nil {
		return list
	}
	if slices.ContainsFunc(steps, func(other []string) bool { return len(other) != len(steps[0]) }) {
		own := func(c Configuration) string { return describeSteps(c.Steps, steps) }
		return AddContrast(list, Contrast{Name: "steps", Values: configured(runs, own), Bare: true})
	}
	for line := range steps[0] {
		for _, c := range stepContrasts(runs, line) {
			// A parameter that several steps share, such as keys=, is named once.
			if !slices.ContainsFunc(list, func(old Contrast) bool { return old.Name == c.Name && slices.Equal(old.Values, c.Values) }) {
				list = append(list, c)
			}
		}
	}
	return list
}

// StepText is a line of the steps without its dash.
func StepText(line string) string { return strings.TrimLeft(line, "- ") }

// describeSteps gives the number of steps, and the first that some other run lacks.
func describeSteps(own []string, all [][]string) string {
	text := show.Plural(len(own), "step")
	for _, line := range own {
		if slices.ContainsFunc(all, func(other []string) bool { return !slices.Contains(other, line) }) {
			return text + ", with " + StepText(line)
		}
	}
	return text
}

// splitStep parts a line into its name=value words and the rest.
func splitStep(line string) (rest string, parameters map[string]string) {
	var words []string
	parameters = map[string]string{}
	for word := range strings.FieldsSeq(StepText(line)) {
		if name, value, found := strings.Cut(word, "="); found && !strings.ContainsAny(line, `"'`) {
			parameters[name] = value
		} else {
			words = append(words, word)
		}
	}
	return strings.Join(words, " "), parameters
}

// stepContrasts compares one line of the steps, a parameter at a time.
func stepContrasts(runs []Run, line int) (list []Contrast) {
	names := map[string]string{}
	rests := configured(runs, func(c Configuration) string {
		rest, parameters := splitStep(c.Steps[line])
		maps.Copy(names, parameters)
		return rest
	})
	list = AddContrast(list, Contrast{Name: fmt.Sprint("step ", line), Values: rests, Bare: true})
	for _, name := range slices.Sorted(maps.Keys(names)) {
		list = AddContrast(list, Contrast{Name: name, Values: configured(runs, func(c Configuration) string {
			_, parameters := splitStep(c.Steps[line])
			return parameters[name]
		})})
	}
	return list
}

// A label names at most maxInLabel differences, each in maxLabelPart characters.
const (
	MaxInLabel   = 3
	MaxLabelPart = 60
)

// Labels names each of n things by its values. No two labels are alike.
func Labels(n int, contrasts []Contrast, fallback func(int) string) []string {
	all, seen := make([]string, n), map[string]int{}
	for i := range all {
		var parts []string
		for _, c := range contrasts[:min(len(contrasts), MaxInLabel)] {
			if part := c.Label(i); part != "" {
				parts = append(parts, show.Cut(part, MaxLabelPart))
			}
		}
		if len(contrasts) > MaxInLabel {
			parts = append(parts, "…")
		}
		all[i] = cmp.Or(strings.Join(parts, ", "), fallback(i))
		seen[all[i]]++
		if seen[all[i]] > 1 {
			all[i] += fmt.Sprintf(" #%d", seen[all[i]])
		}
	}
	return all
}

// TellApart returns a copy of some runs, in which those that have one name and different
// configurations are named by what differs. Whatever groups runs by name then keeps them apart.
func TellApart(runs []Run) []Run {
	runs = slices.Clone(runs)
	distinct := map[string][]Run{}
	for i := range runs {
		r := &runs[i]
		r.Difference = ""
		if r.Configuration != nil && !slices.ContainsFunc(distinct[r.Name()], r.ConfiguredAs) {
			distinct[r.Name()] = append(distinct[r.Name()], *r)
		}
	}
	named := map[string][]string{}
	for name, kinds := range distinct {
		if len(kinds) > 1 {
			named[name] = Labels(len(kinds), ConfigurationContrasts(kinds), func(int) string { return "configuration" })
		}
	}
	for i := range runs {
		if r := &runs[i]; r.Configuration != nil && named[r.Name()] != nil {
			r.Difference = named[r.Name()][slices.IndexFunc(distinct[r.Name()], r.ConfiguredAs)]
		}
	}
	return runs
}

// ConfiguredAs reports whether two runs had the same settings and steps.
func (r Run) ConfiguredAs(other Run) bool { return r.Configuration.equal(other.Configuration) }

// Setup is the configuration and the machine, as a page shows them.
type Setup struct {
	Facts []show.Fact
	Steps []string
}

// SharedSetup returns what all of some runs have in common, and the steps of the first.
func SharedSetup(runs ...Run) (s Setup) {
	share := func(name string, values []string) {
		if values[0] != "" && AddContrast(nil, Contrast{Values: values}) == nil {
			s.Facts = append(s.Facts, show.Fact{Name: name, Value: values[0]})
		}
	}
	share("machine", collect.Map(runs, func(r Run) string { return r.Machine }))
	if first := runs[0].Configuration; first != nil {
		for _, name := range slices.Sorted(maps.Keys(first.Settings)) {
			share(name, configured(runs, func(c Configuration) string { return c.Settings[name] }))
		}
		s.Steps = first.Steps
	}
	s.Facts = s.Facts[:min(len(s.Facts), show.MaxRows)]
	return s
}

// Machines lists those that some runs were made on.
func Machines(runs []Run) (all []string) {
	for _, r := range runs {
		if r.Machine != "" {
			all = collect.AppendNew(all, r.Machine)
		}
	}
	return all
}
