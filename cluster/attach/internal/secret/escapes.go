package secret

import (
	"encoding/hex"
	"html"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// escapeStarts are the bytes that can stand for another, or begin an escape.
const escapeStarts = `\%&+`

// Text may be escaped again at each layer that quotes it, so these allow for three layers.
var (
	backslashed = regexp.MustCompile(`^\\{1,8}(?:u([dD][89abAB][[:xdigit:]]{2})\\{1,8}u([[:xdigit:]]{4})|u([[:xdigit:]]{4})|x([[:xdigit:]]{2})|([nrt])|([[:punct:]]))`)
	entity      = regexp.MustCompile(`^&#?[[:alnum:]]{2,8};`)
)

// readings yields each piece of plain text that the start of some text may stand for, with the
// number of bytes that spell it. It knows the escapes of JSON, URLs, HTML and quoted strings.
func readings(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		if text == "" || !yield(text[:1], 1) {
			return
		}
		switch text[0] {
		case '+':
			yield(" ", 1)
		case '&':
			if spelled := entity.FindString(text); spelled != "" {
				yield(html.UnescapeString(spelled), len(spelled))
			}
		case '%':
			for width := 3; width <= 7 && width <= len(text); width += 2 {
				decoded, err := hex.DecodeString(text[width-2 : width])
				if err != nil || !yield(string(decoded), width) || decoded[0] != '%' {
					return
				}
			}
		case '\\':
			for width := 2; width <= 8 && width <= len(text) && text[width-1] == '\\'; width++ {
				if !yield(`\`, width) {
					return
				}
			}
			if found := backslashed.FindStringSubmatch(text); found != nil {
				yield(unescape(found[1:]), len(found[0]))
			}
		}
	}
}

// unescape returns what the groups of backslashed stand for.
func unescape(groups []string) string {
	number := func(digits string) rune {
		value, _ := strconv.ParseUint(digits, 16, 16) // the pattern has only digits there
		return rune(value)
	}
	switch high, low, unit, octet, letter := groups[0], groups[1], groups[2], groups[3], groups[4]; {
	case high != "":
		return string(utf16.DecodeRune(number(high), number(low)))
	case unit != "":
		return string(number(unit))
	case octet != "":
		return string([]byte{byte(number(octet))})
	case letter != "":
		return string("\n\r\t"[strings.Index("nrt", letter)])
	}
	return groups[5]
}
