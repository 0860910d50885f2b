package agent

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/proctree"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	// lookInterval is how often the agent looks for workers that have left the
	// program's process group. It also looks at every signal and sample.
	lookInterval = time.Second
	// stopSlice is how long one call waits for threads to stop or to continue.
	stopSlice = 100 * time.Millisecond
)

var errNotRunning = errors.New("it is not running")

var (
	startCall      = newCall("start", (*agent).start)
	waitCall       = newCall("wait", (*agent).wait)
	signalCall     = newCall("signal", (*agent).signal)
	setStoppedCall = newCall("set-stopped", (*agent).setStopped)
	sampleCall     = newCall("sample", (*agent).sample)
)

// program is one life of the node.
type program struct {
	first *os.Process
	tree  *proctree.Tree
	// seen is shown the processes at each lookInterval.
	seen func(members []int)
	// done is closed when every process has ended. status then says how the first did.
	done   chan struct{}
	status string
}

// start runs a command. Node sends it only when no earlier program is running.
func (a *agent) start(c cluster.Command) (pid int, err error) {
	first, ended, err := a.launch(c)
	if err != nil {
		return 0, err
	}
	tree, err := proctree.New(first.Pid, a.ownProcess)
	if err != nil {
		return 0, errors.Join(err, first.Kill())
	}
	p := &program{first: first, tree: tree, seen: func([]int) {}, done: make(chan struct{})}
	if a.supervisor != nil {
		tree.Held, p.seen = a.supervisor.Holds, a.supervisor.Clock.Mend
	}
	a.program.Store(p)
	go func() {
		defer close(p.done)
		p.watch(a.connected, ended)
		a.segments = append(a.segments, tree.Segments()...)
	}()
	return first.Pid, nil
}

// watch ends the whole tree when its first process ends, or when the harness goes.
func (p *program) watch(connected context.Context, ended <-chan error) {
	defer p.tree.Close()
	defer context.AfterFunc(connected, func() { p.tree.Signal(syscall.SIGKILL) })()
	for {
		select {
		case <-time.After(lookInterval):
			p.seen(p.tree.Members())
		case err := <-ended:
			if p.status = "exit status 0"; err != nil {
				p.status = err.Error()
			}
			return
		}
	}
}

func (a *agent) wait(none) (status string, err error) {
	p := a.program.Load()
	if p == nil {
		return "", errNotRunning
	}
	<-p.done
	return p.status, nil
}

func (a *agent) signal(sig syscall.Signal) (none, error) {
	p := a.program.Load()
	if p == nil {
		return none{}, errNotRunning
	}
	if sig != syscall.SIGKILL && sig != syscall.SIGSTOP && sig != syscall.SIGCONT {
		return none{}, p.first.Signal(sig)
	}
	// The tree's signals cannot fail, so first see that the program is still there.
	err := p.first.Signal(syscall.Signal(0))
	if err == nil {
		p.tree.Signal(sig)
	}
	return none{}, err
}

// setStopped reports whether all threads obeyed within stopSlice. The harness
// asks again for as long as it cares to wait.
func (a *agent) setStopped(stop bool) (obeyed bool, err error) {
	p := a.program.Load()
	if p == nil {
		return false, errNotRunning
	}
	ctx, cancel := context.WithTimeout(a.connected, stopSlice)
	defer cancel()
	return p.tree.SetStopped(ctx, stop) == nil, nil
}

func (a *agent) sample(none) (history.Sample, error) {
	p := a.program.Load()
	if p == nil {
		return history.Sample{}, errNotRunning
	}
	return proctree.Sample(p.tree.Members())
}
