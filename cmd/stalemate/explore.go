package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

const (
	maxSearch = 7 * 24 * time.Hour
	maxJobs   = 64
)

func exploreCommand() *cli.Command {
	return &cli.Command{
		Name: "explore", Usage: "search for violations that nobody scripted, and shrink them", ArgsUsage: "SYSTEM",
		Description: `Each group of failures becomes a scenario under findings/ in the run's folder. Ctrl-C keeps them.
Examples:
   stalemate explore rocksdb --runtime process
   stalemate explore rocksdb --for 1h --build ./librocksdb.so --against 11.8.1
   stalemate explore hugegraph --release reference --for 10m --set cluster.flaw=no-lease`,
		Flags: slices.Concat([]cli.Flag{
			durationFlag("for", "stop after `DURATION`", "1m, unless --cases is given"),
			&cli.Int64Flag{Name: "cases", Base: 10, Usage: "stop after `N` cases", DefaultText: "no limit"},
			&cli.IntFlag{Name: "jobs", Base: 10, Usage: "run `N` clusters at once", DefaultText: "as suits the system"},
			againstFlag(),
		}, clusterFlags(), judgeFlags()),
		BashComplete: func(c *cli.Context) {
			for _, system := range systems() {
				fmt.Fprintln(c.App.Writer, system.Name())
			}
		},
		Action: explore,
	}
}

func explore(c *cli.Context) error {
	names, err := operands(c, 1, 1)
	if err != nil {
		return err
	}
	search := workflows.Search{System: names[0], For: c.Duration("for"), Cases: c.Int64("cases"), Jobs: c.Int("jobs")}
	switch {
	case c.IsSet("for") && (search.For <= 0 || search.For > maxSearch):
		return fmt.Errorf("--for is %s; it must be more than 0, and at most %s", search.For, maxSearch)
	case c.IsSet("cases") && search.Cases < 1:
		return fmt.Errorf("--cases is %d; it must be at least 1", search.Cases)
	case c.IsSet("jobs") && (search.Jobs < 1 || search.Jobs > maxJobs):
		return fmt.Errorf("--jobs is %d; the limit is 1 to %d", search.Jobs, maxJobs)
	case search.For == 0 && search.Cases == 0:
		search.For = time.Minute
	}
	progress := reports.NewProgress(os.Stderr)
	defer progress.Close()
	runner, err := newRunner(c, progress)
	if err != nil {
		return err
	}
	exit := reports.ExitOK
	err = runner.Explore(c.Context, search, func(x reports.Exploration) {
		progress.Clear()
		if exit = reports.Worse(exit, x.Exit); !c.Bool("json") {
			terminal().Exploration(x)
		} else if printJSON(x) != nil {
			exit = reports.Worse(exit, reports.ExitInconclusive)
		}
	})
	if err != nil {
		return err
	}
	if c.Err() != nil {
		exit = reports.Worse(exit, reports.ExitInconclusive)
	}
	return exitStatus(exit)
}
