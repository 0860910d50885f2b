// Package docker runs each node in a container, on a network of the run's own.
//
// A container's first process is this binary, as the node's agent, which the
// harness calls over a socket. When the socket closes the agent exits and the
// container goes with it, so no node outlives its harness, not even a paused one.
// What has no agent, the network and any container not yet started, is
// removed by a cleaner process if the harness is killed.
package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/docker/internal/hideproc"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept"
)

const (
	engineTimeout = time.Minute
	probeTimeout  = 5 * time.Second
)

func init() { hideproc.Undo() }

// New returns the runtime. With no image, one is assembled from this machine's
// own libraries, so nothing is pulled.
func New(image string) cluster.Runtime {
	return &runtime{image: image, connect: sync.OnceValues(connectSoon)}
}

type runtime struct {
	image   string
	connect func() (*engine, error)
}

var (
	_ cluster.AbilityDeclarer = (*runtime)(nil)
	_ cluster.CallProber      = (*runtime)(nil)
)

type engine struct {
	client.APIClient
	// rootless engines map the container's root to the user.
	rootless bool
}

func (*runtime) Name() string { return "docker" }

// ProbeCalls tries this machine's kernel, which is the engine's too.
func (*runtime) ProbeCalls(context.Context) error { return intercept.Probe() }

func (*runtime) Abilities() cluster.Abilities {
	return cluster.Abilities{Partitions: true, Images: true, SharedFiles: true, LocalProcesses: true}
}

func (r *runtime) Available(context.Context) error {
	_, err := r.connect()
	return err
}

// connectSoon bounds the wait for an engine that accepts and never answers,
// which testcontainers would wait for without end.
func connectSoon() (*engine, error) {
	type attempt struct {
		engine *engine
		err    error
	}
	done := make(chan attempt, 1)
	go func() {
		e, err := connect()
		done <- attempt{e, err}
	}()
	var got attempt
	select {
	case got = <-done:
	case <-time.After(probeTimeout):
		got.err = context.DeadlineExceeded
	}
	if got.err != nil {
		return nil, fmt.Errorf("no usable Docker engine (%w); install and start one (Debian and Ubuntu: apt-get install docker.io) and join the docker group", got.err)
	}
	return got.engine, nil
}

func connect() (e *engine, err error) {
	defer func() {
		if cause := recover(); cause != nil { // how testcontainers says that it found none
			e, err = nil, fmt.Errorf("%v", cause)
		}
	}()
	chosen := os.Getenv("DOCKER_HOST")
	if chosen != "" {
		// testcontainers would quietly fall back to another engine.
		if err := answers(chosen); err != nil {
			return nil, fmt.Errorf("DOCKER_HOST is %s: %w", chosen, err)
		}
	}
	// The reaper is an image that would have to be pulled; the cleaner does its job.
	if err := os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"); err != nil {
		return nil, err
	}
	api, err := testcontainers.NewDockerClientWithOpts(context.Background())
	if err != nil {
		return nil, err
	}
	switch host := api.DaemonHost(); {
	case !strings.HasPrefix(host, "unix://"):
		return nil, fmt.Errorf("the engine at %s is not on a local socket", host)
	case chosen != "" && host != chosen:
		return nil, fmt.Errorf("DOCKER_HOST is %s, but testcontainers chose %s; see tc.host in ~/.testcontainers.properties", chosen, host)
	}
	info, err := api.Info(context.Background())
	if err != nil {
		return nil, err
	}
	return &engine{APIClient: api, rootless: slices.Contains(info.SecurityOptions, "name=rootless")}, nil
}

// answers asks the engine at host what testcontainers asks before it accepts one.
func answers(host string) error {
	if !strings.HasPrefix(host, "unix://") {
		return errors.New("nodes share files with the harness, so it must be a local socket")
	}
	api, err := dial(host)
	if err != nil {
		return err
	}
	defer api.Close()
	_, err = api.Info(context.Background())
	return err
}

func dial(host string) (*client.Client, error) {
	return client.NewClientWithOpts(client.WithHost(host), client.WithAPIVersionNegotiation())
}

func (r *runtime) Open(ctx context.Context, space *cluster.Workspace) (cluster.Sandbox, error) {
	e, err := r.connect()
	if err != nil {
		return nil, err
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	s := &sandbox{engine: e, image: r.image, space: space, network: "stalemate-" + space.ID}
	// Unless its default network exists, testcontainers makes one and leaves it.
	s.provider, err = testcontainers.NewDockerProvider(
		testcontainers.WithDefaultBridgeNetwork(s.network), testcontainers.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		return nil, err
	}
	if s.stopCleaner, err = startCleaner(e.DaemonHost(), space.ID); err != nil {
		return nil, fmt.Errorf("starting a cleaner: %w", err)
	}
	_, err = e.NetworkCreate(ctx, s.network, network.CreateOptions{Driver: "bridge", Internal: true, Labels: labels(space)})
	if err == nil {
		err = s.findGateway(ctx)
	}
	if err != nil {
		_ = s.Close(ctx)
		return nil, fmt.Errorf("making a network: %w", err)
	}
	return s, nil
}

// uninterrupted is for calls that make things. If Ctrl-C abandoned one, the
// engine would finish it after the clean-up had looked.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), engineTimeout)
}
