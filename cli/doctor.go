package cli

import (
	"cmp"
	"context"
	"slices"
	"sync"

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
	// Most of the time goes to waiting for other programs, so all are asked at once.
	parts := make([][]cluster.Diagnosis, len(runtimes)+len(a.Systems))
	var asking sync.WaitGroup
	for i, r := range runtimes {
		asking.Go(func() { parts[i] = diagnoseRuntime(c.Context, r) })
	}
	for i, s := range a.Systems {
		asking.Go(func() { parts[len(runtimes)+i] = s.Diagnose(c.Context) })
	}
	asking.Wait()
	return printDiagnoses(c, slices.Concat(parts...), "missing")
}

func diagnoseRuntime(ctx context.Context, r cluster.Runtime) []cluster.Diagnosis {
	diagnose := func(subject, fine string, err error) cluster.Diagnosis {
		if err != nil {
			return cluster.Diagnosis{Subject: r.Name() + " " + subject, Detail: err.Error()}
		}
		return cluster.Diagnosis{Subject: r.Name() + " " + subject, OK: true, Detail: fine}
	}
	err := r.Available(ctx)
	if remote, ok := r.(cluster.Remote); ok && err == nil {
		err = remote.ProbeCommands(ctx)
	}
	all := []cluster.Diagnosis{diagnose("runtime", "ready", err)}
	_, intercepts := r.(cluster.CallProber)
	switch want := (cluster.Want{}).On(r); {
	case err != nil:
	case isRemote(r):
		can := want.Abilities()
		all = append(all, cluster.Diagnosis{Subject: r.Name() + " partitions", OK: can.Partitions, Detail: cmp.Or(can.NoPartitions, "are allowed")})
	case intercepts:
		all = append(all, diagnose("file calls", "can be failed, held and slowed, and power can be cut", want.CanIntercept(ctx)),
			diagnose("clocks", "can be skewed", want.CanSkew(ctx)))
	}
	return all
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
