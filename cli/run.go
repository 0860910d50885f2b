package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
)

func (a *app) runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "run scenarios, check them and report", ArgsUsage: "NAME|GLOB|FILE...",
		Flags: slices.Concat(a.clusterFlags(), []cli.Flag{
			countFlag("repeat", "run each scenario `N` times, with seeds that count up", "1", maxRepeat),
			againstFlag(),
			&cli.StringSliceFlag{Name: "vary", KeepSpace: true, Usage: "compare the values in `'FIELD=[A, B]'`, with fields as for --set; repeated, it makes a grid"},
		}, a.suiteFlags(), baselineFlags(), judgeFlags()),
		BashComplete: complete(a.scenarioNames),
		Action:       a.run,
	}
}

func (a *app) run(c *cli.Context) error {
	sources, shard, err := a.selected(c)
	if err != nil {
		return err
	}
	runner, err := a.newRunner(c)
	if err != nil {
		return err
	}
	runner.Shard, runner.Vary = shard, c.StringSlice("vary")
	var out results
	each := func(run reports.Run) {
		a.progress.Clear()
		out.add(c, run)
	}
	if slices.ContainsFunc([]string{"suite", "shard", "vary", "baseline", "fail-on-regression"}, c.IsSet) {
		return runSuite(c, runner, sources, &out, each)
	}
	if err := runner.Run(c.Context, sources, each); err != nil {
		return err
	}
	return exitStatus(out.finish(c))
}
