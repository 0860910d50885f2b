package checker

import (
	"slices"
	"strings"
	"testing"
)

func TestFindingNamesItsStepsAndRole(t *testing.T) {
	head := `{"format":1,"nodes":[{"name":"s","role":"secondary"}]}` + "\n"
	steps := `p put k 1; s get k 1 expect:"ok"; p put k 2; s get k 1 client:1; s get k 1 expect:"any"; s get j - expect:"ok"; s scan k=1 prefix:"k" expect:"ok"`
	f := Check(t.Context(), mustRead(t, head+script(steps)), Options{Checks: mustParse(t, "staleness=0s")}).Findings[0]
	if want := []string{"get s k #2", "scan s k #1"}; !slices.Equal(f.Steps, want) || f.Role != "secondary" || f.Count != 3 {
		t.Errorf("steps %q, role %q, count %d", f.Steps, f.Role, f.Count)
	}
}

func TestInitialValue(t *testing.T) {
	for _, c := range []struct{ steps, without, with string }{
		{"p get k 0; p put k 1", "--initial 0", "held"},
		{"p get k 0; p put k 0", "--initial 0", "held"},
		{"p cas k 0 1; p get k 1", "--initial 0", "held"},
		{"p put k 1; p get k 0", "no write wrote that", "not-linearizable@p"},
		{"p get k -; p put k 1", "", "not-linearizable@p phantom-read@p"},
		{"p append k x; p members k x", "", "held"},
	} {
		if r := judge(t, c.steps, "linearizable"); c.without == "" && r.Verdict != Held ||
			c.without != "" && !strings.HasSuffix(r.Findings[0].Message, c.without) {
			t.Errorf("%s: %s, %+v", c.steps, r.Verdict, r.Findings)
		}
		for _, engine := range []Engine{Auto, Porcupine} {
			o := Options{Checks: mustParse(t, "linearizable"), Engine: engine, Initial: new("0")}
			if got := summary(Check(t.Context(), mustRead(t, script(c.steps)), o)); got != c.with {
				t.Errorf("%s, from 0: got %s, want %s", c.steps, got, c.with)
			}
		}
	}
}
