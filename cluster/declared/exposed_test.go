package declared_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// serveProgram listens on the address that it is given. It takes only the loopback device, so that the test opens no real port.
const serveProgram reexec.Program = "__serve"

func init() {
	serveProgram.Serve(func(args []string) error {
		config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) (err error) {
			failed := socket.Control(func(fd uintptr) { err = syscall.BindToDevice(int(fd), "lo") })
			return errors.Join(failed, err)
		}}
		listener, err := config.Listen(context.Background(), "tcp4", args[0])
		if err != nil {
			return err
		}
		return http.Serve(listener, http.NotFoundHandler())
	})
}

// unlogged is a sandbox that throws its nodes' output away.
type unlogged struct{ cluster.Sandbox }

func (s unlogged) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	spec.Log = os.DevNull
	return s.Sandbox.Add(ctx, spec)
}

// configure returns the plan of a system file.
func configure(t *testing.T, text string) cluster.Plan {
	t.Helper()
	dir := t.TempDir()
	lay(t, dir, map[string]string{"kv.system.yaml": "name: kv\n" + text})
	system, err := declared.Load(filepath.Join(dir, "kv.system.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := system.Configure(func(any) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// startListeningOn starts, as a process, a server that answers every call with 404. It ends with the test.
func startListeningOn(t *testing.T, host, verbs string) (cluster.Cluster, error) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	self, err := os.Executable()
	must(err)
	runtime := process.New()
	plan := configure(t, fmt.Sprintf("roles: {store: {ports: [client], command: [%q, %q, '%s:{port}']}}\nclient: {verbs: {%s}}", self, serveProgram, host, verbs))
	_, err = plan.Prepare(t.Context(), cluster.Want{Progress: testenv.Quiet{}}.On(runtime))
	must(err)
	recorder, err := history.NewRecorder(io.Discard, history.Header{})
	must(err)
	t.Cleanup(func() { recorder.Close() })
	sandbox, err := runtime.Open(t.Context(), nil)
	must(err)
	t.Cleanup(func() { sandbox.Close(context.Background()) })
	started, err := plan.Start(t.Context(), cluster.Env{Sandbox: unlogged{sandbox}, Dir: t.TempDir(), Logs: t.TempDir(), Recorder: recorder, Progress: testenv.Quiet{}})
	if err == nil {
		t.Cleanup(func() { must(started.Close(context.Background())) })
	}
	return started, err
}

func TestAServerThatCannotBeKeptToLoopbackIsRefused(t *testing.T) {
	probe := intercept.Probe
	defer func() { intercept.Probe = probe }()
	intercept.Probe = func() error { return errors.New("the kernel is too old") }
	const verbs = "get: {http: 'GET /{key}'}"
	if _, err := startListeningOn(t, "{host}", verbs); err != nil {
		t.Errorf("a server on its own address: %v", err)
	}
	if _, err := startListeningOn(t, "0.0.0.0", verbs); err == nil || !strings.Contains(err.Error(), "on every interface") {
		t.Errorf("a server on every interface: %v", err)
	}
}
