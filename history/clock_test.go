package history

import (
	"bytes"
	"context"
	"errors"
	"io"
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

func TestOnlyALongGapIsASuspension(t *testing.T) {
	for gap, suspended := range map[time.Duration]bool{0: false, 400 * time.Millisecond: false, 6 * time.Second: true} {
		var text bytes.Buffer
		recordGap(t, &text, gap)
		if h, err := read(text.String()); err != nil || (h.Kind(0) == Suspended) != suspended {
			t.Errorf("a gap of %s: %v\n%s", gap, err, &text)
		}
	}
}

func TestAStreamThatRaisedItsFormatOpens(t *testing.T) {
	h, err := read(`{"format":1}` + "\n" + raisedFormatLine + "\n" + `{"op":"suspended","call":1,"return":2,"outcome":"ok"}`)
	if err != nil || h.Header.Format != 2 {
		t.Errorf("got %+v, %v", h, err)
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

func TestWhatFellDueBeforeASuspensionKeepsItsTime(t *testing.T) {
	r, _ := NewRecorder(io.Discard, Header{})
	defer r.Close()
	r.clock.lose(100, 130)
	r.clock.lose(150, 200)
	for ran, want := range map[int64]int64{90: 90, 110: 140, 121: 201} {
		if got := r.TimeOf(ran); got != want {
			t.Errorf("the harness had run for %d at %d, want %d", ran, got, want)
		}
	}
}

func TestAFieldOfALaterFormatIsNotDroppedInSilence(t *testing.T) {
	h, err := read(`{"op":"transfer","call":1,"return":2,"outcome":"ok","violation":"the total is 99"}`)
	if err != nil || len(h.Warnings) != 1 || !strings.Contains(h.Warnings[0], `"violation" was ignored, since it needs the first line {"format":3}`) {
		t.Errorf("got %+v, %v", h, err)
	}
}
