package docker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/network"

	"github.com/stalemate-dev/stalemate/cluster"
)

const (
	runLabel       = "stalemate.run"
	workspaceLabel = "stalemate.workspace"
	hostLabel      = "stalemate.host"
)

func labels(space *cluster.Workspace) map[string]string {
	return map[string]string{runLabel: space.ID, workspaceLabel: space.Dir, hostLabel: hostname()}
}

func hostname() string {
	name, _ := os.Hostname()
	return name
}

// Clean looks at containers as well as networks, since a container that never
// started does not keep its network from being removed.
func (r *runtime) Clean(ctx context.Context) (removed []string, err error) {
	e, err := r.connect()
	if err != nil {
		return nil, err
	}
	// Another host that shares the engine keeps its locks where we cannot see them.
	ours := labelled(hostLabel, hostname())
	containers, err := e.ContainerList(ctx, container.ListOptions{All: true, Filters: ours})
	networks, failed := e.NetworkList(ctx, network.ListOptions{Filters: ours})
	err = errors.Join(err, failed)
	dead := map[string]string{} // what each dead run left
	note := func(labels map[string]string, things string) {
		if labels[runLabel] != "" && cluster.Abandoned(labels[workspaceLabel]) {
			dead[labels[runLabel]] = things
		}
	}
	for _, c := range containers {
		note(c.Labels, "the containers of run "+c.Labels[runLabel])
	}
	for _, n := range networks {
		note(n.Labels, "network "+n.Name+" and its containers")
	}
	for _, run := range slices.Sorted(maps.Keys(dead)) {
		if failed := e.remove(ctx, run); failed != nil {
			err = errors.Join(err, failed)
		} else {
			removed = append(removed, dead[run])
		}
	}
	return removed, err
}

func labelled(label, value string) filters.Args {
	return filters.NewArgs(filters.Arg("label", label+"="+value))
}

// remove removes a run's containers, then its network. It tries until they have
// gone, because the engine or another harness may be removing them too.
func (e *engine) remove(ctx context.Context, run string) error {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	for {
		err := e.tryRemove(ctx, labelled(runLabel, run))
		if err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("removing run %s from the engine: %w; try stalemate clean", run, err)
		}
	}
}

func (e *engine) tryRemove(ctx context.Context, filter filters.Args) error {
	containers, err := e.ContainerList(ctx, container.ListOptions{All: true, Filters: filter})
	if err != nil {
		return err
	}
	for _, c := range containers {
		if failed := e.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true, RemoveVolumes: true}); !errdefs.IsNotFound(failed) {
			err = errors.Join(err, failed)
		}
	}
	if err != nil {
		return err
	}
	networks, err := e.NetworkList(ctx, network.ListOptions{Filters: filter})
	for _, n := range networks {
		if failed := e.NetworkRemove(ctx, n.ID); !errdefs.IsNotFound(failed) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
