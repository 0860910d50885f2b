package cli

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
)

func (a *app) bisectCommand() *cli.Command {
	return &cli.Command{
		Name: "bisect", Usage: "find the release in which a scenario's verdict changes", ArgsUsage: "NAME|FILE",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "releases", Value: "..", Usage: "search the published releases `A..B`, or those listed as A,B,C", DefaultText: "all"},
			&cli.StringFlag{Name: "kind", Usage: "count only findings of this `KIND`"},
			countFlag("repeat", "run up to `N` times on each release; one violation decides", "1", maxRepeat),
			boolFlag("json", "print the answer as one line of JSON"),
		}, without(a.clusterFlags(), "release", "build")),
		BashComplete: complete(a.scenarioNames),
		Action:       withOperands(1, 1, a.bisect),
	}
}

func (a *app) bisect(c *cli.Context) error {
	sources, err := a.Catalog.Find(c.Args().First())
	if err != nil {
		return err
	}
	if len(sources) > 1 {
		return fmt.Errorf("%s matches %d scenarios; bisect takes one", c.Args().First(), len(sources))
	}
	runner, err := a.newRunner(c)
	if err != nil {
		return err
	}
	answer, err := runner.Bisect(c.Context, sources[0], c.String("releases"), c.String("kind"))
	if err != nil {
		return err
	}
	a.progress.Clear()
	return exitStatus(printResult(c, answer, answer.Exit, reports.Terminal.Bisection))
}
