package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) sweepCommand() *cli.Command {
	return &cli.Command{
		Name: "sweep", Usage: "run a scenario once for each fault at each of its file calls", ArgsUsage: "NAME|FILE",
		Description: "It writes the same folder as explore, with a map of the calls on its page.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "faults", Value: "fail,hold,power-cut,fail-cut", Usage: "try these `FAULTS` at each call; hold-fail is another"},
			&cli.StringFlag{Name: "steps", Usage: "sweep only the calls of step `N`, or of steps A..B, counted from 1", DefaultText: "all, and the first start"},
		}, a.searchFlags("no limit")),
		BashComplete: complete(a.scenarioNames),
		Action:       withOperands(1, 1, a.sweep),
	}
}

func (a *app) sweep(c *cli.Context) (err error) {
	what := workflows.Sweeping{For: c.Duration("for"), Cases: c.Int64("cases"), Jobs: c.Int("jobs")}
	what.Faults = strings.Split(strings.ReplaceAll(c.String("faults"), " ", ""), ",")
	if c.IsSet("steps") {
		first, last, isRange := strings.Cut(c.String("steps"), "..")
		if !isRange {
			last = first
		}
		what.First, _ = strconv.Atoi(first)
		if what.Last, _ = strconv.Atoi(last); what.First < 1 || what.Last < what.First {
			return fmt.Errorf("--steps is %.40q; write a step's number, or a range such as 3..5", c.String("steps"))
		}
	}
	source, err := a.findOne(c)
	if err != nil {
		return err
	}
	pack := func(r *workflows.Runner) (cluster.RequiredFiles, error) {
		return r.RequiredFiles(c.Context, []workflows.Source{source})
	}
	return a.search(c, pack, func(r *workflows.Runner, each func(reports.Exploration)) error {
		return r.Sweep(c.Context, source, what, each)
	})
}
