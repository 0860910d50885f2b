package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"
	"github.com/testcontainers/testcontainers-go"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/proctree"
	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
)

type sandbox struct {
	engine  *engine
	image   string
	space   *cluster.Workspace
	network string
	gateway netip.Addr

	provider    *testcontainers.DockerProvider
	stopCleaner func()

	nodes agent.Nodes
}

func (s *sandbox) Gateway() netip.Addr { return s.gateway }

func (s *sandbox) findGateway(ctx context.Context) error {
	made, err := s.engine.NetworkInspect(ctx, s.network, network.InspectOptions{})
	if err != nil {
		return err
	}
	for _, config := range made.IPAM.Config {
		if subnet, err := netip.ParsePrefix(config.Subnet); err == nil && subnet.Addr().Is4() {
			if s.gateway, err = netip.ParseAddr(config.Gateway); err != nil {
				s.gateway = subnet.Addr().Next()
			}
			return nil
		}
	}
	return fmt.Errorf("network %s has no IPv4 subnet", s.network)
}

func (s *sandbox) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	n, err := s.add(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("container for %s: %w", spec.Name, err)
	}
	return agent.NetworkedNode{Node: n}, nil
}

func (s *sandbox) add(ctx context.Context, spec cluster.NodeSpec) (*agent.Node, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	path := filepath.Join(s.space.Dir, spec.Name+".agent")
	listener, err := socket.Listen(path)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	request, err := s.describe(ctx, spec, path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	made, err := s.provider.RunContainer(ctx, request)
	if err != nil {
		return nil, s.explain(spec, err)
	}
	conn, err := awaitAgent(ctx, listener, made)
	if err != nil {
		return nil, s.explain(spec, err)
	}
	info, err := made.Inspect(ctx)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	at := agent.Placement{User: s.user(), HostPID: func() int { return proctree.FirstChild(info.State.Pid) }}
	for _, endpoint := range info.NetworkSettings.Networks {
		at.Addr, _ = netip.ParseAddr(endpoint.IPAddress)
	}
	return s.nodes.Connect(ctx, conn, spec, at)
}

// awaitAgent gives up as soon as the container has gone.
func awaitAgent(ctx context.Context, listener *net.UnixListener, c testcontainers.Container) (net.Conn, error) {
	for {
		_ = listener.SetDeadline(time.Now().Add(500 * time.Millisecond))
		if conn, err := listener.Accept(); err == nil {
			return conn, nil
		}
		if state, err := c.State(ctx); err != nil || !state.Running {
			return nil, errors.New("it ended before it answered")
		}
	}
}

func (s *sandbox) explain(spec cluster.NodeSpec, err error) error {
	if image := cmp.Or(spec.Image, s.image); image != "" {
		return fmt.Errorf("%w (image %s must have glibc, and the engine must see this machine's files)", err, image)
	}
	return fmt.Errorf("%w (the engine must see this machine's files; or try --runtime process)", err)
}

// user is who nodes run as, so that their files belong to whoever ran stalemate.
func (s *sandbox) user() *syscall.Credential {
	if s.engine.rootless {
		return nil
	}
	user := &syscall.Credential{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())}
	groups, _ := os.Getgroups()
	for _, g := range groups {
		user.Groups = append(user.Groups, uint32(g))
	}
	return user
}

func (s *sandbox) describe(ctx context.Context, spec cluster.NodeSpec, socketPath string) (request testcontainers.ContainerRequest, err error) {
	cmd, err := agent.Program.Command(socketPath)
	if err != nil {
		return request, err
	}
	log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return request, err
	}
	log.Close()
	readOnly := slices.Compact(slices.Sorted(slices.Values(append([]string{cmd.Path}, spec.Mounts...))))
	image := cmp.Or(spec.Image, s.image)
	if image == "" {
		if image, err = s.assembleImage(ctx, append([]string{cmd.Path}, spec.Binaries...), readOnly); err != nil {
			return request, fmt.Errorf("assembling an image: %w", err)
		}
	}
	var mounts []mount.Mount
	writable := append([]string{s.space.Dir, spec.Log}, spec.Writable...)
	for i, path := range slices.Concat(writable, readOnly) {
		mounts = append(mounts, mount.Mount{Type: mount.TypeBind, Source: path, Target: path, ReadOnly: i >= len(writable)})
	}
	return testcontainers.ContainerRequest{
		Name:       s.network + "-" + spec.Name,
		Image:      s.engine.localName(ctx, image),
		Entrypoint: []string{cmd.Path},
		Cmd:        cmd.Args,
		Labels:     labels(s.space),
		ConfigModifier: func(c *container.Config) {
			c.Hostname, c.User, c.WorkingDir = spec.Name, "0:0", "/"
		},
		HostConfigModifier: func(h *container.HostConfig) {
			h.Mounts, h.AutoRemove, h.NetworkMode = mounts, true, container.NetworkMode(s.network)
			// These serve the agent; the node runs as the user.
			h.CapDrop, h.CapAdd = []string{"ALL"}, []string{"SETUID", "SETGID", "KILL", "DAC_OVERRIDE", "NET_ADMIN"}
			if spec.Intercept != (cluster.Interception{}) { // to read the node's calls, and to restore its files
				h.CapAdd = append(h.CapAdd, "SYS_PTRACE", "FOWNER", "CHOWN")
			}
		},
	}, nil
}

func (s *sandbox) Close(ctx context.Context) error {
	defer s.provider.Close()
	defer s.stopCleaner()
	return errors.Join(s.nodes.Close(ctx), s.engine.remove(ctx, s.space.ID))
}
