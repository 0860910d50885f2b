package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/internal/ownfile"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) shrinkCommand() *cli.Command {
	return &cli.Command{
		Name: "shrink", Usage: "cut a failing run down to a few steps, and print a bug report", ArgsUsage: "RUN|FILE|NAME",
		Description: "RUN is a run's folder. A scenario is first run until it fails.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "out", Value: "shrunk.yaml", Usage: "write the smaller scenario to `FILE`"},
			forFlag("spend at most `DURATION`", "50s, or 8 times the scenario's sleeps"),
			&cli.StringFlag{Name: "kind", Usage: "keep the finding of this `KIND`", DefaultText: "the first that is not known"},
			boolFlag("json", "print the result as one line of JSON, in place of Markdown"),
		}, without(a.clusterFlags(), "out")),
		Action: withOperands(1, 1, a.shrink),
	}
}

func (a *app) shrink(c *cli.Context) error {
	what := workflows.Shrinking{Run: c.Args().First(), Kind: c.String("kind"), File: c.String("out"), For: c.Duration("for")}
	if what.File == "" {
		return errors.New("--out has an empty value")
	} else if !c.IsSet("out") {
		what.File = ownfile.Pick(what.File)
	}
	runner, err := a.newRunner(c)
	if err != nil {
		return err
	}
	result, err := runner.Shrink(c.Context, what)
	if err != nil {
		return err
	}
	a.progress.Clear()
	for _, reason := range result.Reasons {
		a.progress.Note(reason)
	}
	if c.Bool("json") {
		err = printJSON(result)
	} else if result.File != "" {
		a.progress.Note("wrote " + strings.Join(slices.DeleteFunc(
			[]string{result.File, result.Upstream.Program, result.Upstream.Markdown}, func(file string) bool { return file == "" }), ", "))
		err = result.WriteMarkdown(os.Stdout)
	}
	if err != nil {
		return exitStatus(reports.ExitInconclusive)
	}
	return exitStatus(result.Exit)
}
