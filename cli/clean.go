package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) cleanCommand() *cli.Command {
	flags := slices.Concat([]cli.Flag{a.runtimeFlag()}, without(a.remoteFlags(), "workers", "pod-memory"))
	if a.Attach != nil {
		flags = append(flags, &cli.StringFlag{Name: "attach", Usage: "remove the keys and faults that runs left on the cluster which `FILE` describes"})
	}
	return &cli.Command{
		Name: "clean", Usage: "remove what dead runs left",
		Description: `Removes the containers, networks and scratch folders of runs whose harness has
died. Live runs, run folders and the cache are left alone. A Kubernetes cluster is
looked at only if --runtime names it.`,
		Flags: flags,
		Action: withOperands(0, 0, func(c *cli.Context) error {
			if c.IsSet("attach") {
				return a.cleanSite(c)
			}
			runtimes, err := a.allowedRuntimes(c)
			if err == nil && len(runtimes) == 1 && c.IsSet("runtime") {
				err = runtimes[0].Available(c.Context)
			}
			if err != nil {
				return err
			}
			return a.printRemoved(workflows.Clean(c.Context, runtimes...))
		}),
	}
}

func (a *app) cleanSite(c *cli.Context) error {
	attached, err := a.attachedRuntime(c)
	if err != nil {
		return err
	}
	return a.printRemoved(workflows.CleanSite(c.Context, attached, a.Systems, a.progress))
}

func (a *app) printRemoved(removed []string, err error) error {
	a.progress.Clear()
	for _, thing := range removed {
		fmt.Println("removed", thing)
	}
	if err != nil {
		reports.Terminal{Out: os.Stderr}.Error(err)
		return exitStatus(reports.ExitInconclusive)
	}
	if len(removed) == 0 {
		fmt.Println("nothing to remove")
	}
	return nil
}
