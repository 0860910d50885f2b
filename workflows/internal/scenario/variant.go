package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/tree"
)

const maxVariants = 64

// Variant is one choice of a value for each --vary. The zero value changes nothing.
type Variant struct {
	// Number counts from 1, which is the reference.
	Number int
	// Name differs from every other variant's, even if its values do not.
	Name      string
	Overrides []string
}

// Variants returns every combination of some FIELD=[A, B], with the last field
// changing fastest. With no fields there is one variant, the zero value.
func Variants(vary []string) ([]Variant, error) {
	all, fields := []Variant{{}}, []string(nil)
	for _, text := range vary {
		field, values, err := parseVary(text)
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(fields, strings.ToLower(field)):
			return nil, fmt.Errorf("--vary names %.80q twice; put all its values in one list", field)
		case len(all)*len(values) > maxVariants:
			return nil, fmt.Errorf("--vary makes at least %d variants; the limit is %d", len(all)*len(values), maxVariants)
		}
		var grid []Variant
		for _, v := range all {
			for _, value := range values {
				grid = append(grid, Variant{Number: len(grid) + 1, Overrides: append(slices.Clip(v.Overrides), field+"="+value.Flow())})
			}
		}
		all, fields = grid, append(fields, strings.ToLower(field))
	}
	seen := map[string]int{}
	for i := range all {
		name := strings.Join(all[i].Overrides, " ")
		seen[name]++
		if seen[name] > 1 {
			name += fmt.Sprintf(" #%d", seen[name])
		}
		all[i].Name = name
	}
	return all, nil
}

func parseVary(text string) (field string, values []*tree.Node, err error) {
	at := tree.Pos{File: fmt.Sprintf("--vary %.200s", text)}
	field, list, _ := strings.Cut(text, "=")
	n, err := tree.Parse(at.File, list)
	if err != nil {
		return "", nil, err
	}
	if field = strings.TrimSpace(field); field == "" || n.Kind != tree.List || len(n.Children) == 0 {
		return "", nil, at.Errorf("write --vary 'FIELD=[A, B]', as in 'cluster.secondaries=[1, 3]'")
	}
	return field, n.Children, nil
}

// Sets reports whether the variant gives a field its value.
func (v Variant) Sets(field string) bool {
	return slices.ContainsFunc(v.Overrides, func(o string) bool { return strings.HasPrefix(strings.ToLower(o), field+"=") })
}

// Blame names --vary, and not --set, in a mistake that one of the variant's values caused.
func (v Variant) Blame(err error) error {
	if mistake, ok := errors.AsType[*tree.Error](err); ok {
		if override, _ := strings.CutPrefix(mistake.At.File, "--set "); slices.Contains(v.Overrides, override) {
			return tree.Pos{File: "--vary " + override}.Wrap(mistake.Err)
		}
	}
	return err
}
