package checker

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// expectSameInShares compares whole results, with their witnesses and figures.
func expectSameInShares(t failer, text string, share int, checks ...string) Result {
	onDisk, err := history.ReadInShares(strings.NewReader(text), "test", share)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer onDisk.Close()
	o := Options{Checks: mustParse(t, checks...)}
	whole := Check(context.Background(), mustRead(t, text), o)
	want, _ := json.Marshal(whole)
	if got, _ := json.Marshal(Check(context.Background(), onDisk, o)); !bytes.Equal(got, want) || onDisk.Share() != share {
		t.Fatalf("in shares of %d:\n%s\nwhole:\n%s", onDisk.Share(), got, want)
	}
	return whole
}

func TestSharesOfKeysChangeNoResult(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := newMaker(t)
		text := encode(nil, m.anyHistory().ops)
		t.Log(text)
		expectSameInShares(t, text, 1+m.IntN(12), "staleness=catch-up", "lost-reads", "linearizable", "monotonic", "views-agree", "atomic", "lost-updates")
	})
}

// The lines are many chunks long and out of order, and a load's puts must move from the end to the start.
func TestALongHistoryIsSortedOnDisk(t *testing.T) {
	var text strings.Builder
	if err := writeLoad(&text, 20_000, 50, true); err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(text.String()))
	rand.New(rand.NewPCG(1, 1)).Shuffle(9000, func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	const head = `{"format":2}` + "\n" + `{"id":0,"node":"primary","op":"load-keys","args":["50","90000","key-"],"call":0,"outcome":"unknown"}` + "\n"
	if r := expectSameInShares(t, head+strings.Join(lines, ""), 3000, "staleness=1s"); r.Verdict != Violated || r.Operations != 20_051 {
		t.Errorf("%s, with %d operations", r.Verdict, r.Operations)
	}
}

// BenchmarkLong checks one history of 50 million operations. It takes 11 GB of disk.
func BenchmarkLong(b *testing.B) {
	for _, n := range []int{5e6, 5e7} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			c := child(b, buildMeasure(b), "check", loadFile(b, n, 1000, true), 1)
			if c.Verdict != Violated {
				b.Fatal(c.Verdict)
			}
			b.ReportMetric(c.CPU.Seconds(), "cpu-s")
			b.ReportMetric(float64(c.PeakRSS)/1e6, "peak-MB")
		})
	}
}
