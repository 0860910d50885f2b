package capi

import (
	"slices"
	"testing"
)

func TestOnlyFlatOptionsAreJoined(t *testing.T) {
	got := Options{"a=1", "b=2;c=3", "t={x=1}", "t.y=2", "a=4", "d=5"}.joined()
	if want := []string{"a=1;b=2;c=3", "t={x=1}", "t.y=2", "a=4;d=5"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}
