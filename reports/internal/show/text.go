// Package show writes figures, names and links as every report does.
package show

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/stalemate-dev/stalemate/internal/latency"
	"github.com/stalemate-dev/stalemate/internal/textfile"
)

// Printable escapes control characters, which a history or a node could use to drive a terminal.
func Printable(text string) string { return textfile.PrintableLine(text) }

// Span writes a length of time with three or four digits.
func Span(ns int64) string {
	switch d := time.Duration(ns); {
	case d == 0:
		return "0"
	case d < time.Microsecond:
		return fmt.Sprintf("%d ns", ns)
	case d < time.Millisecond:
		return fmt.Sprintf("%.1f µs", float64(ns)/1e3)
	case d < time.Second:
		return fmt.Sprintf("%.1f ms", float64(ns)/1e6)
	default:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
}

// Plural is such as "3 runs".
func Plural(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(n, noun, noun+"s"))
}

// PageText is printable, and cut to a length that a page can take.
func PageText(text string) string { return Printable(Cut(text, 600)) }

// Label is text that is short enough for a chart.
func Label(text string) string { return Printable(Cut(text, 32)) }

// Cut keeps the start of a text.
func Cut(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// Count is such as "12,000".
func Count(n int) string { return humanize.Comma(int64(n)) }

// Clock writes a time of the history.
func Clock(ns int64) string { return humanize.FormatFloat("#,###.##", float64(ns)/1e6) + " ms" }

// scaled writes v, with some digits, in the largest unit that it fills. Each
// unit is 1,000 of the one before.
func scaled(v float64, digits int, units ...string) string {
	if v == 0 {
		return "0"
	}
	for len(units) > 1 && math.Abs(v) >= 999.5 {
		v, units = v/1000, units[1:]
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + units[0]
}

// Length writes a time for a chart, with no trailing zeros.
func Length(ns float64) string { return scaled(ns, 3, " ns", " µs", " ms", " s") }

// Instant is Length with more digits.
func Instant(ns float64) string { return scaled(ns, 5, " ns", " µs", " ms", " s") }

// Size is such as "1.5 MB".
func Size(bytes float64) string { return scaled(bytes, 3, " B", " kB", " MB", " GB") }

// Rate is such as "41k/s".
func Rate(n float64) string { return scaled(n, 3, "/s", "k/s", "M/s") }

// Share writes a fraction as a percentage. It is 0 or 100 only if the fraction is exactly so.
func Share(fraction float64) string {
	switch {
	case fraction > 0 && fraction < 0.001:
		return "under 0.1%"
	case fraction > 0.999 && fraction < 1:
		return "over 99.9%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*fraction), ".0") + "%"
}

// Fact is a line of a page's list of what ran.
type Fact struct{ Name, Value string }

// Moment writes a time of day with its date, or nothing for the zero time.
func Moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

// CompareSeries orders them by operation, and then by node.
func CompareSeries(a, b latency.Series) int {
	return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Node, b.Node))
}

// CutStart keeps the end of a text, which is where two paths mostly differ.
func CutStart(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return "…" + string(runes[len(runes)-most:])
	}
	return text
}

// MaxRows is how many rows of a table a page shows; result.json has them all.
const MaxRows = 200

// SeriesName is such as "get on primary".
func SeriesName(s latency.Series) string {
	if s.Op == "" || s.Node == "" {
		return Label(s.Op + s.Node)
	}
	return Label(s.Op) + " on " + Label(s.Node)
}
