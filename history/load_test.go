package history

import (
	"strings"
	"testing"
)

func TestMalformedLoadIsRefused(t *testing.T) {
	for _, args := range []string{`[]`, `["5","1"]`, `["-5","1","k"]`, `["5","x","k"]`, `["5","1","k1"]`, `["99999999999","1","k"]`} {
		text := `{"format":2}` + "\n" + `{"op":"load-keys","args":` + args + `,"call":1,"return":2,"outcome":"ok"}`
		if _, err := Read(strings.NewReader(text), "h"); err == nil || !strings.HasPrefix(err.Error(), "h:2: load-keys needs") {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestLoadCostsOnlyTheKeysThatMatter(t *testing.T) {
	h, err := ReadFile("testdata/load.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var puts []string
	for i := range h.Len() {
		if op := h.Op(i); op.Kind == Put && op.PartOf == 1 {
			puts = append(puts, op.Key+"="+*op.Value)
		}
	}
	if got := strings.Join(puts, " "); got != "k9999999=10000009 k5=15 k50=60" {
		t.Errorf("the load became %s", got)
	}
}
