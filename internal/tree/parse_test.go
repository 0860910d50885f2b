package tree

import "testing"

func TestTabsAndMerges(t *testing.T) {
	for text, want := range map[string]string{
		"- batch k\tj\n- x \ty\t# note\n-\tz\n":     `["batch k\tj", "x \ty", z]`,
		"a: [1\t2, nu\tll]\nb\tc: d":                `{a: ["1\t2", "nu\tll"], "b\tc": d}`,
		"- a\tb\n  c\n- 'd\te'\n- |\n  f\tg\n  h\n": `["a\tb c", "d\te", "f\tg\nh\n"]`,

		"a: &a {x: 1, y: 1}\nb:\n  <<: *a\n  y: 2":    `{a: {x: 1, y: 1}, b: {y: 2, x: 1}}`,
		"{<<: [{x: 1}, {x: 2, y: 2}]}":                `{x: 1, y: 2}`,
		"a: &a {<<: {x: 1}}\nb: {<<: *a}\n'<<': text": `{a: {x: 1}, b: {x: 1}, "<<": text}`,
	} {
		if n, err := Parse("f", text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if n.Flow() != want {
			t.Errorf("%q was read as %s; want %s", text, n.Flow(), want)
		}
	}
}
