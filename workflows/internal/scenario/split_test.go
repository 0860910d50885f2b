package scenario

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func words(s Step) string {
	var params [][2]string
	for _, p := range s.Params {
		params = append(params, [2]string{p.Name, p.Value})
	}
	return fmt.Sprintf("%q %q", s.Args, params)
}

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
		if s.Verb == "sleep" {
			s = s.Resolve([]string{"DURATION"}, nil)
		}
		if got := words(s); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestAStepSurvivesBeingWritten(t *testing.T) {
	word := rapid.StringOfN(rapid.RuneFrom([]rune("as1=\u00a0 \t'\"\\*{}")), 0, 6, -1)
	random := testenv.Random(t)
	for range 2000 {
		seed := random.Int()
		s := Step{Verb: "batch", Args: rapid.SliceOfN(word, 0, 3).Example(seed)}
		for _, value := range rapid.SliceOfN(word, 0, 2).Example(-seed) {
			s.Params = append(s.Params, Param{Name: "name", Value: value})
		}
		again, err := ParseStep(s.String())
		if err != nil || words(again) != words(s) {
			t.Fatalf("%s was written as %s, and read as %s, %v", words(s), s, words(again), err)
		}
	}
}
