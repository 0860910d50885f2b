package jsonline

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// encoding/json is the oracle wherever it loses nothing.
func FuzzStrings(f *testing.F) {
	for _, seed := range []string{`a\"\\\/\b\f\n\r\t`, `\u00e9\ud83d\ude00`, `\ud83d`, `\x`, `\u12`, "\x01", "\xff\u2028"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var s Scanner
		var want string
		quoted := []byte(`"` + text + `"`)
		s.Reset(quoted)
		got := string(s.Text())
		s.End()
		err := json.Unmarshal(quoted, &want)
		if (err == nil) != (s.Err == nil) || err == nil && got != want && !strings.ContainsRune(want, utf8.RuneError) {
			t.Errorf("%s: got %q, %v; want %q, %v", quoted, got, s.Err, want, err)
		}
		if err := json.Unmarshal(AppendString(nil, text), &want); err != nil || utf8.ValidString(text) && want != text {
			t.Errorf("%q was written as %s: %v", text, AppendString(nil, text), err)
		}
	})
}
