package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "run scenarios, check them and report", ArgsUsage: "NAME|GLOB|FILE...",
		Flags: slices.Concat(a.clusterFlags(), []cli.Flag{
			countFlag("repeat", "run each scenario `N` times, with seeds that count up", "1", maxRepeat),
			againstFlag(),
			&cli.StringSliceFlag{Name: "vary", KeepSpace: true, Usage: "compare the values in `'FIELD=[A, B]'`, with fields as for --set; repeated, it makes a grid"},
		}, a.suiteFlags(), a.remoteFlags(), a.attachFlags(), baselineFlags(), judgeFlags()),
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
	if c.Bool("dry-run") {
		return dryRun(c, runner, sources)
	}
	indexed := slices.ContainsFunc([]string{"suite", "shard", "vary", "baseline", "fail-on-regression", "resume"}, c.IsSet)
	remote, isAway := away(runner.Runtime)
	runner.Resume = c.Bool("resume")
	if runner.Resume && (isAway || !c.IsSet("out")) {
		return errors.New("--resume needs --out, with the folder of a run that was made on this machine")
	}
	if isAway {
		return a.runAway(c, remote, runner, sources, indexed)
	}
	if indexed {
		return a.runSuite(c, runner, runHere(c, runner, sources))
	}
	runner.Index = func(runs int) bool {
		indexed = runs > 1 && markUnfinishedPage(runner.Out, workflows.Manifest{})
		return indexed
	}
	var out results
	err = runner.Run(c.Context, sources, func(run reports.Run) {
		a.progress.Clear()
		out.add(c, run)
	})
	if err != nil {
		return err
	}
	index := reports.Index{Runs: slices.Concat(out.runs, workflows.Manifest{Finished: c.Err() == nil}.Gaps())}
	compareSpeed(c, &index)
	var written []string
	if indexed {
		if written, err = workflows.WritePage(runner.Out, index); err != nil {
			reports.Terminal{Out: os.Stderr}.Error(err)
			written, out.exit = nil, reports.Worse(out.exit, reports.ExitInconclusive)
		}
	}
	return exitStatus(out.finishWith(c, index, written))
}

func (a *app) runAway(c *cli.Context, remote cluster.Remote, runner *workflows.Runner, sources []workflows.Source, indexed bool) error {
	needs, err := runner.RequiredFiles(c.Context, sources)
	if err != nil {
		return err
	}
	if c.Int("workers") > 1 {
		run, err := a.spreadRuns(c, remote, needs)
		if err != nil {
			return err
		}
		return a.runSuite(c, runner, run)
	}
	if indexed && c.IsSet("out") {
		if err := markUnfinished(runner.Out, workflows.Manifest{Suite: c.String("suite"), Shard: runner.Shard}); err != nil {
			return err
		}
	}
	return a.dispatchWhole(c, remote, needs)
}
