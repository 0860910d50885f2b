package script

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
)

// The limits on the keys that ranges stand for, in one step and in a whole script.
const (
	maxStepKeys   = 100_000
	maxScriptKeys = 1_000_000
	maxRangeWord  = 2048
)

// keyRange is {FIRST..LAST} or {FIRST..LAST..STEP}, as a shell writes it.
var keyRange = regexp.MustCompile(`\{(\d+)\.\.(\d+)(?:\.\.(\d+))?\}`)

// ExpandKeys returns the words that a word with a key range stands for, and any other word
// as it is. Numbers are padded to the width of a FIRST or LAST that starts with 0.
func ExpandKeys(word string) (words []string, err error) {
	m := keyRange.FindStringSubmatch(word)
	if m == nil {
		return []string{word}, nil
	}
	before, after, _ := strings.Cut(word, m[0])
	numbers, width := [3]int64{2: 1}, 0
	for i, text := range m[1:] {
		if text == "" {
			continue
		}
		if numbers[i], err = strconv.ParseInt(text, 10, 60); err != nil {
			return nil, fmt.Errorf("%.40s is too large for a key range", text)
		}
		if i < 2 && len(text) > 1 && text[0] == '0' {
			width = max(width, len(text))
		}
	}
	first, last, step := numbers[0], numbers[1], numbers[2]
	switch {
	case len(word) > maxRangeWord:
		return nil, fmt.Errorf("a key range has %d bytes; the limit is %d", len(word), maxRangeWord)
	case step == 0:
		return nil, fmt.Errorf("%s has a step of 0", word)
	case keyRange.MatchString(after):
		return nil, fmt.Errorf("%s has two ranges; use a repeat and {i} for one of them", word)
	case last < first:
		step = -step
	}
	count := (last-first)/step + 1
	if count > maxStepKeys {
		return nil, fmt.Errorf("%s is %d keys; the limit is %d", word, count, maxStepKeys)
	}
	for i := range count {
		words = append(words, fmt.Sprintf("%s%0*d%s", before, width, first+i*step, after))
	}
	return words, nil
}

// expandCalls returns the arguments of each call that a step makes. A verb that takes one
// key is called for each key of a range, and any other verb gets them all at once.
func (c *compiler) expandCalls(v Verb, args []string) (calls [][]string, err error) {
	var all []string
	for _, arg := range args {
		words, err := ExpandKeys(arg)
		if err != nil {
			return nil, err
		}
		all = append(all, words...)
		if len(words) == 1 {
			continue
		}
		c.rangeKeys += len(words)
		if c.rangeKeys > maxScriptKeys || len(all) > maxStepKeys {
			return nil, fmt.Errorf("too many keys in ranges; the limit is %d in a step and %d in all, and load fills more", maxStepKeys, maxScriptKeys)
		}
	}
	if takesOne := v.Operands == cluster.Key || v.Operands == cluster.KeyValue || v.Operands == cluster.Prefix; !takesOne || len(args) != 1 {
		return [][]string{all}, nil
	}
	for i := range all {
		calls = append(calls, all[i:i+1])
	}
	return calls, nil
}
