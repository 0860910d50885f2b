package tree

import (
	"errors"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"
)

const benchmarkCase = `system: rocksdb
cluster:
  secondaries: 2
  options: {atomic_flush: true, max_manifest_file_size: 1}
checks: {staleness: catch-up, lost-reads: true, monotonic: true, views-agree: true, atomic: true}
`

type benchmarkFields struct {
	System  string `yaml:"system"`
	Cluster struct {
		Secondaries int               `yaml:"secondaries"`
		Options     map[string]string `yaml:"options"`
	} `yaml:"cluster"`
	Checks map[string]string `yaml:"checks"`
}

// BenchmarkEditACase does what explore and shrink do for each case: it copies the
// settings, changes one, and decodes them. The library's nodes cannot be copied,
// so there the text is parsed again.
func BenchmarkEditACase(b *testing.B) {
	check := func(b *testing.B, got benchmarkFields, err error) {
		if err != nil || got.Cluster.Secondaries != 1 || len(got.Checks) != 5 {
			b.Fatal(got, err)
		}
	}
	b.Run("tree", func(b *testing.B) {
		root, _ := Parse("case", benchmarkCase)
		for b.Loop() {
			var got benchmarkFields
			edited := root.Clone()
			edited.Get("cluster").Put("secondaries", Text("1"))
			err := Decoder{}.Decode(edited, &got)
			check(b, got, err)
		}
	})
	b.Run("library", func(b *testing.B) {
		path, _ := yaml.PathString("$.cluster.secondaries")
		one, _ := yaml.ValueToNode(1)
		for b.Loop() {
			var got benchmarkFields
			edited, _ := parser.ParseBytes([]byte(benchmarkCase), 0)
			err := errors.Join(path.ReplaceWithNode(edited, one), yaml.NodeToValue(edited.Docs[0].Body, &got))
			check(b, got, err)
		}
	})
}
