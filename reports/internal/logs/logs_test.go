package logs

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func TestAround(t *testing.T) {
	span := Span{Started: time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC), From: 49 * time.Second, To: 50 * time.Second}
	everySecond := func(layout string, zone time.Duration) *fstest.MapFile {
		var text strings.Builder
		for i := range 99 {
			fmt.Fprintf(&text, "%s said\r\n", span.Started.Add(zone+time.Duration(i+1)*time.Second).Format(layout))
		}
		return &fstest.MapFile{Data: []byte(text.String())}
	}
	folder := fstest.MapFS{
		"a.log":        everySecond("2006/01/02-15:04:05.000000", 0),
		"a.own.log":    everySecond("[2006-01-02 15:04:05,000]", -9*time.Hour-30*time.Minute),
		"a.raw.log":    {Data: []byte(strings.Repeat("x", 1e5) + "\n\npanic")},
		"a.stacks.log": {Data: []byte(strings.Repeat("frame\n", 99))},
		"ab.log":       everySecond(time.DateTime, 0),
	}
	var got []string
	for _, e := range Around(folder, "a", span) {
		var during []int
		for _, line := range e.Lines {
			if line.During {
				during = append(during, line.Number)
			}
		}
		got = append(got, fmt.Sprint(e.File, " ", e.Lines[0].Number, e.Lines[len(e.Lines)-1].Number, during))
	}
	if want := "[a.stacks.log 1 30 [] a.log 38 53 [49 50] a.own.log 38 53 [49 50] a.raw.log 1 3 []]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
