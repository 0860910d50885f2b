package scenario

import (
	"reflect"
	"testing"
)

func FuzzAStepReadsBackAsItWasWritten(f *testing.F) {
	for _, seed := range []string{"hide primary *.sst family=b", `put primary 'a b{i}' ""`, `get n "it's" x='a\b'`, "batch n -k a:k"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := ParseStep(text)
		if err != nil || len(text) > maxLine/8 {
			return
		}
		if again, err := ParseStep(s.String()); err != nil || !reflect.DeepEqual(again, s) {
			t.Errorf("%q became %q: %+v, %v", text, s, again, err)
		}
	})
}
