package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) exportCommand() *cli.Command {
	return &cli.Command{
		Name: "export", Usage: "write a finding as a program that needs only the system, and print a bug report", ArgsUsage: "RUN|FILE|NAME",
		Description: "The scenario runs again, on each --release. The program exits 1 while the bug is there, and 0 once it is gone.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "write the program to `FILE`", DefaultText: "bug, with the language's extension"},
			&cli.StringFlag{Name: "kind", Usage: "export the finding of this `KIND`", DefaultText: "the first that is not known"},
			boolFlag("json", "print the result as one line of JSON, in place of Markdown"),
		}, without(a.clusterFlags(), "out")),
		Action: withOperands(1, 1, a.export),
	}
}

func (a *app) export(c *cli.Context) error {
	what := workflows.Exporting{Run: c.Args().First(), Kind: c.String("kind"), File: c.String("out")}
	if c.IsSet("out") && what.File == "" {
		return errors.New("--out has an empty value")
	}
	runner, err := a.newRunner(c)
	if err != nil {
		return err
	}
	report, err := runner.Export(c.Context, what)
	if err != nil {
		return err
	}
	a.progress.Clear()
	for _, reason := range report.Reasons {
		a.progress.Note(reason)
	}
	if c.Bool("json") {
		err = printJSON(report)
	} else if report.Exit == reports.ExitOK {
		a.progress.Note("wrote " + report.Upstream.Program)
		err = report.WriteMarkdown(os.Stdout)
	}
	if err != nil {
		return exitStatus(reports.ExitInconclusive)
	}
	return exitStatus(report.Exit)
}
