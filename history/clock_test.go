package history

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// recordGap records a history in which the clock is not read for a while.
func recordGap(t *testing.T, w io.Writer, gap time.Duration) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r, err := NewRecorder(w, Header{})
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute + heartbeat/2)
		r.Now()
		r.clock.lastRead.Add(-int64(gap))
		r.Mark(Op{Kind: End, Outcome: OK})
		if err := r.Close(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestOnlyASuspensionRaisesTheFormat(t *testing.T) {
	for gap, format := range map[time.Duration]int{0: 1, 400 * time.Millisecond: 1, 6 * time.Second: 2} {
		var stream bytes.Buffer
		file, err := os.Create(filepath.Join(t.TempDir(), "h"))
		if err != nil {
			t.Fatal(err)
		}
		recordGap(t, &stream, gap)
		recordGap(t, file, gap)
		file.Close()
		stored, _ := os.ReadFile(file.Name())
		if n := strings.Count(string(stored), `"format"`); n != 1 {
			t.Errorf("a file has %d headers", n)
		}
		for _, text := range []string{stream.String(), string(stored)} {
			h, err := read(text)
			if err != nil || h.Header.Format != format || (h.Kind(0) == Suspended) != (format == 2) {
				t.Errorf("a gap of %s: %v\n%s", gap, err, text)
			}
		}
	}
}

func TestATimeOutEndsAsAStandardOneDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := NewRecorder(io.Discard, Header{})
		defer r.Close()
		want := time.Now().Add(time.Minute)
		ctx, cancel := r.WithTimeout(t.Context(), time.Minute, io.EOF)
		defer cancel()
		deadline, _ := ctx.Deadline()
		<-ctx.Done()
		if !deadline.Equal(want) || !time.Now().Equal(want) {
			t.Errorf("due at %s, ended at %s; want %s", deadline, time.Now(), want)
		}
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) || !errors.Is(context.Cause(ctx), io.EOF) {
			t.Errorf("ended with %v, because of %v", ctx.Err(), context.Cause(ctx))
		}
	})
}

// The file is a run as format 2 first wrote it. It is never regenerated.
func TestFormat2Opens(t *testing.T) {
	h, err := ReadFile("testdata/format-2.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var lost time.Duration
	for i := range h.Len() {
		if h.Kind(i) == Suspended {
			lost += time.Duration(h.Row(i).Return - h.Row(i).Call)
		}
	}
	if h.Header.Format != 2 || h.Kind(h.Len()-1) != End || lost.Round(time.Second) != 6*time.Second {
		t.Errorf("format %d, suspended for %s", h.Header.Format, lost)
	}
}
