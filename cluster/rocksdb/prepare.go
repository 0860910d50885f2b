package rocksdb

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

func (p *plan) Prepare(ctx context.Context, want cluster.Want) (cluster.Software, error) {
	if can := want.Abilities(); !can.SharedFiles && !can.CopiesFiles {
		return cluster.Software{}, cluster.Unsupported("RocksDB needs a runtime whose nodes share a folder")
	}
	shared, err := findLibrary(ctx, want.Release, want.Build, want.Progress)
	if err != nil {
		return cluster.Software{}, err
	}
	p.shared = shared
	byLibrary := map[string][]*member{}
	for _, m := range p.members {
		if err := p.findLibraries(ctx, m, want.Progress); err != nil {
			return cluster.Software{}, err
		}
		for _, life := range m.lives() {
			byLibrary[life.library.path] = append(byLibrary[life.library.path], life)
		}
	}
	if err := p.checkBlobs(); err != nil {
		return cluster.Software{}, err
	}
	for _, path := range slices.Sorted(maps.Keys(byLibrary)) {
		if err := p.inspect(ctx, byLibrary[path]); err != nil {
			return cluster.Software{}, err
		}
	}
	caveats, err := p.readBack(ctx)
	if err != nil {
		return cluster.Software{}, err
	}
	software := cluster.Software{Release: shared.release, Nodes: p.nodes(), Caveat: strings.Join(append(unique(p.caveats), caveats...), "; ")}
	if shared.release == "" {
		software.Build = shared.path
	}
	return software, nil
}

// inspect asks the library that some nodes share whether it can do what the
// scenario wants of them.
func (p *plan) inspect(ctx context.Context, members []*member) error {
	l := members[0].library
	var needs []capi.Feature
	var asked options
	for _, m := range members {
		switch m.Role {
		case primary:
			needs = append(needs, slices.Sorted(maps.Keys(p.needs))...)
		case follower:
			needs = append(needs, capi.Follower)
		}
		needs = append(needs, p.nodeNeeds[m.Name]...)
		asked = append(asked, m.allOptions(p)...)
	}
	if len(needs)+len(asked) == 0 && l.release != "" {
		return nil
	}
	found, err := p.probes.ask(ctx, l, asked)
	if err != nil {
		return errors.Join(ctx.Err(), mistake(err))
	}
	for _, feature := range needs {
		if call := found.Missing[feature]; call != "" {
			return cluster.Unsupported("%s lacks %s (it does not export %s)", l, feature, call)
		}
	}
	var rejected rejections
	var unknown options
	for i, objection := range found.Objections {
		if objection != "" {
			unknown = append(unknown, asked[i])
			rejected.add(p, asked[i], l.String()+" says: "+objection)
		}
	}
	if p.OmitUnsupported && unknown != nil {
		return p.omitUnknown(ctx, members, unknown)
	}
	// Another release may take the option, so in a suite this is a skip.
	return rejected.skip(omitAdvice)
}

// Luggage implements cluster.Portable.
func (p *plan) Luggage() (l cluster.Luggage) {
	all := []library{p.shared}
	for _, m := range p.members {
		for _, life := range m.lives() {
			all = append(all, life.library)
		}
	}
	for _, each := range all {
		l = l.With(cluster.Luggage{Files: []string{each.source}, Binaries: []string{each.path}})
	}
	if p.Data != "" {
		l.Files = append(l.Files, string(p.Data))
	}
	return l
}
