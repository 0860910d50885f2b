// Package words fits names, numbers and lists into a sentence of one line.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"
)

// MaxListed is the most items that List shows, and MaxError the most bytes that Error does.
const (
	MaxListed = 4
	MaxError  = 300
)

// Clip shortens a name or a value, and quotes it if it is empty or not printable.
func Clip(text string) string {
	if text == "" {
		return `""`
	}
	return clipTo(text, 60)
}

// Error is Clip for the text of an error, which may be longer, or empty.
func Error(text string) string { return clipTo(text, MaxError) }

func clipTo(text string, n int) string {
	if len(text) > n {
		text = strings.ToValidUTF8(text[:n], "") + "..."
	}
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// Duration writes three or four digits of a time span.
func Duration(ns int64) string {
	unit := time.Duration(1)
	for d := ns; d >= 10_000; d /= 10 {
		unit *= 10
	}
	return time.Duration(ns).Round(unit).String()
}

// List joins the first few of n items, and counts the rest.
func List(n int, word func(int) string) string {
	words := make([]string, min(n, MaxListed))
	for i := range words {
		words[i] = word(i)
	}
	if n > MaxListed {
		words = append(words, fmt.Sprintf("and %d more", n-MaxListed))
	}
	return strings.Join(words, ", ")
}

// Count writes a number with a noun whose plural ends in s.
func Count(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(n, noun, noun+"s"))
}
