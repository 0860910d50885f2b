package rocksdb

import (
	"errors"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/verbs"
)

// Export writes a C++ program.
func (p *plan) Export(t cluster.Transcript) (cluster.Program, error) {
	if p.Data != "" {
		return cluster.Program{}, errors.New("it starts from cluster.data, and a program starts from an empty folder")
	}
	if p.options.Timestamps() {
		return cluster.Program{}, errors.New("its keys have user timestamps, for which there is no C++")
	}
	var nodes []cpp.Node
	for _, m := range p.members {
		if m.options.Library.Path != p.options.Primary().Library.Path || len(m.upgrades) > 0 {
			return cluster.Program{}, errors.New("it needs two releases, and a program links to one")
		}
		config := p.nodeConfig(m.options, cluster.Env{})
		config.Options = slices.DeleteFunc(config.Options, func(text string) bool { return text == options.Harness })
		nodes = append(nodes, cpp.Node{Options: m.options, Config: config})
	}
	used := map[string]bool{role.Primary: true}
	for _, s := range t.Steps {
		used[s.Node] = used[s.Node] || s.Kind != "open"
	}
	t.Steps = slices.DeleteFunc(slices.Clone(t.Steps), func(s cluster.TakenStep) bool { return !used[s.Node] && s.Must == "" && s.Within == 0 })
	if t.Crashes {
		t.Heading = append(slices.Clip(t.Heading),
			"A use of freed memory may not crash, and this then exits 0. To be sure, build RocksDB with",
			"COMPILE_WITH_ASAN=1 make shared_lib, and add -fsanitize=address to the command below.")
	}
	text, err := cpp.Write(t, nodes, verbs.Export)
	return cluster.Program{Extension: ".cc", Language: "cpp", Text: text}, err
}
