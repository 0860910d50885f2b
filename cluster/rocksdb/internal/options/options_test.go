package options

import (
	"maps"
	"strings"
	"testing"
)

func TestOptionsAsOneString(t *testing.T) {
	var got Set
	want := Set{"a": "1", "b": "{c=2;d={e=3}}"}
	if err := got.UnmarshalText([]byte(" a = 1; b={c=2;d={e=3}};")); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for _, bad := range []string{"a", "a={b=1"} {
		if got.UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

// No path in an OPTIONS file reaches the library: it is dropped or refused.
func FuzzOptionsFile(f *testing.F) {
	f.Add("[DBOptions]\n wal_dir=/prod # note\n env={id=x;dir=\\/prod}\n[CFOptions \"a\"]\nttl=1\n[TableOptions/BlockBasedTable \"a\"]\nblock_size=1")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parseFile("f", text)
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("an error with no line: %v", err)
		}
		all := file.db
		for _, list := range file.families {
			all = append(all, list...)
		}
		for _, o := range all {
			if o.Name == "wal_dir" || strings.Contains(o.String(), "/") && o.neverAllowed() == "" {
				t.Errorf("%s would reach the library", o)
			}
		}
		var set Set
		_ = set.UnmarshalText([]byte(text))
	})
}
