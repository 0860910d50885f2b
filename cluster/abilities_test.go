package cluster

import "testing"

type namedRuntime struct {
	Runtime
	name string
}

func (r namedRuntime) Name() string { return r.name }

type declaringRuntime struct{ namedRuntime }

func (declaringRuntime) Abilities() Abilities { return Abilities{} }

func TestADeclarationOutranksARuntimesName(t *testing.T) {
	containers, processes := Abilities{Partitions: true, Images: true, SharedFiles: true}, Abilities{SharedFiles: true}
	for want, abilities := range map[Want]Abilities{
		{Runtime: "docker"}:                                     containers,
		{Runtime: "process"}:                                    processes,
		Want{}.On(namedRuntime{name: "mine"}):                   containers,
		Want{}.On(declaringRuntime{namedRuntime{name: "mine"}}): {},
	} {
		if got := want.Abilities(); got != abilities {
			t.Errorf("%+v can do %+v; want %+v", want, got, abilities)
		}
	}
}
