package triage

import (
	"slices"
	"testing"

	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
)

func TestFirstToHold(t *testing.T) {
	releases := []string{"a", "b", "c", "d", "e"}
	for fix, want := range append(slices.Clone(releases), causes.NoRelease) {
		if got := firstToHold(releases, func(r string) (bool, bool) { return slices.Index(releases, r) >= fix, true }); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := firstToHold(releases, func(r string) (bool, bool) { return r >= "c", r != "b" }); got != "" {
		t.Errorf("with no answer from the release before the fix: %q", got)
	}
}
