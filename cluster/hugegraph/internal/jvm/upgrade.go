package jvm

import (
	"context"
	"errors"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
)

// PrepareUpgrade fetches and unpacks what nodes of a role may restart on. Call it before Needs.
func (l *Launcher) PrepareUpgrade(ctx context.Context, role string, source Source, progress cluster.Progress) error {
	root, err := source.folder(ctx, progress)
	if err != nil {
		return err
	}
	p, err := newProgram(ctx, root, role, progress)
	if err == nil {
		l.upgrades = append(l.upgrades, &node{Options: Options{Source: source}, program: p})
	}
	return err
}

// StartOn starts a node that has ended on a source that PrepareUpgrade was given. The
// node's files are written again, since releases differ in what they need. It shares no classes.
func (l *Launcher) StartOn(ctx context.Context, name string, source Source) error {
	n := *l.node(name)
	i := slices.IndexFunc(l.upgrades, func(u *node) bool { return u.Source == source && u.program.role == n.Role })
	if i < 0 {
		return errors.New("that software was not prepared when the cluster started; name it in a scenario's step")
	}
	n.program, n.archive = l.upgrades[i].program, nil
	return l.start(ctx, &n)
}
