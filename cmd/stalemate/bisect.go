package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func bisectCommand() *cli.Command {
	return &cli.Command{
		Name: "bisect", Usage: "find the release in which a scenario's verdict changes", ArgsUsage: "NAME|FILE",
		Description: `Examples:
   stalemate bisect rocksdb/missing-current --releases 8.11.4..11.8.1
   stalemate bisect flaky.yaml --releases 9.11.2,10.2.1,10.4.2 --repeat 5 --json`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "releases", Value: "..", Usage: "search the published releases `A..B`, or those listed as A,B,C", DefaultText: "all"},
			&cli.StringFlag{Name: "kind", Usage: "count only findings of this `KIND`"},
			&cli.IntFlag{Name: "repeat", Value: 1, Base: 10, Usage: "run up to `N` times on each release; one violation decides"},
			jsonFlag("print the answer as one line of JSON"),
		}, without(clusterFlags(), "release", "build")),
		BashComplete: completeScenarios,
		Action:       bisect,
	}
}

func bisect(c *cli.Context) error {
	names, err := operands(c, 1, 1)
	if err != nil {
		return err
	}
	sources, err := workflows.Find(names[0])
	if err != nil {
		return err
	}
	if len(sources) > 1 {
		return fmt.Errorf("%s matches %d scenarios; bisect takes one", names[0], len(sources))
	}
	if n := c.Int("repeat"); n < 1 || n > maxRepeat {
		return fmt.Errorf("--repeat is %d; the limit is 1 to %d", n, maxRepeat)
	}
	progress := reports.NewProgress(os.Stderr)
	defer progress.Close()
	runner, err := newRunner(c, progress)
	if err != nil {
		return err
	}
	runner.Repeat = c.Int("repeat")
	answer, err := runner.Bisect(c.Context, sources[0], c.String("releases"), c.String("kind"))
	if err != nil {
		return err
	}
	if progress.Clear(); !c.Bool("json") {
		terminal().Bisection(answer)
	} else if printJSON(answer) != nil {
		return exitStatus(reports.ExitInconclusive)
	}
	return exitStatus(answer.Exit)
}
