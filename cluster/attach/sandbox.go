package attach

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
)

const (
	undoTimeout = 2 * time.Minute
	// maxShown is how much of a command's output an error keeps.
	maxShown = 600
)

var errNotOurs = errors.New("this node was started by somebody else")

// untouchedError is the failure of a fault that has changed nothing.
type untouchedError struct{ error }

// sandbox holds the faults in force.
type sandbox struct {
	*runtime
	guard guard

	mu      sync.Mutex
	inForce []strike
}

func (*sandbox) Gateway() netip.Addr { return netip.Addr{} }

func (s *sandbox) Add(_ context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	return &node{sandbox: s, name: spec.Name, process: &cluster.Process{Done: make(chan struct{})}}, nil
}

// note tells the guard of a fault that may now be in force, or no longer is.
func (s *sandbox) note(which strike, inForce bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inForce = slices.DeleteFunc(s.inForce, func(old strike) bool { return old == which }); inForce {
		s.inForce = append(s.inForce, which)
	}
	return s.guard.tell(s.source, s.inForce)
}

func (s *sandbox) redact(proof string, err error) (string, error) {
	if err != nil {
		return "", fmt.Errorf("%.*s", maxShown, s.site.Redact(err.Error()))
	}
	return s.site.Redact(proof), nil
}

func (s *sandbox) undo(ctx context.Context, which strike) (proof string, err error) {
	if proof, err = s.faultOn(which).undo(ctx); err == nil {
		err = s.note(which, false)
	}
	return s.redact(proof, err)
}

// restore undoes every fault, those that did not land included, since they may have in part.
func (s *sandbox) restore(ctx context.Context) (err error) {
	s.mu.Lock()
	all := slices.Clone(s.inForce)
	s.mu.Unlock()
	for _, which := range slices.Backward(all) {
		if _, failed := s.undo(ctx, which); failed != nil {
			err = errors.Join(err, fmt.Errorf("undoing %s on %s: %w", which.Fault, which.Node, failed))
		}
	}
	return err
}

func (s *sandbox) Close(ctx context.Context) error {
	return errors.Join(s.restore(ctx), s.guard.close())
}

// node is a cluster.FaultTaker, and can do nothing else.
type node struct {
	sandbox *sandbox
	name    string

	mu sync.Mutex
	// process has no id. It stands for the node's life between two kills.
	process *cluster.Process
}

func (n *node) Name() string { return n.name }

func (*node) Addr() netip.Addr { return netip.Addr{} }

func (*node) Data() string { return "" }

func (*node) Start(context.Context, cluster.Command) error { return errNotOurs }

func (*node) Restart(context.Context) error { return errNotOurs }

func (*node) Signal(context.Context, syscall.Signal) error { return errNotOurs }

func (n *node) Process() *cluster.Process {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.process
}

func (n *node) Inject(ctx context.Context, fault string) (proof string, err error) {
	which := strike{fault, n.name}
	how := n.sandbox.faultOn(which)
	if how == nil {
		return "", n.sandbox.notListed(which)
	} else if err := n.sandbox.note(which, true); err != nil {
		return "", fmt.Errorf("nothing would undo it: %w", err)
	}
	proof, err = how.inject(ctx)
	if _, untouched := errors.AsType[untouchedError](err); untouched { // whatever state the node is in is not ours to undo
		err = errors.Join(err, n.sandbox.note(which, false))
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if err == nil && fault == kill && n.process.Running() {
		n.process.Status = "killed"
		close(n.process.Done)
	}
	return n.sandbox.redact(proof, err)
}

func (n *node) Undo(ctx context.Context, fault string) (proof string, err error) {
	proof, err = n.sandbox.undo(ctx, strike{fault, n.name})
	n.mu.Lock()
	defer n.mu.Unlock()
	if err == nil && fault == kill {
		n.process = &cluster.Process{Done: make(chan struct{})}
	}
	return proof, err
}
