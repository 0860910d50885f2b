package textfile

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable writes each character that a terminal would act on as an escape,
// such as \x1b. It keeps line ends.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
