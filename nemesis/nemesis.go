// Package nemesis injects faults, proves that they landed, and undoes them.
// Each fault and each undoing is a line of the history.
//
// Every sort of fault is a kind in the table in kind.go. An Order names one for a
// node, a Schedule draws orders at random, and a Nemesis carries them out and keeps
// the faults in force. Faults reach a node only through package cluster.
package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/tape"
)

// landingTimeout is how long a fault has to show that it landed.
const landingTimeout = 30 * time.Second

var errSlow = noProofWithin(landingTimeout)

func noProofWithin(limit time.Duration) error { return errors.New("no proof within " + limit.String()) }

// Nemesis holds the faults in force on one cluster. It is safe for concurrent use.
type Nemesis struct {
	// Seed, if set before the first order, decides what power cuts with keep=random keep.
	Seed uint64
	// KeepProcesses, if set then too, unloads the nodes of a cluster.Unloader where their processes would be ended.
	KeepProcesses bool
	// Tape, if set then too, gets the states of each traced disk. With a Playback, the first power cut leaves its image.
	Tape     *tape.Tape
	Playback *tape.Playback
	// Layout, if set then too, says which faults of its own the cluster has.
	Layout cluster.Layout

	cluster  cluster.Cluster
	recorder *history.Recorder
	// scheduled has the nodes that a Schedule is busy with.
	scheduled sync.Map
	listeners sync.Map
	// traces has each traced node's *runningTrace, and disks a lock for each disk that lost power.
	traces, disks sync.Map
	randomCuts    atomic.Uint64
	// unopened has the nodes whose last restart did not bring them back. restoring is true during Restore.
	unopened  sync.Map
	restoring atomic.Bool
	// unloaded has, by node, a process that was unloaded and has not opened since.
	unloaded sync.Map
	// struck has the nodes that a fault has named.
	struck sync.Map
	// ending is held while a fault that is spent ends by itself.
	ending sync.Mutex

	mu      sync.Mutex
	inForce []*fault
	// begun and ended count faults, from before they land until recovery.
	begun, ended int
	// lastEnded is when the latest fault ended.
	lastEnded int64
}

// fault is one fault in force.
type fault struct {
	kind  *kind
	order Order
	// line is the fault's line of the history. It is empty for a node that crashed by itself.
	line history.Op
	effect
	// over tells the cluster, and Watch, that the fault is no longer in force.
	over func()
}

// New returns a nemesis that has injected nothing.
func New(c cluster.Cluster, recorder *history.Recorder) *Nemesis {
	return &Nemesis{cluster: c, recorder: recorder}
}

// Watch returns a function that reports whether any fault has been in force
// since Watch was called.
func (n *Nemesis) Watch() (disturbed func() bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	ended := n.ended
	return func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return n.begun > ended
	}
}

// Apply carries out an order that Check accepted. An error means that the
// fault, or its undoing, did not land.
func (n *Nemesis) Apply(ctx context.Context, o Order) error {
	all := kindsOf(n.Layout)
	if k := find(all, func(k *kind) bool { return k.Name == o.Verb }); k != nil && k.observe != nil {
		return k.observe(n, ctx, o)
	} else if k != nil {
		f, err := n.inject(ctx, k, o)
		if err == nil && k.completedBy != "" {
			return n.end(ctx, f)
		}
		return err
	}
	if k := firstUndoneBy(all, o.Verb); k != nil {
		return n.undoStep(ctx, k, o)
	}
	return fmt.Errorf("unknown fault %q", o.Verb)
}

func (n *Nemesis) inject(ctx context.Context, k *kind, o Order) (*fault, error) {
	f := &fault{kind: k, order: o}
	n.struck.Store(o.Node, true)
	t := target{Order: o, nemesis: n, cluster: n.cluster, node: n.cluster.Node(o.Node)}
	t.damaging, f.over = n.disturb(k, o)
	op := o.op()
	op.Damages = k.damages || k.injectsErrors(o)
	ended := n.take(func(old *fault) bool { return slices.Contains(k.ends, old.kind) && old.order.Node == o.Node })
	if len(ended) > 0 {
		op.Undoes = ended[0].line.ID
	}
	err := n.attempt(ctx, &op, o.Params.Duration(timeoutParam.Name, landingTimeout), func(ctx context.Context) (string, error) {
		var err error
		f.effect, err = k.strike(ctx, t)
		return f.proof, err
	})
	if err != nil || f.prove == nil {
		n.recorder.Write(&op)
	}
	for _, old := range ended {
		old.over()
	}
	if err != nil {
		f.over()
		return nil, err
	}
	f.line = op
	n.mu.Lock()
	defer n.mu.Unlock()
	n.inForce = append(n.inForce, f)
	if f.spent != nil {
		go n.endWhenSpent(f)
	}
	return f, nil
}

// disturb counts a fault as in force until over is called. The cluster hears of
// it at once or, if it damages a file, when damaging is told which file.
func (n *Nemesis) disturb(k *kind, o Order) (damaging func(file string) (retract func()), over func()) {
	n.mu.Lock()
	n.begun++
	n.mu.Unlock()
	var told []func()
	tell := func(file string) func() {
		observer, ok := n.cluster.(cluster.Observer)
		if !ok {
			return func() {}
		}
		told = append(told, sync.OnceFunc(observer.Disturb(cluster.Disturbance{
			Node: o.Node, Damage: k.damages, File: file, InPlace: k.inPlace, FailsCalls: k.injectsErrors(o), FullDisk: fillsDisk(o),
		})))
		return told[len(told)-1]
	}
	if !k.picksFiles() {
		tell("")
	}
	return tell, func() {
		for _, end := range told {
			end()
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		n.ended, n.lastEnded = n.ended+1, n.recorder.Now()
	}
}

func (n *Nemesis) record(ctx context.Context, op *history.Op, do func(context.Context) (proof string, err error)) error {
	defer n.recorder.Write(op)
	return n.attempt(ctx, op, landingTimeout, do)
}

// attempt leaves the finished line for its caller to write.
func (n *Nemesis) attempt(ctx context.Context, op *history.Op, limit time.Duration, do func(context.Context) (proof string, err error)) (err error) {
	ctx, cancel := n.recorder.WithTimeout(ctx, limit, noProofWithin(limit))
	defer cancel()
	n.recorder.Begin(op)
	op.Proof, err = do(ctx)
	op.Return = new(n.recorder.Now())
	if err != nil {
		op.Outcome, op.Error, op.Proof = history.Fail, err.Error(), ""
		return fmt.Errorf("%s %s did not land: %w", op.Kind, op.Node, err)
	}
	op.Outcome = history.OK
	for tell := range n.listeners.Range {
		(*tell.(*func(history.Op)))(*op)
	}
	return nil
}

// OnFault has tell called with each fault that lands or is undone, until cancel is.
func (n *Nemesis) OnFault(tell func(history.Op)) (cancel func()) {
	n.listeners.Store(&tell, true)
	return func() { n.listeners.Delete(&tell) }
}

// take removes faults from those in force, and returns them newest first.
func (n *Nemesis) take(match func(*fault) bool) (taken []*fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.inForce = slices.DeleteFunc(n.inForce, func(f *fault) bool {
		if !match(f) {
			return false
		}
		taken = append(taken, f)
		return true
	})
	slices.Reverse(taken)
	return taken
}
