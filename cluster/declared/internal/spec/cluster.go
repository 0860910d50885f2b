package spec

import (
	"cmp"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// This file has the commands that change a running cluster. All but Join.Command run on the user's machine.

// Join says how a node with no data becomes a member of a cluster that is up.
type Join struct {
	At tree.Pos
	// Before runs before the node starts, and After once it is ready.
	Before Commands `yaml:"before"`
	After  Commands `yaml:"after"`
	// Command, if any, replaces the role's for that start.
	Command Command `yaml:"command"`
}

// Fault is one of the file's own. Prove exits with 0 while it is in force.
type Fault struct {
	Entry
	// Roles is nil for a fault that any node can suffer.
	Roles  []Name  `yaml:"roles"`
	Inject Command `yaml:"inject"`
	Prove  Command `yaml:"prove"`
	Undo   Command `yaml:"undo"`
}

// builtInSteps are those that the harness relies on, which a fault must not replace.
var builtInSteps = []string{
	"sleep", "start", "stop", "find-rate", "heal", "audit", "chaos", "await-failover", "kill", "shutdown", "restart", "pause", "resume",
	"remove", "hide", "truncate", "corrupt", "plant", "wipe", "stall", "delay", "cut", "partition", "rejoin", "fail", "hold", "release",
	"await-hold", "slow", "power-cut", "reinstall", "trace", "skew", "join", "joined", "leave", "left",
}

// UndoName is the step that ends the fault.
func (f *Fault) UndoName() string { return "un" + f.Name }

// Strikes reports whether the nodes of a role can suffer the fault.
func (f *Fault) Strikes(role string) bool {
	return f.Roles == nil || slices.Contains(f.Roles, Name(role))
}

// Commands lists the fault's three.
func (f *Fault) Commands() Commands { return Commands{f.Inject, f.Prove, f.Undo} }

func (f *Fault) check(file *File) error {
	for _, name := range []string{f.Name, f.UndoName()} {
		taken := slices.Contains(slices.Concat(builtInSteps, reserved, file.Client.Verbs.Names()), name) || name != f.Name && file.Faults.Find(name) != nil
		if taken || history.Kind(name).IsMark() || isJudged(name) {
			return f.At.Errorf("%s has another meaning in steps or histories; give the fault another name", name)
		}
	}
	if f.Inject == nil || f.Prove == nil || f.Undo == nil {
		return f.At.Errorf(`%s needs "inject:", "prove:" and "undo:", each a list of words`, f.Name)
	}
	err := among(f.At, "role", file.Roles.Names(), f.Roles...)
	for _, r := range file.Roles {
		if f.Strikes(r.Name) {
			err = cmp.Or(err, check(r.forChanges(file), slices.Concat(f.Commands()...)...))
		}
	}
	return err
}

// Changes lists the commands that form the cluster, and add and remove the role's nodes.
func (r *Role) Changes() Commands {
	join := cmp.Or(r.Join, new(Join))
	return slices.Concat(r.Bootstrap, join.Before, join.After, r.Leave)
}

// forProbes lists the placeholders of a probe.
func (r *Role) forProbes(f *File) []string {
	return append(r.outside(f), prefixed("peers.", r.Peers.Names())...)
}

// forChanges lists the placeholders of a command that changes a cluster which is up.
func (r *Role) forChanges(f *File) []string {
	if r.Leader == nil {
		return r.forProbes(f)
	}
	return slices.Concat(r.forProbes(f), prefixed("leader.", nodeNames), prefixed("leader.port.", r.Ports))
}

// Led returns the role whose followers refuse some verbs, or nil.
func (f *File) Led() *Role {
	if i := slices.IndexFunc(f.Roles, func(r *Role) bool { return len(r.LeaderOnly) > 0 }); i >= 0 {
		return f.Roles[i]
	}
	return nil
}

// OnlyLeaderTakes reports whether the role's followers refuse a verb.
func (r *Role) OnlyLeaderTakes(verb history.Kind) bool {
	return slices.Contains(r.LeaderOnly, Name(verb))
}

func (r *Role) checkCluster(f *File) error {
	switch {
	case len(r.LeaderOnly) == 0:
	case r.Leader == nil:
		return r.At.Errorf(`%s has "leader-only:", so it needs "leader:", a probe that finds the leader`, r.Name)
	case r != f.Led():
		return r.At.Errorf(`only one role may have "leader-only:", and %s has it`, f.Led().Name)
	}
	taken := slices.DeleteFunc(f.Client.Verbs.Names(), func(verb string) bool { return !r.Takes(verb) })
	return cmp.Or(
		among(r.At, "verb", taken, r.LeaderOnly...),
		check(r.forProbes(f), slices.Concat(r.Bootstrap...)...),
		check(r.forChanges(f), slices.Concat(r.Changes()...)...),
	)
}
