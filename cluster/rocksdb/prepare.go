package rocksdb

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
)

func (p *plan) Prepare(ctx context.Context, want cluster.Want) (cluster.Software, error) {
	if can := want.Abilities(); !can.SharedFiles && !can.CopiesFiles {
		return cluster.Software{}, cluster.Unsupported("RocksDB needs a runtime whose nodes share a folder")
	}
	shared, err := library.Find(ctx, want.Release, want.Build, want.Progress)
	if err != nil {
		return cluster.Software{}, err
	}
	p.shared = shared
	for _, m := range p.members {
		if err := p.findLibraries(ctx, m, want.Progress); err != nil {
			return cluster.Software{}, err
		}
	}
	if err := p.unpin(ctx); err != nil {
		return cluster.Software{}, err
	}
	if err := p.options.CheckBlobs(); err != nil {
		return cluster.Software{}, err
	}
	byLibrary := map[string][]*options.Node{}
	for _, n := range p.options.Lives() {
		byLibrary[n.Library.Path] = append(byLibrary[n.Library.Path], n)
	}
	for _, path := range slices.Sorted(maps.Keys(byLibrary)) {
		if err := p.inspect(ctx, byLibrary[path]); err != nil {
			return cluster.Software{}, err
		}
	}
	caveats, err := p.options.ReadBack(ctx)
	if err != nil {
		return cluster.Software{}, err
	}
	software := p.software()
	software.Caveat = strings.Join(caveats, "; ")
	return software, nil
}

// software describes what is under test, once the libraries have been found.
func (p *plan) software() cluster.Software {
	software := cluster.Software{Release: p.shared.Release, Library: p.shared.Path, Nodes: p.nodes()}
	if software.Release == "" {
		software.Build = p.shared.Path
	}
	return software
}

// inspect asks the library that some nodes share whether it can do what the
// scenario wants of them.
func (p *plan) inspect(ctx context.Context, nodes []*options.Node) error {
	l := nodes[0].Library
	var needs []capi.Feature
	var asked options.List
	for _, n := range nodes {
		if n.Role == role.Follower {
			needs = append(needs, capi.Follower)
		}
		needs = append(needs, p.steps.Needs[n.Name]...)
		asked = append(asked, n.All()...)
	}
	if len(needs)+len(asked) == 0 && l.Release != "" {
		return nil
	}
	// The options are asked about here too, so that one process answers for CheckKnown as well.
	found, err := p.options.Probes.Ask(ctx, l, asked.Strings())
	if err != nil {
		return errors.Join(ctx.Err(), mistake(err))
	}
	for _, feature := range needs {
		if call := found.Missing[feature]; call != "" {
			return cluster.Unsupported("%s lacks %s (it does not export %s)", l, feature, call)
		}
	}
	return p.options.CheckKnown(ctx, nodes)
}

// RequiredFiles implements cluster.Portable.
func (p *plan) RequiredFiles() (l cluster.RequiredFiles) {
	all := []library.Library{p.shared}
	for _, n := range p.options.Lives() {
		all = append(all, n.Library)
	}
	for _, each := range all {
		l = l.With(cluster.RequiredFiles{Files: []string{each.Source}, Binaries: []string{each.Path}})
	}
	if p.Data != "" {
		l.Files = append(l.Files, string(p.Data))
	}
	return l
}
