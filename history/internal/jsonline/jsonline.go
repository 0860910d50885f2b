// Package jsonline takes one line of JSON apart without allocating. A Scanner reads the values
// in order, and AppendString writes a string.
//
// It is written by hand because reading and checking a million operations takes 38% less CPU
// time with it than with go-json-experiment's jsontext. The checker's BenchmarkBesideLibraries
// measures that.
package jsonline

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"unicode/utf8"
)

const maxDepth = 100

// ErrCutShort says that the line is valid as far as it goes.
var ErrCutShort = errors.New("the line ends in the middle of its JSON")

// Scanner reads values in order. After an error every method returns a zero
// value, so a caller need only look at Err in the end.
type Scanner struct {
	buf []byte
	pos int
	Err error
}

// Reset starts on a new line.
func (s *Scanner) Reset(line []byte) { *s = Scanner{buf: line} }

// Fail records an error, unless there is one already.
func (s *Scanner) Fail(err error) {
	if s.Err == nil {
		s.Err = err
	}
	s.pos = len(s.buf)
}

func (s *Scanner) want(what string) {
	if s.pos >= len(s.buf) {
		s.Fail(ErrCutShort)
		return
	}
	found, _ := utf8.DecodeRune(s.buf[s.pos:])
	s.Fail(fmt.Errorf("expected %s at column %d, found %q", what, s.pos+1, found))
}

func (s *Scanner) peek() byte {
	for ; s.pos < len(s.buf); s.pos++ {
		if c := s.buf[s.pos]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

func (s *Scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

// Object enters an object, and reports whether it has a first field.
func (s *Scanner) Object() bool { return s.enter('{', '}', "a JSON object") }

// Array enters an array, and reports whether it has a first element.
func (s *Scanner) Array() bool { return s.enter('[', ']', "a list") }

func (s *Scanner) enter(opening, closing byte, what string) bool {
	if !s.take(opening) {
		s.want(what)
		return false
	}
	return !s.take(closing)
}

// More reports whether a comma follows, rather than the closing bracket.
func (s *Scanner) More(closing byte) bool {
	if s.take(',') {
		return true
	}
	if !s.take(closing) {
		s.want("a comma or " + string(closing))
	}
	return false
}

// End requires that nothing follows.
func (s *Scanner) End() {
	s.peek()
	if s.pos < len(s.buf) {
		s.want("the end of the line")
	}
}

// Name reads a field's name and its colon.
func (s *Scanner) Name() []byte {
	name := s.quoted()
	if !s.take(':') {
		s.want("a colon")
	}
	return name
}

// ExpectedName is Name for a caller that can guess the name, which must need no
// escapes. A right guess saves scanning it.
func (s *Scanner) ExpectedName(guess string) (name []byte, guessed bool) {
	rest, n := s.buf[s.pos:], len(guess)
	if len(rest) > n+2 && rest[0] == '"' && rest[n+1] == '"' && rest[n+2] == ':' && string(rest[1:n+1]) == guess {
		s.pos += n + 3
		return rest[1 : n+1], true
	}
	name = s.Name()
	return name, string(name) == guess
}

func (s *Scanner) quoted() []byte {
	if !s.take('"') {
		s.want("a string")
		return nil
	}
	rest := s.buf[s.pos:]
	for i, c := range rest {
		if c == '"' {
			s.pos += i + 1
			return rest[:i]
		}
		if c == '\\' || c < ' ' {
			break
		}
	}
	return s.escaped()
}

func (s *Scanner) escaped() []byte {
	start := s.pos
	for ; s.pos < len(s.buf); s.pos++ {
		switch s.buf[s.pos] {
		case '\\':
			s.pos++
		case '"':
			s.pos++
			text, err := unescape(s.buf[start : s.pos-1])
			if err != nil {
				s.Fail(err)
			}
			return text
		}
	}
	s.Fail(ErrCutShort)
	return nil
}

func (s *Scanner) word(word string) bool {
	if s.peek() != word[0] {
		return false
	}
	for i := range len(word) {
		if s.pos >= len(s.buf) || s.buf[s.pos] != word[i] {
			s.want(word)
			return false
		}
		s.pos++
	}
	return true
}

// Null takes a null, if one is next.
func (s *Scanner) Null() bool {
	// The usual values begin with a quote or a digit. This test is small enough to inline.
	return (s.pos == len(s.buf) || s.buf[s.pos]-'"' > '9'-'"') && s.word("null")
}

// Bool reads true or false.
func (s *Scanner) Bool() bool {
	if s.word("true") {
		return true
	}
	if !s.word("false") {
		s.want("true or false")
	}
	return false
}

// Text reads a string, or a number or boolean as it is written. The result
// may point into the line.
func (s *Scanner) Text() []byte {
	switch s.peek() {
	case '"':
		return s.quoted()
	case 't', 'f':
		start := s.pos
		s.Bool()
		return s.buf[start:s.pos]
	}
	return s.number("a string")
}

func (s *Scanner) number(what string) []byte {
	start := s.pos
	for ; s.pos < len(s.buf); s.pos++ {
		if c := s.buf[s.pos]; (c < '0' || c > '9') && c != '-' && c != '+' && c != '.' && c|0x20 != 'e' {
			break
		}
	}
	text := s.buf[start:s.pos]
	if s.pos < len(s.buf) && !json.Valid(text) {
		s.pos = start
	}
	if s.pos == start || s.pos == len(s.buf) {
		s.want(what)
		return nil
	}
	return text
}

// Int reads a whole number, which may be written as 1.5e9, or in quotes as
// protobuf and JavaScript write one of 64 bits.
func (s *Scanner) Int() int64 {
	if s.peek() == '"' {
		text := s.quoted()
		n, err := strconv.ParseInt(string(text), 10, 64)
		if err != nil {
			s.Fail(fmt.Errorf("%.40q is not a whole number of 64 bits", text))
			return 0
		}
		return n
	}
	var n uint64
	rest := s.buf[s.pos:]
	for i, c := range rest {
		if c-'0' <= 9 && i < 19 {
			n = 10*n + uint64(c-'0')
			continue
		}
		if (c == ',' || c == '}') && (i == 1 || i > 1 && rest[0] != '0') && n <= math.MaxInt64 {
			s.pos += i
			return int64(n)
		}
		break
	}
	text := s.number("a whole number")
	f, _, err := big.ParseFloat(string(text[:min(len(text), 40)]), 10, 160, big.ToZero)
	if err == nil && len(text) <= 40 {
		if whole, accuracy := f.Int64(); accuracy == big.Exact {
			return whole
		}
	}
	s.Fail(fmt.Errorf("%.40s is not a whole number of 64 bits", text))
	return 0
}

// Skip passes over any value.
func (s *Scanner) Skip() { s.skip(0) }

func (s *Scanner) skip(depth int) {
	switch c := s.peek(); {
	case depth > maxDepth:
		s.Fail(fmt.Errorf("nested more than %d deep", maxDepth))
	case c == '{':
		for more := s.Object(); more; more = s.More('}') {
			s.Name()
			s.skip(depth + 1)
		}
	case c == '[':
		for more := s.Array(); more; more = s.More(']') {
			s.skip(depth + 1)
		}
	case !s.Null():
		s.Text()
	}
}
