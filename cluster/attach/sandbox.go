package attach

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/fault"
)

const (
	undoTimeout = 2 * time.Minute
	// maxShown is how much of a command's output an error keeps.
	maxShown = 600
)

var errNotOurs = errors.New("this node was started by somebody else")

// sandbox holds the changes of one run.
type sandbox struct {
	*runtime
	changes *changes
	// abandoned is why nothing that the run records is evidence, if so.
	abandoned atomic.Pointer[error]
}

var _ cluster.Fallible = (*sandbox)(nil)

func (*sandbox) Gateway() netip.Addr { return netip.Addr{} }

func (s *sandbox) Add(_ context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	return &node{sandbox: s, name: spec.Name, process: &cluster.Process{Done: make(chan struct{})}}, nil
}

// Abandon is cluster.Visit's. Only the first reason is kept.
func (s *sandbox) Abandon(why error) {
	s.abandoned.CompareAndSwap(nil, new(errors.New(s.secrets.Hide(why.Error()))))
}

// Failure implements cluster.Fallible.
func (s *sandbox) Failure(context.Context) error {
	if why := s.abandoned.Load(); why != nil {
		return *why
	}
	return nil
}

// show readies what came of a fault for the history.
func (s *sandbox) show(proof string, err error) (string, error) {
	if err != nil {
		return "", fmt.Errorf("%.*s", maxShown, strings.Join(strings.Fields(s.secrets.Hide(err.Error())), " "))
	}
	return s.secrets.Hide(proof), nil
}

func (s *sandbox) undo(ctx context.Context, which strike) (proof string, err error) {
	if proof, err = s.faultOn(which).Undo(ctx); err == nil {
		err = s.changes.note(entry{Undone: &which})
	}
	return s.show(proof, err)
}

// restore undoes every fault, those that did not land included, since they may have in part.
func (s *sandbox) restore(ctx context.Context) (err error) {
	for _, which := range slices.Backward(s.changes.faults()) {
		if _, failed := s.undo(ctx, which); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s on %s is still in force: %w", which.Fault, which.Node, failed))
		}
	}
	return err
}

func (s *sandbox) Close(ctx context.Context) error {
	return errors.Join(s.restore(ctx), s.changes.close())
}

// node is a cluster.FaultTaker, and can do nothing else.
type node struct {
	sandbox *sandbox
	name    string

	mu sync.Mutex
	// process has no id. It stands for the node's life between two kills.
	process *cluster.Process
}

var _ cluster.FaultTaker = (*node)(nil)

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

func (n *node) Inject(ctx context.Context, verb string) (proof string, err error) {
	which := strike{verb, n.name}
	how := n.sandbox.faultOn(which)
	if how == nil {
		return "", n.sandbox.notListed(which)
	} else if err := n.sandbox.changes.note(entry{Struck: &which, Pod: n.sandbox.podOf(n.name)}); err != nil {
		return "", err
	}
	proof, err = how.Inject(ctx)
	if _, untouched := errors.AsType[fault.UntouchedError](err); untouched { // whatever state the node is in is not ours to undo
		err = errors.Join(err, n.sandbox.changes.note(entry{Undone: &which}))
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if err == nil && verb == kill && n.process.Running() {
		n.process.Status = "killed"
		close(n.process.Done)
	}
	return n.sandbox.show(proof, err)
}

func (n *node) Undo(ctx context.Context, verb string) (proof string, err error) {
	proof, err = n.sandbox.undo(ctx, strike{verb, n.name})
	n.mu.Lock()
	defer n.mu.Unlock()
	if err == nil && verb == kill {
		n.process = &cluster.Process{Done: make(chan struct{})}
	}
	return proof, err
}
