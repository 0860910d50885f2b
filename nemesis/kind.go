package nemesis

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// kinds is every fault. A new one is a new file and a name here.
var kinds = []*kind{
	kill, shutdown, pause, remove, hide, truncate, corrupt, plant, wipe, stall, delay, cut, partition,
	fail, hold, awaitHold, slow, powerCut, reinstall, trace, join, leave, skew,
}

// kind is one sort of fault. Its Verb gives the step's name, arguments and one line of help.
type kind struct {
	cluster.Verb
	// undoneBy is the verb that ends the fault, if one can. Several faults may share
	// one. If that verb Opens the node, the fault is undone last, and the node must recover.
	undoneBy cluster.Verb
	// completedBy, if set, names the line that ends the fault as soon as it has landed.
	completedBy string
	// roles, if not nil, lists the only roles that can suffer it.
	roles func(cluster.Layout) []string
	// ends lists the faults on the same node that are over once this one lands.
	ends []*kind
	// usual says that a chaos step which names no faults injects it.
	usual bool
	// passes says that it only holds things up: it ends no process, breaks no connection and loses no byte.
	passes bool
	// damages says that stored data goes missing or changes. The system is told, so that it can excuse reads.
	damages bool
	// inPlace says that it does so by changing a file's bytes.
	inPlace bool
	// networked says that only a system with links can suffer it.
	networked bool
	// proxied says that it acts on the proxy, so a link must join the two roles.
	proxied bool
	// reinstalls says that only a system whose nodes can be reinstalled can suffer it.
	reinstalls bool
	// failsCalls says that it makes file calls return errors.
	failsCalls bool
	// intercepts, if not nil, says which calls an order needs to see.
	intercepts func(Order) cluster.Interception
	// scheduled, if not nil, gives the arguments and parameters that a chaos step injects it with.
	scheduled func(*Schedule) ([]string, cluster.Params)
	// choices, if not nil, are the arguments of which a chaos step draws one.
	choices []string
	// observe replaces inject for a step that goes with faults but disturbs nothing.
	observe func(*Nemesis, context.Context, Order) error
	// check, if not nil, rejects an order before anything starts.
	check  func(Order) error
	inject func(context.Context, target) (effect, error)
}

// injectsErrors reports whether an order makes file calls return errors.
func (k *kind) injectsErrors(o Order) bool { return k.failsCalls || o.Params.Has(errorParam.Name) }

// picksFiles reports whether the fault damages files that match a pattern.
func (k *kind) picksFiles() bool { return k.damages && slices.Equal(k.Args, patternArg) }

// effect says how a fault was proven, and how it is undone.
type effect struct {
	proof string
	undo  func(context.Context) (proof string, err error)
	// prove, if not nil, replaces proof. It is called after undo, since what a
	// link fault held is known only then.
	prove func() (proof string, err error)
	// met, if not nil, is set once the fault has met traffic, so that prove would succeed.
	met *atomic.Bool
	// rule is the rule of a fault inside a call.
	rule *armedRule
	// disarm, if not nil, comes before undo. It fails if the fault never fired, and nothing is undone then.
	disarm func(context.Context) error
	// spent, if not nil, waits until the fault ends, and reports whether it did so by itself.
	spent func() bool
	// recover replaces undo for a fault that ends processes, and writes the restarts' lines
	// itself. cause is the id of the fault's line, and how has the restart step's parameters.
	recover func(ctx context.Context, cause int64, how cluster.Params) error
}

func (e effect) undoable() bool { return e.undo != nil || e.recover != nil }

// target is an order with what it acts on.
type target struct {
	Order
	nemesis *Nemesis
	cluster cluster.Cluster
	node    cluster.Node
	// damaging is called with a file's name just before the file is damaged. Its
	// result takes that back, if the file turns out to have gone.
	damaging func(file string) (retract func())
}

// Order is one fault, or one undoing, for one node.
type Order struct {
	Verb, Node string
	// Peer is the node or the role that an argument named PEER picked, or the nodes
	// that PEERS did, with commas between them. It is not in Args.
	Peer   string
	Args   []string
	Params cluster.Params
	// mayHaveEnded is for the kill with which a restart begins. The node may end by itself first.
	mayHaveEnded bool
}

func (o Order) op() history.Op {
	op := history.Op{Node: o.Node, Kind: history.Kind(o.Verb), Fault: true, Peer: o.Peer, Args: slices.Clip(o.Args)}
	for _, p := range o.Params {
		op.Args = append(op.Args, p.Name+"="+p.Text)
	}
	return op
}

// Request is the order as a plan admits it.
func (o Order) Request() cluster.Request { return cluster.Request{Op: o.op(), Params: o.Params} }

// suits reports whether a cluster has what the fault needs, such as links or a network.
func (k *kind) suits(layout cluster.Layout) bool {
	if k.roles != nil {
		return k.roles(layout) != nil
	}
	if k.reinstalls {
		return layout.Reinstalls
	}
	return !k.networked || layout.Links != nil || layout.Networked && !k.proxied
}

// Verbs lists the faults, and the verbs that undo them.
func Verbs(layout cluster.Layout) (verbs []cluster.Verb) {
	all := kindsOf(layout)
	for _, k := range all {
		if !k.suits(layout) {
			continue
		}
		v := k.Verb
		if k.roles != nil {
			v.Roles = k.roles(layout)
		}
		if k.picksFiles() {
			v.Params = slices.Concat(v.Params, pickParams, layout.FileParams)
		}
		verbs = append(verbs, v)
		if firstUndoneBy(all, k.undoneBy.Name) == k {
			undo := cluster.Verb{Name: k.undoneBy.Name, Help: k.undoneBy.Help, Params: k.undoneBy.Params}
			if k.undoneBy.Opens && layout.Upgrades {
				undo.Params = slices.Concat(undo.Params, softwareParams)
			}
			verbs = append(verbs, undo)
		}
	}
	return verbs
}

// find returns the first of some faults that matches, or nil.
func find(among []*kind, match func(*kind) bool) *kind {
	if i := slices.IndexFunc(among, match); i >= 0 {
		return among[i]
	}
	return nil
}

func named(verb string) *kind { return find(kinds, func(k *kind) bool { return k.Name == verb }) }

func firstUndoneBy(among []*kind, verb string) *kind {
	return find(among, func(k *kind) bool { return k.undoneBy.Name == verb && verb != "" })
}

// Undoes returns the built-in fault that a verb ends, or "" if it ends none. If the verb
// ends several, it returns the first in the order of Verbs.
func Undoes(verb string) string {
	if k := firstUndoneBy(kinds, verb); k != nil {
		return k.Name
	}
	return ""
}

// LeavesTraces reports whether a step may leave its node changed even once every fault is undone. No later scenario should then have that node.
func LeavesTraces(verb string) bool {
	k := cmp.Or(named(verb), firstUndoneBy(kinds, verb))
	return k == nil || !k.passes
}

// Check rejects an order that could never land, or that reaches too far.
func Check(o Order) error {
	if k := named(o.Verb); k != nil && k.check != nil {
		return k.check(o)
	}
	if o.Params.Has("release") && o.Params.Has("build") {
		return errors.New("give release= or build=, not both")
	}
	return nil
}
