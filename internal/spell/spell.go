// Package spell matches what a user typed against the valid names, and says
// which one a misspelling is nearest to.
package spell

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxListed         = 100
	maxListedWithHint = 12
	// A name is close at one typo in four letters, up to maxTypos.
	maxTypos  = 3
	maxWord   = 80
	leastPart = 4
)

// Match returns the index of the name that equals word in any letter case. If
// there is none, the error suggests a name that is close, or else lists them.
// what is a noun such as "verb".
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
	choices := strings.Join(names, ", ")
	best, distance := nearest(strings.ToLower(word), names)
	switch isClose := distance <= min(maxTypos, max(1, len(word)/4)); {
	case isClose && len(names) <= maxListedWithHint:
		return -1, fmt.Errorf("unknown %s %q; did you mean %q? Choose from %s", what, word, best, choices)
	case isClose:
		return -1, fmt.Errorf("unknown %s %q; did you mean %q?", what, word, best)
	case len(names) <= maxListed:
		return -1, fmt.Errorf("unknown %s %q; choose from %s", what, word, choices)
	}
	return -1, fmt.Errorf("unknown %s %q", what, word)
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

// Pick is Find over names of a type of their own.
func Pick[T ~string](what, word string, names ...T) (T, error) {
	return Find(what, word, names, func(name T) string { return string(name) })
}

func nearest(word string, names []string) (best string, distance int) {
	fewest := 0
	for i, name := range names {
		lower := strings.ToLower(name)
		edits := levenshtein.ComputeDistance(word, lower)
		d := edits
		switch {
		case strings.HasSuffix(lower, "/"+word):
			d = 0 // only the folder was left out
		case len(word) >= leastPart && strings.Contains(lower, word):
			d = min(d, 1) // a part of the name is nearer than a stranger of its length
		case d == 2 && swapped(word, lower):
			d = 1
		}
		if i == 0 || d < distance || d == distance && edits < fewest {
			best, distance, fewest = name, d, edits
		}
	}
	return best, distance
}

// swapped reports whether two neighbouring letters of word are the wrong way round.
func swapped(word, name string) bool {
	for i := range len(word) - 1 {
		if word[:i]+word[i+1:i+2]+word[i:i+1]+word[i+2:] == name {
			return true
		}
	}
	return false
}
