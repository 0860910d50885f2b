package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
)

// locationFlags say where a remote runtime is.
func locationFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "namespace", Usage: "on Kubernetes, work in `NS`", DefaultText: "the context's"},
		&cli.StringFlag{Name: "kubeconfig", Usage: "and find the cluster in `FILE`", DefaultText: "as kubectl does"},
		&cli.StringFlag{Name: "context", Usage: "under the context `NAME`", DefaultText: "the current one"},
	}
}

// remoteFlags are those of the commands that can be dispatched. A binary with no remote runtime has none.
func (a *app) remoteFlags() []cli.Flag {
	if !slices.ContainsFunc(a.Runtimes(""), isRemote) {
		return nil
	}
	return append(locationFlags(),
		&cli.StringFlag{Name: "pod-memory", Usage: "limit each pod to `SIZE`", DefaultText: "4Gi"},
		countFlag("workers", "spread the work over `N` pods", "1", maxWorkers))
}

func isRemote(r cluster.Runtime) bool {
	_, remote := r.(cluster.Remote)
	return remote
}

// locate applies remoteFlags to the runtime that was picked.
func locate(c *cli.Context, r cluster.Runtime) (cluster.Runtime, error) {
	if remote, ok := r.(cluster.Remote); ok {
		return remote.At(cluster.Location{
			Kubeconfig: c.String("kubeconfig"), Context: c.String("context"), Namespace: c.String("namespace"), PodMemory: c.String("pod-memory"),
		}), nil
	}
	for _, name := range []string{"namespace", "kubeconfig", "context", "pod-memory", "workers"} {
		if c.IsSet(name) {
			return nil, fmt.Errorf("--%s goes with --runtime kubernetes", name)
		}
	}
	return r, nil
}

// away returns the runtime if the command must be sent to it.
func away(r cluster.Runtime) (remote cluster.Remote, ok bool) {
	remote, ok = r.(cluster.Remote)
	return remote, ok && remote.Away()
}

// argsWithout returns the command's arguments, but for some flags and with others.
func argsWithout(c *cli.Context, dropped []string, added ...string) []string {
	args := []string{c.Command.Name}
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if !c.IsSet(name) || slices.Contains(dropped, name) || slices.Contains([]string{"kubeconfig", "context", "namespace", "workers"}, name) {
			continue
		}
		values := []string{c.String(name)}
		if _, repeats := flag.(*cli.StringSliceFlag); repeats {
			values = c.StringSlice(name)
		}
		for _, value := range values {
			args = append(args, "--"+name+"="+value)
		}
	}
	return slices.Concat(args, added, []string{"--"}, c.Args().Slice())
}

// dispatch runs the workers, with the required files and those that the flags name.
func (a *app) dispatch(c *cli.Context, remote cluster.Remote, needs cluster.RequiredFiles, workers []cluster.Worker, flags ...string) ([]cluster.WorkerEnd, error) {
	for _, name := range flags {
		if _, err := os.Stat(c.String(name)); err == nil {
			file, _ := filepath.Abs(c.String(name))
			needs.Files = append(needs.Files, file)
		}
	}
	ends, err := remote.Dispatch(c.Context, needs, workers, a.progress)
	a.progress.Clear()
	if _, mistake := errors.AsType[*cluster.InputError](err); err != nil && !mistake {
		reports.Terminal{Out: os.Stderr}.Error(err)
		err = exitStatus(reports.ExitInconclusive)
	}
	return ends, err
}

// clearing takes the status line away before anything is written under it.
type clearing struct {
	progress *reports.Progress
	to       io.Writer
}

func (w clearing) Write(data []byte) (int, error) {
	w.progress.Clear()
	return w.to.Write(data)
}

// dispatchWhole runs the command as it is in one worker, and exits as that does.
func (a *app) dispatchWhole(c *cli.Context, remote cluster.Remote, needs cluster.RequiredFiles) error {
	worker := cluster.Worker{Args: argsWithout(c, nil), Out: c.String("out"), Stdout: clearing{a.progress, os.Stdout}, Stderr: clearing{a.progress, os.Stderr}}
	ends, err := a.dispatch(c, remote, needs, []cluster.Worker{worker}, "suite", "baseline")
	if err != nil {
		return err
	}
	if lost := ends[0].Lost; lost != nil {
		reports.Terminal{Out: os.Stderr}.Error(fmt.Errorf("inconclusive: the run was lost, and %s has what it recorded until then: %w", worker.Out, lost))
		return exitStatus(reports.ExitInconclusive)
	}
	return exitStatus(ends[0].Status)
}
