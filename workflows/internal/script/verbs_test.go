package script

import (
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
)

func TestASystemsVerbOutranksABuiltInOne(t *testing.T) {
	verbs := NewVerbs([]cluster.Verb{{Name: "get", Operands: cluster.Key}, {Name: "sleep"}, {Name: "pause"}}, cluster.Layout{})
	for name, want := range map[string]Sort{"sleep": Operation, "pause": Operation, "await": Operation, "kill": Fault, "restart": Undo, "heal": Control} {
		if v, _ := verbs.Find(name); v.Sort != want {
			t.Errorf("%s is %q; want %q", name, v.Sort, want)
		}
	}
}
