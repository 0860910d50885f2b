package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
)

func TestASkewLeavesTheHistorysTimesAlone(t *testing.T) {
	began := time.Now()
	run := runText(t, rocksRunner(t), `
steps:
  - put primary k0
  - skew primary -1h
  - start register read=primary keys=2 write-rate=500/s read-rate=2000/s inside=true
  - flush primary
  - skew primary +2h
  - restart primary
  - flush primary
  - unskew primary
  - chaos 100ms faults=skew every=10ms
  - stop
`)
	expectRun(t, run, reports.ExitOK)
	for i, want := range []time.Duration{-time.Hour, 2 * time.Hour} {
		read, at, _ := strings.Cut(strings.TrimPrefix(run.Faults[i].Proof, "it read "), " at ")
		node, _ := time.Parse(time.DateTime, read)
		machine, _ := time.Parse(time.DateTime, at)
		if node.Sub(machine).Round(time.Hour) != want {
			t.Errorf("want a reading that is %s off; got %+v", want, run.Faults[i])
		}
	}
	if skews := opsOf(t, run, "skew"); len(skews) < 4 {
		t.Errorf("chaos drew too few: %+v", skews)
	}
	for _, get := range opsOf(t, run, history.Get) {
		if get.Call < 0 || get.Return != nil && *get.Return > int64(time.Since(began)) {
			t.Fatalf("a get lies outside the run: %+v", get)
		}
	}
}

func TestWrongSkewsAreRefused(t *testing.T) {
	for step, want := range map[string]string{
		"skew primary":          "OFFSET",
		"skew primary 30":       "such as +30s",
		"skew primary --1h":     "such as +30s",
		"skew primary +0s":      "the limit is 1ms",
		"skew primary -900000h": "the limit is 1ms",
		"skew primary 0.9x":     "rate cannot be changed",
	} {
		_, err := tryOperand(t, rocksRunner(t), scenarioIn(t, t.TempDir(), "system: rocksdb\nsteps:\n  - "+step))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "my.yaml:3") {
			t.Errorf("%s: got %v, want %q", step, err, want)
		}
	}
}
