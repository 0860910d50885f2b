// Package proctree finds, signals and measures all the processes of one node.
//
// A Tree is a first process that leads a process group, and all that descends
// from it. The tree remembers each group in which it has seen a member, so a
// worker stays in it after the worker's parent has ended.
package proctree

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/internal/child"
)

// Tree is the processes of one life of a node. It is safe for concurrent use.
type Tree struct {
	// Held, if set before the tree is used, reports whether a thread waits at an intercepted call.
	Held func(thread int) bool

	first  int
	adopts bool

	mu sync.Mutex
	// groups has a tether for each known process group.
	groups map[int]*child.Tether
	// seen has each process that has been a member since began.
	seen  map[int]bool
	began time.Time
}

// New follows a child that leads a process group. With adopts, this process is
// a subreaper that runs nothing but the node, so every orphan it has is a member.
func New(first int, adopts bool) (*Tree, error) {
	t := &Tree{first: first, adopts: adopts, groups: map[int]*child.Tether{}, seen: map[int]bool{first: true}, began: time.Now()}
	if tether, err := child.Tie(first); err == nil {
		t.groups[first] = tether
	} else if !errors.Is(err, unix.ESRCH) { // ESRCH: the child has already ended
		return nil, err
	}
	return t, nil
}

// Members looks at the tree anew, and returns its processes.
func (t *Tree) Members() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.look()
}

func (t *Tree) look() (members []int) {
	if t.adopts {
		members = slices.DeleteFunc(children(os.Getpid()), t.reaped)
	}
	// A group is forgotten once it is empty, since its id may be used again.
	for group, tether := range t.groups {
		if errors.Is(unix.Kill(-group, 0), unix.ESRCH) {
			tether.Cut()
			delete(t.groups, group)
		}
	}
	if len(members)+len(t.groups) == 0 {
		return nil
	}
	for _, pid := range numbered("/proc") {
		if t.inKnownGroup(pid) && !slices.Contains(members, pid) {
			members = append(members, pid)
		}
	}
	members = WithDescendants(members...)
	for _, pid := range members {
		t.seen[pid] = true
		t.learnGroup(pid)
	}
	return members
}

// reaped collects an orphan that has ended. The first process is its starter's to collect.
func (t *Tree) reaped(pid int) bool {
	if pid == t.first {
		return false
	}
	ended, _ := unix.Wait4(pid, nil, unix.WNOHANG, nil)
	return ended == pid
}

func (t *Tree) inKnownGroup(pid int) bool {
	group, err := unix.Getpgid(pid)
	_, known := t.groups[group]
	return err == nil && known
}

// learnGroup remembers a member's group, unless it may hold other processes too:
// in this process's own session, a member could have joined anybody's group.
func (t *Tree) learnGroup(pid int) {
	group, err := unix.Getpgid(pid)
	if _, known := t.groups[group]; err != nil || known {
		return
	}
	ours, _ := unix.Getsid(0)
	if session, err := unix.Getsid(pid); err != nil || session == ours && group != pid {
		return
	}
	if tether, err := child.Tie(group); err == nil {
		t.groups[group] = tether
	}
}

// signal sends a signal to every member, and returns them. A signal to a group
// also reaches a child that is being forked.
func (t *Tree) signal(sig syscall.Signal) []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	members := t.look()
	for group := range t.groups {
		_ = unix.Kill(-group, sig) // fails only if the group has just ended
	}
	for _, pid := range members {
		if !t.inKnownGroup(pid) {
			_ = unix.Kill(pid, sig)
		}
	}
	return members
}

// Signal sends a signal to every member. Before SIGKILL it stops them, so that
// no member starts a process which would be lost with its parent.
func (t *Tree) Signal(sig syscall.Signal) {
	if sig == syscall.SIGKILL {
		t.signal(syscall.SIGSTOP)
	}
	t.signal(sig)
}

// SetStopped stops or continues every member, and returns once all their threads have obeyed.
func (t *Tree) SetStopped(ctx context.Context, stop bool) error {
	if !stop {
		members := t.signal(syscall.SIGCONT)
		return Await(ctx, func() bool { return Obeyed(members, false) })
	}
	return Await(ctx, func() bool {
		members := t.signal(syscall.SIGSTOP)
		stopped := Obeyed(members, true) || t.Held != nil && stoppedOrHeld(members, t.Held)
		// A member may have forked between the look and the signal.
		return stopped && !slices.ContainsFunc(t.Members(), func(pid int) bool { return !slices.Contains(members, pid) })
	})
}

// Close kills what is left of the tree, and returns once none of it runs.
func (t *Tree) Close() {
	_ = Await(context.Background(), func() bool {
		live, _ := countThreads(t.signal(syscall.SIGKILL))
		return live == 0 && (!t.adopts || len(t.Members()) == 0)
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, tether := range t.groups {
		tether.Cut()
	}
	clear(t.groups)
}
