package cli

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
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

// findOne returns the one scenario that a command's operand stands for.
func (a *app) findOne(c *cli.Context) (workflows.Source, error) {
	sources, err := a.Catalog.Find(c.Args().First())
	if err != nil {
		return workflows.Source{}, err
	}
	if len(sources) > 1 {
		err = fmt.Errorf("%s matches %d scenarios; %s takes one", c.Args().First(), len(sources), c.Command.Name)
	}
	return sources[0], err
}

func (a *app) bisect(c *cli.Context) error {
	source, err := a.findOne(c)
	if err != nil {
		return err
	}
	runner, err := a.newRunner(c)
	if err != nil {
		return err
	}
	answer, err := runner.Bisect(c.Context, source, c.String("releases"), c.String("kind"))
	if err != nil {
		return err
	}
	a.progress.Clear()
	return exitStatus(printResult(c, answer, answer.Exit, reports.Terminal.Bisection))
}
