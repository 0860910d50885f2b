package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/debugger"
)

const (
	// TimedOut is the error of an operation that got no answer.
	TimedOut = history.TimedOut
	// A node spins if it uses spinningPercent of a core over spinSample.
	spinSample      = 300 * time.Millisecond
	spinningPercent = 20
)

// Inspector looks at the nodes of one run that hang or crash. Make Tap the recorder's.
type Inspector struct {
	// Crashing, if not empty, is a node that is expected to crash. It runs under the debugger.
	Crashing string

	mu       sync.Mutex
	attach   func()
	sessions []*debugger.Session
	noStacks error
	hung     map[string]bool
}

// Tap notes the operations that should have been answered, and follows Crashing through its restarts.
func (in *Inspector) Tap(op history.Op) {
	if op.Error != TimedOut && !op.Fault {
		return // most lines need no lock
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case op.Error == TimedOut && op.Expect == history.OK:
		if in.hung == nil {
			in.hung = map[string]bool{}
		}
		in.hung[op.Node] = true
	case op.Fault && op.Kind == "restart" && op.Outcome == history.OK && op.Node == in.Crashing && in.attach != nil:
		in.attach()
	}
}

// Watch must come between Start and Run, if the inspector has a node Crashing.
func (t *Testbed) Watch(ctx context.Context, in *Inspector) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.attach = func() {
		pid, err := t.localPID(in.Crashing)
		var session *debugger.Session
		if err == nil {
			session, err = debugger.AwaitCrash(ctx, pid)
		}
		if in.noStacks = err; err == nil {
			in.sessions = append(in.sessions, session)
		}
	}
	in.attach()
}

func (t *Testbed) localPID(node string) (int, error) {
	process := t.Cluster.Node(node).Process()
	if !t.job.Want.Abilities().LocalProcesses || !process.Running() {
		return 0, errors.New("it is not a running process of this machine")
	}
	return process.PID, nil
}

// Hangs describes, by node, those that left an operation unanswered. It must come before Close.
func (t *Testbed) Hangs(ctx context.Context, in *Inspector) map[string]string {
	in.mu.Lock()
	defer in.mu.Unlock()
	all := map[string]string{}
	for name := range in.hung {
		pid, err := t.localPID(name)
		if err != nil {
			continue
		}
		before, early := cluster.SampleNode(ctx, t.Cluster.Node(name))
		time.Sleep(spinSample)
		after, late := cluster.SampleNode(ctx, t.Cluster.Node(name))
		if early != nil || late != nil {
			continue
		}
		state, percent := "waiting", 100*(after.CPUNS-before.CPUNS)/int64(spinSample)
		if percent >= spinningPercent {
			state = "spinning"
		}
		all[name] = fmt.Sprintf("After the last step, %s was %s: it used %d%% of a core.\n%s", name, state, percent, orWhyNot(debugger.Snapshot(ctx, pid)))
	}
	return all
}

// Crash describes the first crash of the node Crashing. It must come after Close.
func (in *Inspector) Crash() string {
	var stacks string
	for _, session := range in.sessions {
		if found, err := session.Stacks(); stacks == "" {
			stacks, in.noStacks = found, err
		}
	}
	return orWhyNot(stacks, in.noStacks)
}

func orWhyNot(stacks string, err error) string {
	if err != nil {
		return fmt.Sprintf("There are no stacks: %v.\n", err)
	}
	return stacks
}

// saveHangs writes what Hangs finds beside the nodes' logs.
func (t *Testbed) saveHangs(ctx context.Context, in *Inspector) {
	for name, text := range t.Hangs(ctx, in) {
		file := filepath.Join(t.Logs, name+".stacks.log")
		if os.WriteFile(file, []byte(text), 0o666) == nil {
			t.Progress.Note(fmt.Sprintf("%s left an operation unanswered; %s says what it was doing", name, file))
		}
	}
}
