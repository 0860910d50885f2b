package cli

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "say what this machine can run, and how to get the rest",
		Flags:  []cli.Flag{boolFlag("json", "print each line as JSON")},
		Action: withOperands(0, 0, a.doctor),
	}
}

func (a *app) doctor(c *cli.Context) error {
	var all []cluster.Diagnosis
	for _, r := range a.Runtimes("") {
		d := cluster.Diagnosis{Subject: r.Name() + " runtime", OK: true, Detail: "ready"}
		if err := r.Available(c.Context); err != nil {
			d.OK, d.Detail = false, err.Error()
		}
		all = append(all, d)
		if _, intercepts := r.(cluster.CallProber); intercepts && d.OK {
			d = cluster.Diagnosis{Subject: r.Name() + " file calls", OK: true, Detail: "can be failed, held and slowed, and power can be cut"}
			if err := (cluster.Want{}).On(r).CanIntercept(c.Context); err != nil {
				d.OK, d.Detail = false, err.Error()
			}
			all = append(all, d)
		}
	}
	for _, s := range a.Systems {
		all = append(all, s.Diagnose(c.Context)...)
	}
	return printRows(c, all, func(d cluster.Diagnosis) string {
		state := "missing"
		if d.OK {
			state = "ok"
		}
		return state + "\t" + d.Subject + "\t" + d.Detail
	})
}

func (a *app) cleanCommand() *cli.Command {
	return &cli.Command{
		Name: "clean", Usage: "remove what dead runs left",
		Description: `Removes the containers, networks and scratch folders of runs whose harness has
died. Live runs, run folders and the cache are left alone.`,
		Action: withOperands(0, 0, func(c *cli.Context) error {
			removed, err := workflows.Clean(c.Context, a.Runtimes("")...)
			for _, thing := range removed {
				fmt.Println("removed", thing)
			}
			if err != nil {
				fmt.Fprintln(os.Stderr, err)
				return exitStatus(reports.ExitInconclusive)
			}
			if len(removed) == 0 {
				fmt.Println("nothing to remove")
			}
			return nil
		}),
	}
}
