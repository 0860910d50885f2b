package checker

import (
	"os"
	"strings"
	"testing"
)

// The file is a run with ranges and snapshots, as format 2 first wrote it. It is never regenerated.
func TestStoredRangesKeepTheirMeaning(t *testing.T) {
	stored, err := os.ReadFile("testdata/ranges.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	// Each field matters: without it, the same reads are wrong.
	for without, want := range map[string]Verdict{
		"":                             Held,
		`"lower":"k2","upper":"k8",`:   Violated,
		`"limit":1,`:                   Violated,
		`"since":41024329,"as_of":13,`: Violated,
	} {
		h := mustRead(t, strings.ReplaceAll(string(stored), without, ""))
		if r := Check(t.Context(), h, Options{Checks: mustParse(t, h.Header.Checks...)}); r.Verdict != want {
			t.Errorf("without %q: %s; want %s", without, summary(r), want)
		}
	}
}

// The file is a run whose audit found a lost write, as format 3 first wrote it. It is never regenerated.
func TestAStoredAuditKeepsItsMeaning(t *testing.T) {
	stored, err := os.ReadFile("testdata/audit.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	r := Check(t.Context(), mustRead(t, string(stored)), Options{})
	if summary(r) != "stale-read@store-0" || !r.Findings[0].Lost || !r.Findings[0].Audit || r.Audit.Read != 2 || len(r.Excuses) != 1 {
		t.Errorf("%s, with the audit %+v and the excuses %+v", summary(r), r.Audit, r.Excuses)
	}
}
