package cases

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/history"
)

func historyOf(t *testing.T, lines ...string) *history.History {
	var text strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&text, `{"id":%d,"node":"n","call":%d,"return":%d,%s}`+"\n", i+1, 10*i+1, 10*i+2, line)
	}
	h, err := history.Read(strings.NewReader(text.String()), "test")
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestFirstDifference(t *testing.T) {
	const (
		one     = `"op":"get","key":"k","value":"1","outcome":"ok"`
		two     = `"op":"get","key":"k","value":"2","outcome":"ok"`
		absent  = `"op":"get","key":"k","value":null,"outcome":"ok"`
		failed  = `"op":"get","key":"k","outcome":"fail","error":`
		written = `"op":"put","key":"k","value":"2","outcome":`
	)
	for name, c := range map[string]struct {
		here, there []string
		want        int64
	}{
		"the same":                 {[]string{one, absent}, []string{one, absent}, 0},
		"another value":            {[]string{one, one, one}, []string{one, two, absent}, 2},
		"absent":                   {[]string{one}, []string{absent}, 1},
		"an error":                 {[]string{one}, []string{failed + `"a"`}, 1},
		"other words for an error": {[]string{failed + `"a"`}, []string{failed + `"b"`}, 0},
		"after an unknown outcome": {[]string{written + `"unknown"`, one}, []string{written + `"unknown"`, two}, 0},
		"after a known outcome":    {[]string{written + `"ok"`, one}, []string{written + `"ok"`, two}, 2},
	} {
		mine, _, differ := firstDifference(historyOf(t, c.here...), historyOf(t, c.there...))
		if differ != (c.want != 0) || differ && mine.ID != c.want {
			t.Errorf("%s: got %t at operation %d", name, differ, mine.ID)
		}
	}
}

func TestCrashedDuring(t *testing.T) {
	const exit = `"op":"exit","outcome":"fail"`
	for want, lines := range map[string][]string{
		"flush": {`"op":"compact","outcome":"unknown"`, `"op":"open","outcome":"ok"`, `"op":"flush","outcome":"unknown"`, exit, `"op":"open","outcome":"unknown"`},
		"":      {`"op":"compact","outcome":"unknown"`, `"op":"open","outcome":"ok"`, `"op":"flush","outcome":"ok"`, exit},
	} {
		f := Failure{Trial: Trial{History: historyOf(t, lines...)}}
		f.Finding.Node, f.Finding.Op = "n", 4
		if got := f.CrashedDuring(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
