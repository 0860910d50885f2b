package textfile

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// PrintableLine writes each character that a terminal would act on, and each byte
// that is not UTF-8, as an escape such as \x1b.
func PrintableLine(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && r != utf8.RuneError {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// Printable is PrintableLine, but keeps line ends.
func Printable(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = PrintableLine(lines[i])
	}
	return strings.Join(lines, "\n")
}
