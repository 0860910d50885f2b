// Package spell matches what a user typed against the valid names, and says
// which one a misspelling is nearest to.
package spell

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxListed = 12
	maxWord   = 80
	leastPart = 4
)

// Match returns the index of the name that equals word in any letter case. If
// there is none, the error names the nearest; what is a noun such as "verb".
func Match(what, word string, names []string) (int, error) {
	for i, name := range names {
		if strings.EqualFold(word, name) {
			return i, nil
		}
	}
	if len(word) > maxWord {
		word = word[:maxWord] + "..."
	}
	if len(names) == 0 {
		return -1, fmt.Errorf("unknown %s %q; there are none here", what, word)
	}
	best, distance := nearest(strings.ToLower(word), names)
	hint := fmt.Sprintf("did you mean %q?", best)
	if distance > max(2, len(word)/2) {
		hint = fmt.Sprintf("the nearest is %q.", best)
	}
	if len(names) > maxListed {
		return -1, fmt.Errorf("unknown %s %q; %s", what, word, strings.TrimSuffix(hint, "."))
	}
	return -1, fmt.Errorf("unknown %s %q; %s Choose from %s", what, word, hint, strings.Join(names, ", "))
}

// Find is Match over things that have a name.
func Find[T any](what, word string, things []T, name func(T) string) (found T, err error) {
	names := make([]string, len(things))
	for i, thing := range things {
		names[i] = name(thing)
	}
	i, err := Match(what, word, names)
	if err != nil {
		return found, err
	}
	return things[i], nil
}

func nearest(word string, names []string) (best string, distance int) {
	for i, name := range names {
		lower := strings.ToLower(name)
		d := levenshtein.ComputeDistance(word, lower)
		if strings.HasSuffix(lower, "/"+word) {
			d = 0 // only the folder was left out
		} else if len(word) >= leastPart && strings.Contains(lower, word) {
			d = min(d, 2) // a part of the name is nearer than a stranger of its length
		}
		if i == 0 || d < distance {
			best, distance = name, d
		}
	}
	return best, distance
}
