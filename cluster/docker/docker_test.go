package docker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// harnessProgram prints its run's id, makes one node and removes it. It is a
// process because testcontainers reads its settings once, and so that it can be killed.
const harnessProgram reexec.Program = "__harness"

func init() { harnessProgram.Serve(runHarness) }

func runHarness([]string) error {
	ctx := context.Background()
	space, err := cluster.NewWorkspace()
	if err != nil {
		return err
	}
	defer space.Close()
	fmt.Println(space.ID)
	box, err := New("").Open(ctx, space)
	if err != nil {
		return err
	}
	defer box.Close(ctx)
	_, err = box.Add(ctx, cluster.NodeSpec{Name: "node", Log: filepath.Join(space.Dir, "node.log")})
	return err
}

func TestConformance(t *testing.T) {
	realEngine(t)
	clustertest.TestRuntime(t, New(""))
}

func harness(t *testing.T, env ...string) *exec.Cmd {
	program, err := harnessProgram.Command()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program.Path, program.Args...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), env...), &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func realEngine(t *testing.T) *engine {
	e, err := connectSoon()
	testenv.Need(t, err)
	return e
}

func listen(t *testing.T) (listener *net.UnixListener, dockerHost string) {
	// t.TempDir can be too long for a socket's address.
	dir, err := os.MkdirTemp("", "engine")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	path := filepath.Join(dir, "socket")
	if listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path}); err != nil {
		t.Fatal(err)
	}
	return listener, "DOCKER_HOST=unix://" + path
}

// inFront serves the engine on another socket, and returns the setting that names
// the socket. Requests that intercept does not answer go to the engine.
func inFront(t *testing.T, e *engine, intercept func(http.ResponseWriter, *http.Request) (answered bool)) string {
	listener, dockerHost := listen(t)
	api, err := dial(e.DaemonHost())
	if err != nil {
		t.Fatal(err)
	}
	forward := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine" },
		Transport: api.HTTPClient().Transport,
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	})}}
	server.Start()
	t.Cleanup(server.Close)
	return dockerHost
}

func remains(t *testing.T, e *engine, run string) int {
	containers, err := e.ContainerList(t.Context(), container.ListOptions{All: true, Filters: labelled(runLabel, run)})
	networks, failed := e.NetworkList(t.Context(), network.ListOptions{Filters: labelled(runLabel, run)})
	if err != nil || failed != nil {
		t.Fatal(err, failed)
	}
	return len(containers) + len(networks)
}

func TestAKillBeforeAContainerStartsLeavesNothing(t *testing.T) {
	e, starting := realEngine(t), make(chan struct{})
	cmd := harness(t, inFront(t, e, func(_ http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/start") {
			return false
		}
		close(starting)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		return true
	}), "TMPDIR="+t.TempDir())
	out, _ := cmd.StdoutPipe()
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	run, _ := bufio.NewReader(out).ReadString('\n')
	run = strings.TrimSpace(run)
	t.Cleanup(func() { _ = e.remove(context.Background(), run) })
	select {
	case <-starting:
	case <-time.After(engineTimeout):
		t.Fatal("the harness did not start a container")
	}
	if n := remains(t, e, run); n != 2 {
		t.Fatalf("the run has %d things in the engine; want a network and a container", n)
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	_ = cmd.Wait()
	for deadline := time.Now().Add(engineTimeout); remains(t, e, run) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the killed run is still in the engine")
		}
	}
}

func TestCleanRemovesAContainerWhoseNetworkHasGone(t *testing.T) {
	e := realEngine(t)
	space, err := cluster.NewWorkspace()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.remove(context.Background(), space.ID) })
	image, err := (&sandbox{engine: e, space: space}).assembleImage(t.Context(), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := e.ContainerCreate(t.Context(), &container.Config{Image: image, Cmd: []string{"none"}, Labels: labels(space)}, nil, nil, nil, ""); err != nil {
		t.Fatal(err)
	}
	cleanLeaves := func(want int) {
		t.Helper()
		if _, err := New("").Clean(t.Context()); err != nil || remains(t, e, space.ID) != want {
			t.Fatalf("Clean left %d containers; want %d (error %v)", remains(t, e, space.ID), want, err)
		}
	}
	cleanLeaves(1)
	space.Close()
	cleanLeaves(0)
}

func TestARunPullsNothingAndMakesOneNetwork(t *testing.T) {
	e, home := realEngine(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".testcontainers.properties"), []byte("hub.image.name.prefix=mirror.invalid\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, prefix := range []string{"TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX=mirror.invalid", "HOME=" + home} {
		networks := make(chan struct{}, 1)
		dockerHost := inFront(t, e, func(w http.ResponseWriter, r *http.Request) bool {
			switch {
			case r.URL.Query().Has("fromImage"):
				http.Error(w, "a pull of "+r.URL.Query().Get("fromImage"), http.StatusBadRequest)
			case strings.HasSuffix(r.URL.Path, "/networks/create") && len(networks) > 0:
				http.Error(w, "a second network", http.StatusBadRequest)
			case strings.HasSuffix(r.URL.Path, "/networks/create"):
				networks <- struct{}{}
				return false
			case strings.HasSuffix(r.URL.Path, "/networks") && !r.URL.Query().Has("filters"):
				// The engine seems to have only the networks of runs, and so no "bridge".
				r.URL.RawQuery = url.Values{"filters": {`{"label":{"` + runLabel + `":true}}`}}.Encode()
				return false
			default:
				return false
			}
			return true
		})
		if out, err := harness(t, prefix, dockerHost).CombinedOutput(); err != nil {
			t.Errorf("with %s: %v\n%s", prefix, err, out)
		}
	}
}

func TestADeadDockerHostIsNotReplaced(t *testing.T) {
	realEngine(t) // the one that testcontainers would fall back to
	listener, dockerHost := listen(t)
	listener.SetUnlinkOnClose(false)
	listener.Close()
	if out, err := harness(t, dockerHost).CombinedOutput(); err == nil || !strings.Contains(string(out), "DOCKER_HOST is unix://") {
		t.Errorf("error %v; want one about DOCKER_HOST\n%s", err, out)
	}
}
