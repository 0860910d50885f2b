package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) suiteFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "suite", Usage: "run the suite `NAME|FILE` (" + strings.Join(a.Catalog.SuiteNames(), ", ") + "); operands narrow it"},
		&cli.StringFlag{Name: "shard", Usage: "run only part `I/N`, split by expected duration"},
	}
}

// selected returns the scenarios that the operands and suiteFlags name.
func (a *app) selected(c *cli.Context) (sources []workflows.Source, shard workflows.Shard, err error) {
	if c.IsSet("shard") {
		if shard, err = workflows.ParseShard(c.String("shard")); err != nil {
			return nil, shard, err
		}
	}
	if c.IsSet("suite") {
		sources, err = a.Catalog.Suite(c.String("suite"), c.Args().Slice()...)
		return sources, shard, err
	}
	names, err := c.Args().Slice(), checkOperands(c, 1, math.MaxInt)
	for i := 0; err == nil && i < len(names); i++ {
		var found []workflows.Source
		found, err = a.Catalog.Find(names[i])
		sources = append(sources, found...)
	}
	return sources, shard, err
}

// runSuite runs a suite, a shard, variants or a comparison with a baseline, and then writes
// an index of the runs in their folder.
func runSuite(c *cli.Context, runner *workflows.Runner, sources []workflows.Source, out *results, each func(reports.Run)) (err error) {
	index := reports.Index{Title: c.String("suite")}
	if index.Baseline, err = loadBaseline(c, c.IsSet("against")); err != nil {
		return err
	}
	if !c.IsSet("out") {
		name := strings.TrimSuffix(filepath.Base(cmp.Or(index.Title, "runs")), filepath.Ext(index.Title))
		runner.Out = filepath.Join(runner.Out, time.Now().Format("20060102-150405-")+name)
	}
	manifest := workflows.Manifest{Suite: index.Title, Shard: runner.Shard}
	// Mark a reused folder as unfinished, so that a killed suite does not leave the last suite's green index.
	if entries, _ := os.ReadDir(runner.Out); len(entries) > 0 {
		_, err := workflows.WriteIndex(runner.Out, reports.Index{Title: index.Title, Runs: manifest.Gaps()})
		if err = errors.Join(err, manifest.Save(runner.Out)); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	err = runner.Run(c.Context, sources, func(run reports.Run) {
		if each(run); run.Dir == "" {
			manifest.Unrun = append(manifest.Unrun, run)
		}
		_ = manifest.Save(runner.Out) // it is saved again below
	})
	if err != nil {
		return err
	}
	manifest.Finished = c.Err() == nil
	index.Runs = slices.Concat(out.runs, manifest.Gaps())
	written, err := workflows.WriteIndex(runner.Out, index)
	if err = errors.Join(err, manifest.Save(runner.Out)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		written, out.exit = nil, reports.Worse(out.exit, reports.ExitInconclusive)
	}
	t := terminal()
	if c.Bool("json") {
		t = reports.Terminal{Out: os.Stderr}
	}
	exit := reports.Worse(out.finish(c), regressions(c, t, index))
	t.Wrote(written)
	return exitStatus(exit)
}
