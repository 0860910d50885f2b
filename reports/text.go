package reports

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/stalemate-dev/stalemate/internal/textfile"
)

// printable escapes control characters, which a history or a node could use to drive a terminal.
func printable(text string) string { return textfile.PrintableLine(text) }

// span writes a length of time with three or four digits.
func span(ns int64) string {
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

func plural(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(n, noun, noun+"s"))
}

// pageText is printable, and cut to a length that a page can take.
func pageText(text string) string { return printable(cut(text, 600)) }

// label is text that is short enough for a chart.
func label(text string) string { return printable(cut(text, 32)) }

func cut(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

func count(n int) string { return humanize.Comma(int64(n)) }

// clock writes a time of the history.
func clock(ns int64) string { return humanize.FormatFloat("#,###.##", float64(ns)/1e6) + " ms" }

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

// These write the values of charts, with no trailing zeros.
func length(ns float64) string  { return scaled(ns, 3, " ns", " µs", " ms", " s") }
func instant(ns float64) string { return scaled(ns, 5, " ns", " µs", " ms", " s") }
func size(bytes float64) string { return scaled(bytes, 3, " B", " kB", " MB", " GB") }
func rate(n float64) string     { return scaled(n, 3, "/s", "k/s", "M/s") }
