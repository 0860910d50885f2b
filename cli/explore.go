package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

const maxJobs = 64

func (a *app) exploreCommand() *cli.Command {
	return &cli.Command{
		Name: "explore", Usage: "search for violations that nobody scripted, and shrink them", ArgsUsage: "SYSTEM",
		Description:  "Each group of failures becomes a scenario under findings/ in the run's folder. Ctrl-C keeps them.",
		Flags:        append(steeringFlags(), a.searchFlags("1m, unless --cases is given")...),
		BashComplete: complete(a.systemNames),
		Action:       withOperands(1, 1, a.explore),
	}
}

// steeringFlags are those of explore and gate.
func steeringFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "corpus", Usage: "keep the cases that reach new code in `DIR`, and start from those"},
		boolFlag("fail-fast", "stop at the first failure"),
	}
}

// searchOf reads the operand, steeringFlags and searchFlags.
func searchOf(c *cli.Context) workflows.Search {
	return workflows.Search{
		System: c.Args().First(), For: c.Duration("for"), Cases: c.Int64("cases"), Jobs: c.Int("jobs"), Corpus: c.String("corpus"), FailFast: c.Bool("fail-fast"),
	}
}

// searchFlags are those of explore, sweep and gate.
func (a *app) searchFlags(defaultTime string) []cli.Flag {
	return slices.Concat([]cli.Flag{
		forFlag("start no more cases after `DURATION`", defaultTime),
		&cli.Int64Flag{Name: "cases", Base: 10, Usage: "stop after `N` cases", DefaultText: "no limit", Action: func(_ *cli.Context, n int64) error {
			if n < 1 {
				return fmt.Errorf("--cases is %d; it must be at least 1", n)
			}
			return nil
		}},
		countFlag("jobs", "run `N` clusters at once", "as suits the system", maxJobs),
		againstFlag(),
		&cli.StringFlag{Name: "part", Hidden: true, Usage: "a worker's share of the cases, as `I/N`"},
	}, a.clusterFlags(), a.remoteFlags(), judgeFlags())
}

func (a *app) explore(c *cli.Context) error {
	search := searchOf(c)
	if search.For == 0 && search.Cases == 0 {
		search.For = time.Minute
	}
	pack := func(r *workflows.Runner) (cluster.RequiredFiles, error) { return r.SearchFiles(c.Context, search) }
	return a.search(c, pack, func(r *workflows.Runner, each func(reports.Exploration)) error {
		return r.Explore(c.Context, search, each)
	})
}

// search prints what a search finds on each release.
func (a *app) search(c *cli.Context, pack func(*workflows.Runner) (cluster.RequiredFiles, error), run func(*workflows.Runner, func(reports.Exploration)) error) error {
	runner, err := a.newRunner(c)
	if err != nil {
		return err
	}
	if c.IsSet("part") {
		if runner.Part, err = workflows.ParseShard(c.String("part")); err != nil {
			return err
		}
	}
	if remote, ok := away(runner.Runtime); ok {
		if c.IsSet("corpus") {
			return errors.New("--corpus needs a runtime on this machine, since a pod's cases would not come back")
		}
		needs, err := pack(runner)
		if err != nil {
			return err
		} else if c.Int("workers") <= 1 {
			return a.dispatchWhole(c, remote, needs)
		}
		run = func(r *workflows.Runner, each func(reports.Exploration)) error {
			return a.spreadSearch(c, remote, needs, r, each)
		}
	}
	exit := reports.ExitOK
	err = run(runner, func(x reports.Exploration) {
		a.progress.Clear()
		exit = reports.Worse(exit, printResult(c, x, x.Exit, reports.Terminal.Exploration))
	})
	if err != nil {
		return err
	}
	if c.Err() != nil {
		exit = reports.Worse(exit, reports.ExitInconclusive)
	}
	return exitStatus(exit)
}
