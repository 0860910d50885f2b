package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "judge a run again, or anyone's history", ArgsUsage: "RUN|FOLDER|HISTORY|-",
		Description: `A history is JSON Lines or Jepsen's (register, set or list-append), gzipped or not; "-" is standard input.`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "check", KeepSpace: true, Usage: "run `NAME[=VALUE]`, as under checks:, in place of the run's own checks"},
			&cli.StringFlag{Name: "initial", Usage: "every key holds `VALUE` at the start", DefaultText: "keys start absent"},
		}, judgeFlags()),
		Action: check,
	}
}

// judgeFlags are those of every command that gives a verdict.
func judgeFlags() []cli.Flag {
	return []cli.Flag{
		boolFlag("json", "print each result as one line of JSON, and nothing else"),
		boolFlag("strict", "fail on known bugs too"),
		&cli.StringFlag{Name: "known-as", Usage: "let your own build have the known bugs of release `V`"},
		&cli.StringSliceFlag{Name: "fixes", Usage: "the scenarios that match `GLOB` must run and hold"},
		&cli.StringFlag{Name: "engine", Value: "auto", Usage: "`auto|porcupine`; porcupine leaves out the fast exact path"},
		durationFlag("time-budget", "give porcupine's search at most `DURATION`", "see docs/reference/checks.md"),
		&cli.StringFlag{Name: "memory-budget", Usage: "and at most `SIZE`, such as 2GB"},
	}
}

func newJudge(c *cli.Context) (j workflows.Judge, err error) {
	j = workflows.Judge{Checks: c.StringSlice("check"), Strict: c.Bool("strict"), KnownAs: c.String("known-as"), Fixes: c.StringSlice("fixes")}
	if len(j.Checks) == 0 {
		j.Checks = nil
	}
	if c.IsSet("initial") {
		j.Options.Initial = new(c.String("initial"))
	}
	if c.IsSet("engine") {
		if j.Options.Engine, err = checker.ParseEngine(c.String("engine")); err != nil {
			return j, err
		}
	}
	if j.Options.TimeBudget = c.Duration("time-budget"); c.IsSet("time-budget") && j.Options.TimeBudget <= 0 {
		return j, errors.New("--time-budget must be more than 0")
	}
	if c.IsSet("memory-budget") {
		size, err := humanize.ParseBytes(c.String("memory-budget"))
		if err != nil || size == 0 || size > math.MaxInt64 {
			return j, fmt.Errorf("--memory-budget is %q; write a size such as 2GB", c.String("memory-budget"))
		}
		j.Options.MemoryBudget = int64(size)
	}
	return j, j.Validate()
}

func check(c *cli.Context) error {
	names := runOperands(c)
	if len(names) == 0 && !reports.Interactive(os.Stdin) {
		names = []string{"-"}
	} else if err := checkOperands(c, 1, math.MaxInt); err != nil {
		return err
	}
	judge, err := newJudge(c)
	if err != nil {
		return err
	}
	// Nothing here needs cleaning up, and reading standard input cannot be cancelled.
	signal.Reset()
	var out results
	var runs []reports.Run
	if files := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "-" }); len(files) > 0 {
		archive, err := judge.Load(c.Context, files...)
		if err != nil {
			return err
		}
		runs = archive.Runs
	}
	if at := slices.Index(names, "-"); at >= 0 {
		run, err := judge.Stream(c.Context, os.Stdin, "standard input")
		if err != nil {
			return err
		}
		runs = slices.Insert(runs, min(at, len(runs)), run)
	}
	for _, run := range runs {
		if c.Bool("json") {
			for _, warning := range run.Warnings {
				fmt.Fprintln(os.Stderr, "warning:", warning)
			}
		}
		out.add(c, run)
	}
	return exitStatus(out.finish(c))
}
