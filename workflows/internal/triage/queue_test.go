package triage

import (
	"errors"
	"testing"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
)

func TestFailuresOfOneSymptomTakeTurns(t *testing.T) {
	q := shrinkQueue{}
	stale, lost := cases.Failure{Symptom: cases.Symptom{Kind: "stale-read"}}, cases.Failure{Symptom: cases.Symptom{Kind: "lost-read"}}
	first, done, err := q.take(stale)
	if !first || err != nil {
		t.Fatalf("the first failure: %t, %v", first, err)
	}
	if _, _, err := q.take(lost); err != nil {
		t.Errorf("another symptom: %v", err)
	}
	for range mostWaiting {
		if _, _, err := q.take(stale); !errors.Is(err, errWaiting) {
			t.Fatalf("the same symptom: %v", err)
		}
	}
	if _, _, err := q.take(stale); !errors.Is(err, errNotShrunk) {
		t.Errorf("one too many: %v", err)
	}
	if _, ok := q.next(); ok {
		t.Error("one came back while the first was being shrunk")
	}
	done()
	f, ok := q.next()
	if first, _, err := q.take(f); !ok || first || err != nil || f.Symptom != stale.Symptom {
		t.Errorf("afterwards: %t, %t, %v", ok, first, err)
	}
}
