package shrink

import (
	"strings"
	"testing"
)

func TestARangeNarrowsToTheKeyAndThenToItsParts(t *testing.T) {
	for word, want := range map[string]string{
		"k{008..015}":  "k010 k{008..011} k{012..015} k{008..013} k{010..015}",
		"-k{009..010}": "-k010 -k009 -k010",
		"j{8..10}x":    "j{8..9}x j{9..10}x",
		"k010":         "",
	} {
		if got := strings.Join(narrowed(word, "k010"), " "); got != want {
			t.Errorf("%s narrows to %s; want %s", word, got, want)
		}
	}
}
