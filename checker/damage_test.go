package checker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
)

// damageOf judges some operations, each of which takes a second and begins two seconds after the last.
func damageOf(t *testing.T, ops ...string) checker.Result {
	t.Helper()
	var text strings.Builder
	for i, op := range ops {
		if !strings.Contains(op, "outcome") {
			op += `,"outcome":"ok"`
		}
		fmt.Fprintf(&text, `{"id":%d,"node":"n","call":%d,"return":%d,%s}`+"\n", i+1, int64(2*i)*1e9, int64(2*i+1)*1e9, op)
	}
	h, err := history.Read(strings.NewReader(text.String()), "history")
	if err != nil {
		t.Fatal(err)
	}
	checks, err := checker.ParseChecks([]string{"staleness=0s"})
	if err != nil {
		t.Fatal(err)
	}
	return checker.Check(t.Context(), h, checker.Options{Checks: checks})
}

func TestDamage(t *testing.T) {
	const (
		putA, putB, putC = `"op":"put","key":"a","value":"1"`, `"op":"put","key":"b","value":"2"`, `"op":"put","key":"c","value":"3"`
		lackA, lackB     = `"op":"get","key":"a","value":null`, `"op":"get","key":"b","value":null`
		readA, refused   = `"op":"get","key":"a","value":"1"`, `"op":"get","key":"a","outcome":"refused"`
	)
	for name, c := range map[string]struct {
		ops                   []string
		keys, failed, seconds int
	}{
		"none":                        {[]string{putA, readA}, 0, 0, 0},
		"one key, read often":         {[]string{putA, putB, lackA, lackA, lackA}, 1, 0, 0},
		"two keys":                    {[]string{putA, putB, lackA, lackB}, 2, 0, 0},
		"three keys in one scan":      {[]string{putA, putB, putC, `"op":"scan","items":{}`}, 3, 0, 0},
		"two outages":                 {[]string{putA, refused, refused, readA, refused, readA}, 0, 3, 4},
		"a race that was lost":        {[]string{putA, `"op":"cas","key":"a","from":"0","value":"2","outcome":"fail"`}, 0, 0, 0},
		"an outage, and then a crash": {[]string{putA, refused, readA, refused, `"op":"exit"`, refused}, 0, 1, 1},
	} {
		r := damageOf(t, c.ops...)
		if d := r.Damage; d.Keys != c.keys || d.Failed != c.failed || d.UnavailableNS != int64(c.seconds)*1e9 || c.keys > 0 && r.Findings[0].Keys != c.keys {
			t.Errorf("%s: got %+v, and %+v", name, *d, r.Findings)
		}
	}
}

func TestASignatureLeavesOutTheWordsOfAnError(t *testing.T) {
	signature := func(verb, words string) string {
		return damageOf(t, fmt.Sprintf(`"op":%q,"expect":"ok","outcome":"fail","error":%q`, verb, words)).Findings[0].Signature
	}
	if a, b, c := signature("flush", "corrupt"), signature("flush", "not found"), signature("compact", "corrupt"); a != b || a == c {
		t.Errorf("got %q, %q and %q", a, b, c)
	}
	crash := damageOf(t, `"op":"flush","expect":"ok"`, `"op":"exit","error":"exit status 2"`).Findings[0]
	if crash.Signature != "exit" {
		t.Errorf("a crash has the signature %q", crash.Signature)
	}
}

func TestLostAppendsAreCounted(t *testing.T) {
	add := func(value string) string { return `"op":"append","key":"a","value":"` + value + `"` }
	f := damageOf(t, add("1"), add("2"), add("3"), `"op":"get","key":"a","members":["2"]`).Findings[0]
	if f.Keys != 1 || f.Members != 2 {
		t.Errorf("got %+v", f)
	}
}
