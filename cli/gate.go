package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) gateCommand() *cli.Command {
	return &cli.Command{
		Name: "gate", Usage: "say whether a system keeps its promises, or whether a patch makes it worse", ArgsUsage: "SYSTEM",
		Description: "It spends one budget on scenarios, sweeps and a search, and writes index.html, junit.xml and summary.md in --out.\n" +
			"With --against, it also says which of the changed functions ran.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "scenarios", Usage: "also run your own scenarios, from `GLOB|FOLDER`"},
			&cli.StringFlag{Name: "min-reach", Usage: "be inconclusive unless this `SHARE` of the changed functions ran", DefaultText: "50%"},
		}, steeringFlags(), without(a.searchFlags("1m"), "part", "namespace", "kubeconfig", "context", "pod-memory", "workers")),
		BashComplete: complete(a.systemNames),
		Action:       withOperands(1, 1, a.gate),
	}
}

func (a *app) gate(c *cli.Context) error {
	what := workflows.Gating{Search: searchOf(c), Scenarios: c.StringSlice("scenarios")}
	if c.IsSet("min-reach") {
		share, err := parseShare(c.String("min-reach"))
		if err != nil {
			return fmt.Errorf("--min-reach is %w", err)
		}
		what.MinReach = &share
	}
	runner, err := a.newRunner(c)
	if err != nil {
		return err
	}
	if !c.IsSet("out") {
		runner.Out = filepath.Join(runner.Out, time.Now().Format("20060102-150405-gate"))
	}
	result, err := runner.Gate(c.Context, what)
	if err != nil {
		return err
	}
	a.progress.Clear()
	return exitStatus(printResult(c, result, result.Exit, reports.Terminal.Gate))
}

// parseShare reads 0.8 or 80%.
func parseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		share /= 100
	}
	if inRange := 0 <= share && share <= 1; err != nil || !inRange {
		return 0, fmt.Errorf("%.40q; write a share from 0 to 1, or from 0%% to 100%%", text)
	}
	return share, nil
}
