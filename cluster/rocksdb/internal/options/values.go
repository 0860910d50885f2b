package options

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// comparison is one value as it was written, and as the library has it.
type comparison struct {
	name, written string
	// inForce is empty if the library does not record the option.
	inForce string
	source  Option
}

// reading is what a library made of a value.
type reading int

const (
	readAsWritten reading = iota
	// readWrongly is for a value of which it parsed only the start.
	readWrongly
	// adjusted is for a value that it parsed, and then changed.
	adjusted
	notRecorded
)

var (
	// The library takes one letter as a power of 1024, and ignores what follows.
	numberForm = regexp.MustCompile(`(?i)^([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:([kmgt])(?:i?b)?|b)?$`)
	wholeForm  = regexp.MustCompile(`^[-+]?\d+`)
	enumForm   = regexp.MustCompile(`^k[A-Z]\w*$`)
)

// Number reads a value such as 0.5, 4k or 64MB.
func Number(value string) (n float64, ok bool) {
	m := numberForm.FindStringSubmatch(value)
	if m == nil {
		return 0, false
	}
	n, err := strconv.ParseFloat(m[1], 64)
	if m[2] != "" {
		n = math.Ldexp(n, 10*(1+strings.Index("kmgt", strings.ToLower(m[2]))))
	}
	return n, err == nil
}

// reading compares numbers, truth values and enums. An object has many
// spellings, and the library has already been asked whether it knows this one.
func (c comparison) reading() reading {
	_, isNumber := Number(c.written)
	_, numeric := Number(c.inForce)
	switch {
	case c.written == c.inForce:
	case c.inForce == "":
		// Parts of an object, such as a cache's size, are used but never recorded.
		plain := isNumber || c.written == "true" || enumForm.MatchString(c.written)
		if plain && c.written != "0" && c.name != RateLimit && !strings.Contains(c.name, ".") {
			return notRecorded
		}
	case numeric:
		return c.numberReading()
	case c.inForce == "true", c.inForce == "false":
		if isTrue(c.written) != isTrue(c.inForce) {
			return adjusted
		}
	case enumForm.MatchString(c.inForce) && enumForm.MatchString(c.written):
		return adjusted
	}
	return readAsWritten
}

func (c comparison) numberReading() reading {
	written, ok := Number(c.written)
	inForce, _ := Number(c.inForce)
	// A fraction is recorded with six decimals, and an unsigned -1 as the largest number.
	same := math.Abs(written-inForce) < 1e-6 || written == -1 && (inForce == math.MaxUint32 || inForce == math.MaxUint64)
	if ok && same {
		return readAsWritten
	}
	digits := wholeForm.FindString(c.written)
	start, _ := Number(digits)
	fractionDropped := strings.ContainsAny(c.written, ".eE") && !strings.Contains(c.inForce, ".")
	suffixDropped := digits != c.written && start == inForce
	if !ok || fractionDropped || suffixDropped {
		return readWrongly
	}
	return adjusted
}
