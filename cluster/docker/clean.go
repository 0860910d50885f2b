package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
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

// Clean goes by networks, since a run makes its network first and removes it last.
func (r *runtime) Clean(ctx context.Context) (removed []string, err error) {
	e, err := r.connect()
	if err != nil {
		return nil, err
	}
	// Another host that shares the engine keeps its locks where we cannot see them.
	networks, err := e.Client().NetworkList(ctx, network.ListOptions{Filters: labelled(hostLabel, hostname())})
	for _, n := range networks {
		if n.Labels[runLabel] == "" || !cluster.Abandoned(n.Labels[workspaceLabel]) {
			continue
		}
		if failed := e.remove(ctx, n.Labels[runLabel]); failed != nil {
			err = errors.Join(err, failed)
		} else {
			removed = append(removed, "network "+n.Name+" and its containers")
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
	containers, err := e.Client().ContainerList(ctx, container.ListOptions{All: true, Filters: filter})
	if err != nil {
		return err
	}
	for _, c := range containers {
		if failed := e.Client().ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true, RemoveVolumes: true}); !errdefs.IsNotFound(failed) {
			err = errors.Join(err, failed)
		}
	}
	if err != nil {
		return err
	}
	networks, err := e.Client().NetworkList(ctx, network.ListOptions{Filters: filter})
	for _, n := range networks {
		if failed := e.Client().NetworkRemove(ctx, n.ID); !errdefs.IsNotFound(failed) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
