package hugegraph

import (
	"maps"
	"slices"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
)

func TestNodeSettingsAddToTheirRoles(t *testing.T) {
	value := func(text string) (t tree) { _ = t.UnmarshalText([]byte(text)); return t }
	s := settings{
		PDs: 2, Stores: 1, Servers: 1, JVM: "Stock",
		PD: nodeSettings{Flags: []string{"-Xmx1g"}, Config: tree{"raft.rpc-timeout": value("1"), "grpc": {"url": value("=a=b")}}},
		Nodes: map[string]nodeSettings{
			"PD-1": {Build: "/own", Flags: []string{"-Xmx2g"}, Config: tree{"raft": {"rpc-timeout": value("2")}}},
		},
	}
	if err := s.check(); err != nil || s.JVM != jvm.Stock {
		t.Fatal(err, s.JVM)
	}
	release := jvm.Source{Release: "1.5.0"}
	for i, want := range []jvm.Options{
		{Source: release, Flags: []string{"-Xmx1g"}, Config: map[string]string{"raft.rpc-timeout": "1", "grpc.url": "=a=b"}},
		{Source: jvm.Source{Build: "/own"}, Flags: []string{"-Xmx1g", "-Xmx2g"}, Config: map[string]string{"raft.rpc-timeout": "2", "grpc.url": "=a=b"}},
		{Source: release},
	} {
		got := s.options(s.nodes()[i], release)
		if got.Source != want.Source || !slices.Equal(got.Flags, want.Flags) || !maps.Equal(got.Config, want.Config) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
