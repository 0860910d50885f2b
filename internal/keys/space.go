// Package keys names the keys of a workload, and picks among them. A Space numbers the keys,
// and a Picker draws numbers from a Distribution.
package keys

import (
	"iter"
	"strconv"
	"strings"
)

// Space is keys numbered from 0. Each is a stem and its number, and they take the stems in turn.
type Space struct {
	// Stems do not end in a digit.
	Stems []string
	Size  int
}

// Append adds the name of key n to buf.
func (s Space) Append(buf []byte, n int) []byte {
	return strconv.AppendInt(append(buf, s.Stem(n)...), int64(n), 10)
}

// Stem returns the stem of key n.
func (s Space) Stem(n int) string {
	if len(s.Stems) == 1 {
		return s.Stems[0]
	}
	return s.Stems[n%len(s.Stems)]
}

// Name returns the name of key n.
func (s Space) Name(n int) string { return string(s.Append(make([]byte, 0, 32), n)) }

// Number is the reverse of Name.
func (s Space) Number(name string) (n int, found bool) {
	stem := len(name)
	for stem > 0 && name[stem-1]-'0' <= 9 {
		stem--
	}
	digits := name[stem:]
	if digits == "" || len(digits) > 1 && digits[0] == '0' {
		return 0, false
	}
	n, err := strconv.Atoi(digits)
	return n, err == nil && n < s.Size && s.Stem(n) == name[:stem]
}

// From visits the keys of one stem in the order of their names, from the first that is not
// below least.
func (s Space) From(stem, least string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		// A number's name is followed by those with more digits after it, as in 1, 10, 100, 11.
		var visit func(n int) bool
		visit = func(n int) bool {
			name := stem + strconv.Itoa(n)
			if name < least && !strings.HasPrefix(least, name) {
				return true
			}
			if name >= least && s.Stem(n) == stem && !yield(n, name) {
				return false
			}
			for next := 10 * n; n > 0 && next < min(10*n+10, s.Size); next++ {
				if !visit(next) {
					return false
				}
			}
			return true
		}
		for n := range min(10, s.Size) {
			if !visit(n) {
				return
			}
		}
	}
}
