package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

// quotings are the standard library's own encoders, so they are an oracle for readings.
var quotings = map[string]func(string) string{
	"plain": func(text string) string { return text },
	"JSON":  inJSON, "JSON twice": func(text string) string { return inJSON(inJSON(text)) },
	"JSON with slashes": func(text string) string { return strings.ReplaceAll(inJSON(text), "/", `\/`) },
	"Go":                func(text string) string { quoted := strconv.Quote(text); return quoted[1 : len(quoted)-1] },
	"query":             url.QueryEscape, "path": url.PathEscape, "query twice": func(text string) string { return url.PathEscape(url.PathEscape(text)) },
	"HTML":   html.EscapeString,
	"hex":    func(text string) string { return hex.EncodeToString([]byte(text)) },
	"base64": func(text string) string { return url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(text))) },
}

func TestASecretIsHiddenHoweverItIsQuoted(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		secret := rapid.StringOfN(rapid.RuneFrom([]rune(`ab25nu/+=&%\"<' é😀`)), 1, 40, -1).Draw(t, "secret")
		var h Hider
		h.Add(secret)
		for name, quote := range quotings {
			got := h.Hide("(" + quote(secret) + ")")
			if want := "(" + mask + ")"; strings.ReplaceAll(got, mask, "") != "()" || h.Hide(want) != want {
				t.Fatalf("%s: %q became %q", name, quote(secret), got)
			}
		}
	})
}

func TestWhatIsHiddenAndWhatStays(t *testing.T) {
	const secret = "correct/horse😀battery"
	var h Hider
	h.Add(secret + "\n")
	for text, want := range map[string]string{
		`"correct\/horse\ud83d\ude00battery"`: `"[secret]"`,
		"bad token correct/hors...":           "bad token [secret]...",
		"a correct/answer, 100% & more":       "a correct/answer, 100% & more",
	} {
		if got := h.Hide(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, before := range []string{"a:", "ab:", "abc:"} {
		if got := h.Hide(base64.StdEncoding.EncodeToString([]byte(before + secret + "\n!"))); len(got) > len(mask)+12 {
			t.Errorf("after %q: %s", before, got)
		}
	}
}

func FuzzHide(f *testing.F) {
	f.Add(`a\b`, `a\\b %61%5cb &#97;\u005cb \ud83d\u0000 %25`)
	f.Fuzz(func(t *testing.T, secret, text string) {
		var h Hider
		h.Add(secret)
		if got := h.Hide(text + "\n" + secret); secret != "" && !strings.Contains(got, mask) {
			t.Errorf("got %q", got)
		}
	})
}
