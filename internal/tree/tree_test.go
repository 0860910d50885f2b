package tree

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func same(a, b *Node) bool {
	if a.Kind != b.Kind || a.Key != b.Key || a.Text != b.Text || len(a.Children) != len(b.Children) {
		return false
	}
	for i := range a.Children {
		if !same(a.Children[i], b.Children[i]) {
			return false
		}
	}
	return true
}

func drawNode(t *rapid.T, kind Kind, depth int) *Node {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("ab1 -:#*,{}[]<>'\".=~\n"))),
		rapid.SampledFrom([]string{"null", "11.10", "true", "0x10", "1e3", "---", "...", ".inf", "010"}))
	n := &Node{Kind: kind}
	if kind == Scalar {
		n.Text = text.Draw(t, "text")
	}
	if kind != List && kind != Map {
		return n
	}
	for _, key := range rapid.SliceOfNDistinct(text, 1, 3, strings.ToLower).Draw(t, "keys") {
		child := drawNode(t, Kind(rapid.IntRange(0, max(1, 3-depth/2*2)).Draw(t, "kind")), depth+1)
		if kind == Map {
			child.Key = key
		}
		n.Children = append(n.Children, child)
	}
	return n
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		n := drawNode(t, Map, 0)
		for _, text := range []string{n.YAML(), n.Flow()} {
			if back, err := Parse("f", text); err != nil || !same(n, back) {
				t.Fatalf("%s\ndid not read back: %v", text, err)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x [1, {b: c}]\nd: *x\ne: |\n  text\nf: !!str 1\n? g\n: h\n")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		if _, err := Parse("f", text); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("an error with no line: %v", err)
		}
	})
}

func TestColonInsideBracesSplitsNoWord(t *testing.T) {
	root, err := Parse("f", "{flags: [-XX:+UseZGC, -XX:Tier=1, a:b:c, kv:1, name: value, {x: 1}]}")
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"-XX:+UseZGC", "-XX:Tier=1", "a:b:c", "kv:1", "", ""} {
		if got := root.Get("flags").Children[i]; got.Text != want || (want == "") != (got.Kind == Map) {
			t.Errorf("item %d is %+v, want %q", i, got, want)
		}
	}
}
