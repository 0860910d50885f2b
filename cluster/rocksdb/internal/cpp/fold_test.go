package cpp

import (
	"fmt"
	"slices"
	"testing"
)

func TestOnlyEvenlySpacedLinesBecomeALoop(t *testing.T) {
	puts := func(numbers ...int) (lines []string) {
		for _, n := range numbers {
			lines = append(lines, fmt.Sprintf(`Put("k%02d", %d);`, n, n+1))
		}
		return lines
	}
	want := []string{"for (long i = 0; i < 4; i++) {", `Put(Text("k%02ld", 2 + 3 * i), 3 + 3 * i);`, "}", `Put("k12", 13);`}
	if got := fold(puts(2, 5, 8, 11, 12), "i"); !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
	if uneven := puts(2, 5, 8, 12, 13); !slices.Equal(fold(uneven, "i"), uneven) {
		t.Errorf("uneven lines became %q", fold(uneven, "i"))
	}
}

func TestTextStaysTextInAProgram(t *testing.T) {
	for text, want := range map[string]string{
		`");\`:     `"\");\\"`,
		"a\n1\xff": `"a\0121\377"`,
		"a\x00b":   `std::string("a\000b", 3)`,
	} {
		if got := Quote(text); got != want {
			t.Errorf("Quote(%q) = %s; want %s", text, got, want)
		}
	}
}
