package jsonline

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Strings are escaped and unescaped here because encoding/json turns every lone
// surrogate and stray byte into U+FFFD, which would make two values one. A lone
// surrogate is held as the three bytes that UTF-8 would give its number.

// unescape decodes the text between a string's quotes.
func unescape(text []byte) ([]byte, error) {
	out := make([]byte, 0, len(text))
	for len(text) > 0 {
		switch c := text[0]; {
		case c < ' ':
			return nil, fmt.Errorf("%q in a string must be escaped", c)
		case c != '\\':
			out, text = append(out, c), text[1:]
		case strings.IndexByte(`"\/bfnrt`, text[1]) >= 0:
			out, text = append(out, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, text[1])]), text[2:]
		default:
			r, ok := codeUnit(text)
			if !ok {
				return nil, fmt.Errorf("%q is not an escape of JSON", text[:min(len(text), 6)])
			}
			text = text[6:]
			if low, ok := codeUnit(text); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
				r, text = utf16.DecodeRune(r, low), text[6:]
			}
			if utf16.IsSurrogate(r) {
				out = append(out, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
			} else {
				out = utf8.AppendRune(out, r)
			}
		}
	}
	return out, nil
}

// codeUnit reads the \uXXXX that text begins with.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(n), err == nil
}

// AppendString appends s as a JSON string. A byte that is not UTF-8 is written
// as a lone surrogate, as Python's surrogateescape does.
func AppendString(out []byte, s string) []byte {
	out = append(out, '"')
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch stray := r == utf8.RuneError && size == 1; {
		case stray && len(s) >= 3 && s[0] == 0xed && s[1]&0xe0 == 0xa0 && s[2]&0xc0 == 0x80:
			out, size = fmt.Appendf(out, `\u%04x`, 0xd000|int(s[1]&0x3f)<<6|int(s[2]&0x3f)), 3
		case stray:
			out = fmt.Appendf(out, `\udc%02x`, s[0])
		case r == '"' || r == '\\':
			out = append(out, '\\', s[0])
		case r == '\n':
			out = append(out, `\n`...)
		case r < ' ' || r == '\u2028' || r == '\u2029':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return append(out, '"')
}
