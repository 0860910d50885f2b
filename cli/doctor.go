package cli

import (
	"cmp"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
)

func (a *app) doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "say what this machine can run, or what is wrong in a system file", ArgsUsage: "[SYSTEM-FILE]",
		Description: "Given a system file, it starts that system and tries each verb and probe. It exits with 1 if one is wrong.",
		Flags:       slices.Concat([]cli.Flag{boolFlag("json", "print each line as JSON")}, a.clusterFlags(), without(a.remoteFlags(), "workers")),
		Action:      withOperands(0, 1, a.doctor),
	}
}

// examine is doctor for a system file.
func (a *app) examine(c *cli.Context) error {
	runner, err := a.newRunner(c)
	if err != nil {
		return err
	}
	all, err := runner.Examine(c.Context, c.Args().First())
	a.progress.Clear()
	if err = cmp.Or(printDiagnoses(c, all, "wrong"), err); err == nil && slices.ContainsFunc(all, func(d cluster.Diagnosis) bool { return !d.OK }) {
		return exitStatus(reports.ExitViolated)
	}
	return err
}

func (a *app) doctor(c *cli.Context) error {
	if c.NArg() == 1 {
		return a.examine(c)
	}
	runtimes, err := a.allowedRuntimes(c)
	if err != nil {
		return err
	}
	var all []cluster.Diagnosis
	for _, r := range runtimes {
		d := cluster.Diagnosis{Subject: r.Name() + " runtime", OK: true, Detail: "ready"}
		err := r.Available(c.Context)
		if remote, ok := r.(cluster.Remote); ok && err == nil {
			err = remote.ProbeCommands(c.Context)
		}
		if err != nil {
			d.OK, d.Detail = false, err.Error()
		}
		all = append(all, d)
		if isRemote(r) && d.OK {
			can := cluster.Want{}.On(r).Abilities()
			all = append(all, cluster.Diagnosis{Subject: r.Name() + " partitions", OK: can.Partitions, Detail: cmp.Or(can.NoPartitions, "are allowed")})
		} else if _, intercepts := r.(cluster.CallProber); intercepts && d.OK {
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
	return printDiagnoses(c, all, "missing")
}

func printDiagnoses(c *cli.Context, all []cluster.Diagnosis, notOK string) error {
	return printRows(c, all, func(d cluster.Diagnosis) string {
		state := notOK
		if d.OK {
			state = "ok"
		}
		return state + "\t" + d.Subject + "\t" + d.Detail
	})
}
