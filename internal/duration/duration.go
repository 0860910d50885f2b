// Package duration reads a length of time as people write one. Steps, settings,
// checks and flags all use it, so they accept the same spellings.
package duration

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	// part is a number and its unit, with any spaces around them.
	part = regexp.MustCompile(`\s*([0-9.]+)\s*(\pL+)\s*`)
	// broken is a space inside a number or a unit.
	broken = regexp.MustCompile(`[0-9.]\s+[0-9.]|\pL\s+\pL`)
)

// units maps each spelling of a unit to the one that time.ParseDuration knows.
var units = spellings(map[string]string{
	"ns": "nsec nanosecond",
	"us": "µs μs usec microsecond",
	"ms": "msec millisecond",
	"s":  "sec second",
	"m":  "min minute",
	"h":  "hr hour",
})

func spellings(longer map[string]string) map[string]string {
	all := map[string]string{}
	for unit, names := range longer {
		all[unit] = unit
		for name := range strings.FieldsSeq(names) {
			all[name], all[name+"s"] = unit, unit
		}
	}
	return all
}

// Parse reads what time.ParseDuration does, and also 10 s, 1min and 2 Hours.
// It refuses a negative duration, and a number other than 0 with no unit.
func Parse(text string) (time.Duration, error) {
	plain := part.ReplaceAllStringFunc(strings.ToLower(strings.TrimSpace(text)), func(found string) string {
		m := part.FindStringSubmatch(found)
		if unit, known := units[m[2]]; known {
			return m[1] + unit
		}
		return found
	})
	d, err := time.ParseDuration(plain)
	if err != nil || d < 0 || broken.MatchString(text) {
		return 0, fmt.Errorf("%.40q is not a duration such as 200ms or 12s", text)
	}
	return d, nil
}

// IsUnit reports whether word is a unit of time, such as "s" or "min".
func IsUnit(word string) bool { return units[strings.ToLower(word)] != "" }
