package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/history"
)

// This file has the options that steps change.

// fixedOptions decide what is promised, or how a value is read, for the whole run.
var fixedOptions = []string{"manual_wal_flush", "wal_recovery_mode", "avoid_flush_during_recovery", "merge_operator", "allow_2pc", options.RefreshPeriod}

// optionChange is one step's options, for some families or with none for all.
type optionChange struct {
	options  options.List
	families []string
}

func (p *plan) admitOptions(req cluster.Request, o node.Request) error {
	list, err := options.Parse(req.Params.Text("options", ""))
	switch {
	case err != nil:
		return err
	case list == nil && (o.Action == node.SetOptions || o.Families != nil):
		return errors.New(`say what to change, as in options="a=1;b=2"`)
	case o.WholeDB && o.Families != nil:
		return errors.New("db=true is for the whole database; drop it or family=")
	}
	for _, changed := range list {
		if slices.Contains(fixedOptions, changed.Name) {
			return fmt.Errorf("%s cannot change during a run, since the checks depend on it; set it under cluster.options", changed.Name)
		}
	}
	for _, m := range p.targets(req) {
		m.options.Change(list)
	}
	if list == nil {
		return nil
	}
	return p.options.Check()
}

// configOf returns how a node opens now, with further changes if any.
func (r *running) configOf(in *instance, further ...optionChange) *node.Config {
	changes, _ := r.changes.load(in.Name)
	config := in.config
	for _, c := range slices.Concat(changes, further) {
		config = config.With(in.options.Kept(c.options).Texts(), c.families)
	}
	if len(changes)+len(further) > 0 {
		config.Options = append(slices.Clip(config.Options), options.Harness)
	}
	return &config
}

// changeOptions takes a set-options or a reopen step. Its options stay unless it fails.
func (r *running) changeOptions(ctx context.Context, in *instance, o node.Request, req cluster.Request) (reply cluster.Reply) {
	list, _ := options.Parse(req.Params.Text("options", "")) // Admit has accepted them
	change := optionChange{list, o.Families}
	switch {
	case o.Action == node.SetOptions:
		o.Options = in.options.Kept(list).Texts()
		if o.Options == nil {
			return cluster.Reply{Outcome: history.OK}
		}
		_, reply = r.send(ctx, in, o, nil)
	case req.Params.Has("from"):
		o.Config = r.configOf(in, change)
		reply = r.openCopy(ctx, in, o, req)
	default:
		o.Config = r.configOf(in, change)
		reply = r.open(ctx, in, o)
	}
	if list != nil && (reply.Outcome == history.OK || reply.Outcome == history.Unknown) {
		earlier, _ := r.changes.load(in.Name)
		r.changes.store(in.Name, append(slices.Clip(earlier), change))
	}
	return reply
}
