// Package logs finds what a node's logs said around some moment of a run.
package logs

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	maxFiles        = 3
	maxWidth        = 240
	linesShown      = 16
	stackLinesShown = 30
	// margin is how many lines are kept from after the span.
	margin = 3
	// Time zones differ by whole quarters of an hour.
	zoneStep = 15 * time.Minute
)

// Excerpt is a few lines of one file.
type Excerpt struct {
	File  string
	Lines []Line
	// Stacks says that the file has a node's threads, with the one that hangs first.
	Stacks bool
}

// Line is one line of a log.
type Line struct {
	Number int
	Text   string
	// During says that it was written within the span.
	During bool
}

// Span is a stretch of a run that began at Started.
type Span struct {
	Started  time.Time
	From, To time.Duration
}

// Around returns the lines that lead up to the end of the span, from NODE.log
// and each NODE.*.log. Of a log with no times in it, it returns the last lines,
// and of NODE.stacks.log the first.
func Around(folder fs.FS, node string, span Span) (excerpts []Excerpt) {
	entries, _ := fs.ReadDir(folder, ".")
	for _, e := range entries {
		if name := e.Name(); !e.Type().IsRegular() || !strings.HasPrefix(name, node+".") || !strings.HasSuffix(name, ".log") {
			continue
		}
		file, err := folder.Open(e.Name())
		if err != nil {
			continue
		}
		if e.Name() == node+".stacks.log" {
			excerpts = slices.Insert(excerpts, 0, Excerpt{File: e.Name(), Lines: firstLines(file), Stacks: true})
		} else if lines := span.cut(file); len(lines) > 0 && len(excerpts) < maxFiles {
			excerpts = append(excerpts, Excerpt{File: e.Name(), Lines: lines})
		}
		file.Close()
	}
	return excerpts
}

func firstLines(r io.Reader) (lines []Line) {
	for in := bufio.NewScanner(r); len(lines) < stackLinesShown && in.Scan(); {
		lines = append(lines, Line{Number: len(lines) + 1, Text: fmt.Sprintf("%.*s", maxWidth, in.Text())})
	}
	return lines
}

func (s Span) cut(r io.Reader) (lines []Line) {
	in := bufio.NewReader(r)
	var zone *time.Duration
	at, after := time.Duration(-1<<63), 0
	for number := 1; after < margin; number++ {
		text, more, err := in.ReadLine()
		if err != nil {
			break
		}
		if written, ok := stamp(text); ok && !s.Started.IsZero() {
			// A log's first line comes soon after the start, which tells its zone.
			at = written.Sub(s.Started)
			if zone == nil {
				zone = new((at - zoneStep/2 + time.Minute).Round(zoneStep))
			}
			at -= *zone
		}
		if len(bytes.TrimSpace(text)) > 0 {
			if at > s.To {
				after++
			}
			lines = append(lines[max(0, len(lines)-linesShown+1):], Line{number, fmt.Sprintf("%.*s", maxWidth, text), s.From <= at && at <= s.To})
		}
		for more && err == nil {
			_, more, err = in.ReadLine()
		}
	}
	return lines
}

var stamped = regexp.MustCompile(`^\[?(\d{4})[-/](\d\d)[-/](\d\d)[-T ](\d\d:\d\d:\d\d(?:[.,]\d+)?)`)

func stamp(line []byte) (time.Time, bool) {
	m := stamped.FindSubmatch(line[:min(len(line), 40)])
	if m == nil {
		return time.Time{}, false
	}
	t, err := time.Parse("2006 01 02 15:04:05", string(bytes.Join(m[1:], []byte(" "))))
	return t, err == nil
}
