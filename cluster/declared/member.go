package declared

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

// member is one node, with its placeholders and what has happened to it.
type member struct {
	client.Target
	node  cluster.Node
	ports map[spec.Name]uint16
	log   string
	// logStart is where the output of its latest process begins. Earlier lives, and earlier cases, have the same log.
	logStart atomic.Int64
	// build is what the node runs at its next start.
	build string

	// mayEnd is true while a setup command runs, which is meant to end, and while the node leaves.
	mayEnd atomic.Bool
	// absent says that it has left, or has yet to join.
	absent atomic.Bool
	// damaged says that a fault has changed the node's stored data.
	damaged atomic.Bool
	// reinstalled says that its next start is a first one.
	reinstalled atomic.Bool
	// failingCalls counts the faults in force that fail its file calls. metErrors says that there has been one since its start.
	failingCalls atomic.Int32
	metErrors    atomic.Bool
	// ended is when its latest process ended. endNoted is closed once the promises know of that.
	ended    atomic.Int64
	endNoted atomic.Pointer[chan struct{}]
}

// newMember gives a node its folders and ports. number counts all nodes from 1.
func (r *running) newMember(node history.Node, number int) (*member, error) {
	role, dir := r.file.Roles.Find(node.Role), filepath.Join(r.env.Dir, node.Name)
	m := &member{ports: map[spec.Name]uint16{}, log: filepath.Join(r.env.Logs, node.Name+".log"), build: r.builds[r.tested()]}
	m.Target = client.Target{Name: node.Name, Role: role, Values: r.valuesOn(m.build).With(spec.Values{
		"node": node.Name, "index": strings.TrimPrefix(node.Name, role.Name+"-"), "number": strconv.Itoa(number), "data": filepath.Join(dir, "data"),
	})}
	m.absent.Store(slices.Contains(r.late, node.Name))
	for _, name := range role.Ports {
		var port uint16
		if err := r.ports.Claim(&port); err != nil {
			return nil, err
		}
		m.ports[name], m.Values["port."+string(name)] = port, strconv.Itoa(int(port))
	}
	for name := range role.Files {
		m.Values["file."+strings.ToLower(name)] = filepath.Join(dir, "files", name)
	}
	return m, errors.Join(os.MkdirAll(m.Values["data"], 0o700), os.MkdirAll(filepath.Join(dir, "files"), 0o700))
}

// place adds the member to the sandbox, which gives it its address.
func (r *running) place(ctx context.Context, m *member) (err error) {
	m.node, err = r.env.Sandbox.Add(ctx, cluster.NodeSpec{
		Name: m.Name, Data: m.Values["data"], Mounts: r.mounts(ctx, m.Role), Image: r.image(m.Role), StopSignal: syscall.Signal(m.Role.StopSignal),
		Ports:   slices.Collect(maps.Values(m.ports)),
		MayExit: func(status string) bool { return m.mayEnd.Load() || r.closing.Load() || r.stoppedOnError(m, status) },
	})
	if err == nil {
		m.Values["host"], m.Values["port"] = m.node.Addr().String(), m.Values["port."+string(m.Role.Ports[0])]
		m.Values["address"] = m.Address("")
	}
	return err
}

// stoppedOnError excuses, and records, the exit of a node whose file calls were made to fail. To stop is a safe answer to that.
func (r *running) stoppedOnError(m *member, status string) bool {
	if !m.metErrors.Load() {
		return false
	}
	r.env.Recorder.Mark(history.Op{Node: m.Name, Kind: "stop-on-error", Outcome: history.OK, Args: []string{status}})
	return true
}

// valuesOf returns a node's placeholders, with its peers as they are now.
func (r *running) valuesOf(m *member) spec.Values {
	values := maps.Clone(m.Values)
	for _, peers := range m.Role.Peers {
		values["peers."+peers.Name] = r.listPeers(m, peers)
	}
	return values
}

// forServer is valuesOf for what the node itself runs and reads.
func (r *running) forServer(m *member) spec.Values {
	return r.valuesOf(m).With(spec.Values{"build": m.build})
}

func (r *running) writeFiles(m *member) error {
	values := r.forServer(m)
	for name, text := range m.Role.Files {
		if err := os.WriteFile(values["file."+strings.ToLower(name)], []byte(text.Fill(values.Get)), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// startEmpty starts a node that has no data.
func (r *running) startEmpty(ctx context.Context, m *member, c spec.Command) error {
	if err := r.setUp(ctx, m); err != nil {
		return err
	}
	return r.serve(ctx, m, c)
}

func (r *running) setUp(ctx context.Context, m *member) error {
	m.mayEnd.Store(true)
	defer m.mayEnd.Store(false)
	for _, c := range m.Role.Setup {
		if err := r.run(ctx, m, c); err != nil {
			return err
		}
		process := m.node.Process()
		select {
		case <-process.Done:
		case <-ctx.Done():
			return m.blame(c[0].At.Errorf("the setup of %s did not end: %w", m.Name, context.Cause(ctx)))
		}
		if process.Status != "exit status 0" {
			return m.blame(c[0].At.Errorf("the setup of %s ended with %s", m.Name, process.Status))
		}
	}
	return nil
}

// serve runs the node's long-lived command, and tells the promises when that ends.
func (r *running) serve(ctx context.Context, m *member, c spec.Command) error {
	m.metErrors.Store(m.failingCalls.Load() > 0)
	if err := r.run(ctx, m, c); err != nil {
		return err
	}
	process, noted := m.node.Process(), make(chan struct{})
	m.endNoted.Store(&noted)
	go func() { // ends with the sandbox at the latest
		defer close(noted)
		<-process.Done
		r.beginning.Lock()
		defer r.beginning.Unlock()
		m.ended.Store(r.env.Recorder.Now())
		r.ledger.lose(m.Role, m.ended.Load(), r.promises.SurviveKill)
	}()
	return nil
}

// awaitEndNoted is for a node whose process has ended.
func (m *member) awaitEndNoted() { <-*m.endNoted.Load() }

func (r *running) run(ctx context.Context, m *member, c spec.Command) (err error) {
	if log, err := os.Stat(m.log); err == nil {
		m.logStart.Store(log.Size())
	}
	values := r.forServer(m)
	words := c.Fill(values.Get)
	cmd := cluster.Command{Path: words[0], Args: words[1:], Env: m.Role.Env.Environment(values), Dir: values["data"]}
	if r.image(m.Role) == "" {
		cmd.Path, err = r.findProgram(cmd.Path)
		cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, cmd.Env...)
	} else if strings.Contains(cmd.Path, "/") {
		cmd.Path = r.absolute(cmd.Path)
	}
	if err == nil {
		err = m.node.Start(ctx, cmd)
	}
	if err != nil {
		return c[0].At.Errorf("%s: %w", m.Name, err)
	}
	return nil
}

// blame adds the end of the node's output to an error.
func (m *member) blame(err error) error {
	if lines := client.LastLines(m.log, m.logStart.Load()); lines != "" {
		return fmt.Errorf("%w. Its output ends: %s", err, lines)
	}
	return err
}

// hasNoData reports whether the node has no file within dataDepth folders of its data folder.
func (m *member) hasNoData(ctx context.Context) bool {
	const dataDepth = 6
	for depth := range dataDepth {
		if files, err := cluster.FolderOf(m.node, m.node.Data()).List(ctx, strings.Repeat("*/", depth)+"*"); err != nil || len(files) > 0 {
			return false
		}
	}
	return true
}
