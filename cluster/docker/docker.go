// Package docker runs each node in a container, on a network of the run's own.
//
// A container's first process is this binary, as a supervisor that takes orders
// from the harness over a socket. When the socket closes it exits and the
// container goes with it, so no node outlives its harness, not even a paused one.
package docker

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types/network"
	"github.com/testcontainers/testcontainers-go"

	"github.com/stalemate-dev/stalemate/cluster"
)

const (
	engineTimeout = time.Minute
	probeTimeout  = 5 * time.Second
)

// New returns the runtime. With no image, one is assembled from this machine's
// own libraries, so nothing is pulled.
func New(image string) cluster.Runtime {
	return &runtime{image: image, connect: sync.OnceValues(connectSoon)}
}

type runtime struct {
	image   string
	connect func() (*engine, error)
}

type engine struct {
	*testcontainers.DockerProvider
	// rootless engines map the container's root to the user.
	rootless bool
}

func (*runtime) Name() string { return "docker" }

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
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		// testcontainers would quietly fall back to another engine.
		path, local := strings.CutPrefix(host, "unix://")
		if !local {
			return nil, fmt.Errorf("DOCKER_HOST is %s, but nodes share files with the harness, so it must be a local socket", host)
		}
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
	}
	// The reaper is an image that would have to be pulled; Clean does its job.
	if err := os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"); err != nil {
		return nil, err
	}
	provider, err := testcontainers.NewDockerProvider(testcontainers.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		return nil, err
	}
	if host := provider.Client().DaemonHost(); !strings.HasPrefix(host, "unix://") {
		return nil, fmt.Errorf("the engine at %s is not on a local socket", host)
	}
	info, err := provider.Client().Info(context.Background())
	if err != nil {
		return nil, err
	}
	return &engine{DockerProvider: provider, rootless: slices.Contains(info.SecurityOptions, "name=rootless")}, nil
}

func (r *runtime) Open(ctx context.Context, space *cluster.Workspace) (cluster.Sandbox, error) {
	e, err := r.connect()
	if err != nil {
		return nil, err
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	s := &sandbox{engine: e, image: r.image, space: space, network: "stalemate-" + space.ID}
	// testcontainers' own call would also make a default network for its reaper.
	_, err = e.Client().NetworkCreate(ctx, s.network, network.CreateOptions{Driver: "bridge", Internal: true, Labels: labels(space)})
	if err != nil {
		return nil, fmt.Errorf("making a network: %w", err)
	}
	if err := s.findGateway(ctx); err != nil {
		_ = s.Close(ctx)
		return nil, err
	}
	return s, nil
}

// uninterrupted is for calls that make things. If Ctrl-C abandoned one, the
// engine would finish it after the clean-up had looked.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), engineTimeout)
}
