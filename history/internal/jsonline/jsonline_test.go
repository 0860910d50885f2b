package jsonline

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,null,true,"\u00e9\n"],"b":{}}`, `[01]`, `[1,]`, `["\x"]`, `[nul]`, "[\x00]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		line := []byte("[" + value + "]")
		var s Scanner
		s.Reset(line)
		s.Skip()
		s.End()
		if (s.Err == nil) != json.Valid(line) && !strings.Contains(s.Err.Error(), "nested") {
			t.Fatalf("%s: %v", line, s.Err)
		}
	})
}
