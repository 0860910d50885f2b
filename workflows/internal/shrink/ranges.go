package shrink

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// keyRange finds a range with no stride, as in k{000..199}.
var keyRange = regexp.MustCompile(`\{(\d{1,9})\.\.(\d{1,9})\}`)

// narrowRanges replaces a range of keys with the finding's key, or with a part of itself.
func (r *search) narrowRanges() {
	r.eachLine(func(s scenario.Step) (forms [][]scenario.Step) {
		for i, arg := range s.Args {
			for _, narrower := range narrowed(arg, r.best.Finding.Key) {
				line := scenario.Step{Verb: s.Verb, Args: slices.Clone(s.Args), Params: s.Params}
				line.Args[i] = narrower
				forms = append(forms, []scenario.Step{line})
			}
		}
		return forms
	})
}

// narrowed returns the key if a word's range has it, and then the range's halves and its three quarters.
func narrowed(word, key string) (words []string) {
	at := keyRange.FindStringSubmatchIndex(word)
	if at == nil {
		return nil
	}
	before, first, after := word[:at[0]], word[at[2]:at[3]], word[at[1]:]
	from, _ := strconv.Atoi(first)
	to, _ := strconv.Atoi(word[at[4]:at[5]])
	part := func(from, to int) string {
		if from == to {
			return fmt.Sprintf("%s%0*d%s", before, len(first), from, after)
		}
		return fmt.Sprintf("%s{%0*d..%0*d}%s", before, len(first), from, len(first), to, after)
	}
	for n := from; n <= to && words == nil; n++ {
		if one := part(n, n); one == key || one == "-"+key {
			words = append(words, one)
		}
	}
	for _, cut := range []int{(to - from + 1) / 2, (to - from + 1) / 4} {
		if cut > 0 {
			words = append(words, part(from, to-cut), part(from+cut, to))
		}
	}
	return words
}
