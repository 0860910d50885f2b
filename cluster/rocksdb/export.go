package rocksdb

import (
	"errors"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/history"
)

// Export writes a C++ program.
func (p *plan) Export(t cluster.Transcript) (cluster.Program, error) {
	if p.Data != "" {
		return cluster.Program{}, errors.New("it starts from cluster.data, and a program starts from an empty folder")
	}
	configs := map[string]node.Config{}
	for _, m := range p.members {
		if m.options.Library.Path != p.options.Primary().Library.Path || len(m.upgrades) > 0 {
			return cluster.Program{}, errors.New("it needs two releases, and a program links to one")
		}
		config := p.nodeConfig(m.options, "")
		config.Options = slices.DeleteFunc(config.Options, func(text string) bool { return text == options.Harness })
		configs[m.Name] = config
	}
	var steps []cpp.Step
	for _, taken := range t.Steps {
		m := p.members[slices.IndexFunc(p.members, func(m *member) bool { return m.Name == taken.Node })]
		if m != p.members[0] && !slices.ContainsFunc(t.Steps, func(s cluster.TakenStep) bool { return s.Node == m.Name && s.Kind != "open" }) &&
			taken.Must == "" && taken.Within == 0 {
			continue // no step uses the node
		}
		s := cpp.Step{TakenStep: taken}
		if !taken.Fault {
			s.Order = order(taken.Request)
		}
		if o := &s.Order; !taken.Fault && (o.Action == node.Open || o.Action == node.SetOptions) {
			list, _ := options.Parse(taken.Params.Text("options", "")) // Admit has accepted them
			o.Options = m.options.Kept(list).Texts()
			if o.Config = new(configs[m.Name].With(o.Options, o.Families)); taken.Line.Outcome == history.OK {
				configs[m.Name] = *o.Config
			}
		}
		steps = append(steps, s)
	}
	text, err := cpp.Write(t.Heading, steps, t.Fails)
	return cluster.Program{Extension: ".cc", Language: "cpp", Text: text}, err
}
