package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func shrinkCommand() *cli.Command {
	return &cli.Command{
		Name: "shrink", Usage: "cut a failing run down to a few steps, and print a bug report", ArgsUsage: "RUN|FILE|NAME",
		Description: `RUN is a run's folder. A scenario is first run until it fails.
Examples:
   stalemate shrink runs/20261225-120000-rocksdb-chaos-11.8.1 --out bug.yaml > bug.md
   stalemate shrink my.yaml --kind lost-read --for 5m --out bug.yaml`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "out", Value: "shrunk.yaml", Usage: "write the smaller scenario to `FILE`"},
			durationFlag("for", "spend at most `DURATION`", "50s, or 8 times the scenario's sleeps"),
			&cli.StringFlag{Name: "kind", Usage: "keep the finding of this `KIND`", DefaultText: "the first that is not known"},
			jsonFlag("print the result as one line of JSON, in place of Markdown"),
		}, without(clusterFlags(), "out")),
		Action: shrink,
	}
}

func without(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(f cli.Flag) bool { return slices.Contains(names, f.Names()[0]) })
}

func shrink(c *cli.Context) error {
	names, err := operands(c, 1, 1)
	if err != nil {
		return err
	}
	what := workflows.Shrinking{Run: names[0], Kind: c.String("kind"), File: c.String("out"), For: c.Duration("for")}
	if c.IsSet("for") && (what.For <= 0 || what.For > maxSearch) {
		return fmt.Errorf("--for is %s; it must be more than 0, and at most %s", what.For, maxSearch)
	} else if what.File == "" {
		return errors.New("--out has an empty value")
	}
	progress := reports.NewProgress(os.Stderr)
	defer progress.Close()
	runner, err := newRunner(c, progress)
	if err != nil {
		return err
	}
	result, err := runner.Shrink(c.Context, what)
	if err != nil {
		return err
	}
	progress.Clear()
	for _, reason := range result.Reasons {
		progress.Note(reason)
	}
	if c.Bool("json") {
		err = printJSON(result)
	} else if result.File != "" {
		progress.Note("wrote " + result.File)
		err = result.WriteMarkdown(os.Stdout)
	}
	if err != nil {
		return exitStatus(reports.ExitInconclusive)
	}
	return exitStatus(result.Exit)
}
