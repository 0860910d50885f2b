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

// startListeningOn returns the error with which a server fails to start as a process.
func startListeningOn(t *testing.T, host string) error {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	self, err := os.Executable()
	must(err)
	dir, runtime := t.TempDir(), process.New()
	lay(t, dir, map[string]string{"kv.system.yaml": fmt.Sprintf(
		"name: kv\nroles: {store: {ports: [client], command: [%q, %q, '%s:{port}']}}\nclient: {verbs: {get: {http: 'GET /{key}'}}}", self, serveProgram, host)})
	system, err := declared.Load(filepath.Join(dir, "kv.system.yaml"))
	must(err)
	plan, err := system.Configure(func(any) error { return nil })
	must(err)
	_, err = plan.Prepare(t.Context(), cluster.Want{Progress: testenv.Quiet{}}.On(runtime))
	must(err)
	recorder, err := history.NewRecorder(io.Discard, history.Header{})
	must(err)
	defer recorder.Close()
	sandbox, err := runtime.Open(t.Context(), nil)
	must(err)
	defer sandbox.Close(t.Context())
	started, err := plan.Start(t.Context(), cluster.Env{Sandbox: unlogged{sandbox}, Dir: t.TempDir(), Logs: t.TempDir(), Recorder: recorder, Progress: testenv.Quiet{}})
	if err != nil {
		return err
	}
	return started.Close(t.Context())
}

func TestAServerThatCannotBeKeptToLoopbackIsRefused(t *testing.T) {
	probe := intercept.Probe
	defer func() { intercept.Probe = probe }()
	intercept.Probe = func() error { return errors.New("the kernel is too old") }
	if err := startListeningOn(t, "{host}"); err != nil {
		t.Errorf("a server on its own address: %v", err)
	}
	if err := startListeningOn(t, "0.0.0.0"); err == nil || !strings.Contains(err.Error(), "on every interface") {
		t.Errorf("a server on every interface: %v", err)
	}
}
