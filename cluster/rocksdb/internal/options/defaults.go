package options

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
)

// This file sets the user's options against a library's defaults.

// defaultsOf returns the values that a library has when it is given no option.
func (p *Plan) defaultsOf(ctx context.Context, l library.Library) (map[string]field, error) {
	bare := &Plan{Probes: p.Probes, Families: family.List{{Name: family.Default, Exists: true}}}
	n := bare.Add(role.Primary, role.Primary)
	n.Library = l
	file, err := n.Try(ctx)
	return fields(slices.Concat(file.db, file.families[family.Default])), err
}

// Defaults returns each option that a library lists, with the value that it has when it is given none.
func (p *Plan) Defaults(ctx context.Context, l library.Library) (map[string]string, error) {
	all, err := p.defaultsOf(ctx, l)
	values := map[string]string{}
	for name, f := range all {
		values[name] = f.value
	}
	return values, err
}

// Unpin takes from the file each value that is the older library's default and not the newer one's.
// RocksDB writes every option into that file, so it does not tell whether the application sets
// such a value, or will get the new default.
func (p *Plan) Unpin(ctx context.Context, older, newer library.Library) error {
	before, err := p.defaultsOf(ctx, older)
	if err != nil {
		return err
	}
	after, err := p.defaultsOf(ctx, newer)
	if err != nil {
		return err
	}
	pinsADefault := func(o Option) bool {
		var changed []string
		for name, f := range fields(List{o}) {
			if f.value != before[name].value {
				return false
			}
			if later, kept := after[name]; kept && later.value != f.value {
				changed = append(changed, strings.TrimPrefix(name, BlockTable+".")+"="+f.value)
			}
		}
		p.Unpinned = append(p.Unpinned, changed...)
		return changed != nil
	}
	p.File.db = slices.DeleteFunc(p.File.db, pinsADefault)
	for name, list := range p.File.families {
		p.File.families[name] = slices.DeleteFunc(list, pinsADefault)
	}
	p.Unpinned = unique(p.Unpinned)
	return nil
}

// TurnedOn lists the features that the scenario's options turn on, and that are off in every family of
// the file or else by default. A size that only makes a small database act like a large one is no feature.
func (p *Plan) TurnedOn(ctx context.Context) (features []string, err error) {
	own := p.Common.Options.list()
	for _, set := range p.Common.Families {
		own = append(own, set.list()...)
	}
	if own == nil {
		return nil, nil
	}
	defaults, err := p.defaultsOf(ctx, p.Primary().Library)
	if err != nil {
		return nil, err
	}
	lists := slices.Collect(maps.Values(p.File.families))
	if lists == nil {
		lists = []List{nil}
	}
	for name, f := range fields(own) {
		lacks := true
		for _, list := range lists {
			users, written := fields(slices.Concat(p.File.db, list))[name]
			if !written {
				users = defaults[name]
			}
			lacks = lacks && isFeature(name, f.value, users.value)
		}
		if lacks {
			features = append(features, strings.TrimPrefix(name, BlockTable+".")+"="+f.value)
		}
	}
	return unique(features), nil
}

// isFeature reports whether a value has the library do something that the user's value does not.
func isFeature(name, value, users string) bool {
	off := func(value string) bool {
		n, isNumber := Number(value)
		return isNumber && n <= 0 || slices.Contains([]string{"", "false", "nullptr", "kNoCompression"}, value)
	}
	switch {
	case name == "disable_auto_compactions", off(value): // these only fix the order of events, or take something away
		return false
	case enumForm.MatchString(value):
		return value != users
	}
	return off(users)
}
