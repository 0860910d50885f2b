package script

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"batch p k\tj":                   `["p" "k" "j"] []`,
		`put p "a=b" 'c d=e' f\=g`:       `["p" "a=b" "c d=e" "f=g"] []`,
		`reopen p options="a=1; b=2" x=`: `["p"] [["options" "a=1; b=2"] ["x" ""]]`,
		"get p k timeout=10 s":           `["p" "k"] [["timeout" "10 s"]]`,
		"get p timeout=10s s":            `["p" "s"] [["timeout" "10s"]]`,
		"sleep 1 min 30 s":               `["1m30s"] []`,
		"sleep 90s":                      `["90s"] []`,
	} {
		s, err := ParseStep(text)
		if got := fmt.Sprintf("%q %q", s.Args, s.Params); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestAStepSurvivesBeingWritten(t *testing.T) {
	word := rapid.StringOfN(rapid.RuneFrom([]rune("as1=\u00a0 \t'\"\\*{}")), 0, 6, -1)
	for seed := range 2000 {
		s := Step{Verb: "batch", Args: rapid.SliceOfN(word, 0, 3).Example(seed)}
		for _, value := range rapid.SliceOfN(word, 0, 2).Example(-seed) {
			s.Params = append(s.Params, [2]string{"name", value})
		}
		again, err := ParseStep(s.String())
		if err != nil || fmt.Sprintf("%q %q", again.Args, again.Params) != fmt.Sprintf("%q %q", s.Args, s.Params) {
			t.Fatalf("%q %q was written as %s, and read as %q %q, %v", s.Args, s.Params, s, again.Args, again.Params, err)
		}
	}
}
