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
		&cli.StringSliceFlag{Name: "except", Usage: "leave out the scenarios that match `GLOB`"},
		boolFlag("resume", "keep the results that --out already has, and run only the rest"),
	}
}

// selected returns the scenarios that the operands and suiteFlags name.
func (a *app) selected(c *cli.Context) (sources []workflows.Source, shard workflows.Shard, err error) {
	if c.IsSet("shard") {
		if shard, err = workflows.ParseShard(c.String("shard")); err != nil {
			return nil, shard, err
		}
	}
	if sources, err = a.named(c); err == nil {
		sources, err = workflows.Except(sources, c.StringSlice("except")...)
	}
	return sources, shard, err
}

func (a *app) named(c *cli.Context) (sources []workflows.Source, err error) {
	if c.IsSet("suite") {
		return a.Catalog.Suite(c.String("suite"), c.Args().Slice()...)
	}
	names, err := c.Args().Slice(), checkOperands(c, 1, math.MaxInt)
	for i := 0; err == nil && i < len(names); i++ {
		var found []workflows.Source
		found, err = a.Catalog.Find(names[i])
		sources = append(sources, found...)
	}
	return sources, err
}

// suiteRun runs scenarios in a folder, and lists in the manifest the results that have no folder there.
type suiteRun func(dir string, manifest *workflows.Manifest, each func(reports.Run)) error

func runHere(c *cli.Context, runner *workflows.Runner, sources []workflows.Source) suiteRun {
	return func(dir string, manifest *workflows.Manifest, each func(reports.Run)) error {
		return runner.Run(c.Context, sources, func(run reports.Run) {
			each(run)
			if run.Dir == "" {
				manifest.Unrun = append(manifest.Unrun, run)
			}
			_ = manifest.Save(dir) // it is saved again at the end
		})
	}
}

// markUnfinished is for a folder that is used again, so that a killed suite does not leave the last one's green index.
func markUnfinished(dir string, manifest workflows.Manifest) error {
	if entries, _ := os.ReadDir(dir); len(entries) == 0 {
		return nil
	}
	_, err := workflows.WriteIndex(dir, reports.Index{Title: manifest.Suite, Runs: manifest.Gaps()})
	if err = errors.Join(err, manifest.Save(dir)); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// markUnfinishedPage writes the page that stands until the last run has ended, and reports whether it could.
func markUnfinishedPage(dir string, manifest workflows.Manifest) bool {
	_, err := workflows.WritePage(dir, reports.Index{Title: manifest.Suite, Runs: manifest.Gaps()})
	return err == nil
}

// runSuite runs a suite, a shard, variants or a comparison with a baseline, and then writes
// an index of the runs in their folder.
func (a *app) runSuite(c *cli.Context, runner *workflows.Runner, run suiteRun) (err error) {
	index := reports.Index{Title: c.String("suite")}
	if index.Baseline, err = loadBaseline(c, c.IsSet("against")); err != nil {
		return err
	}
	if !c.IsSet("out") {
		name := strings.TrimSuffix(filepath.Base(cmp.Or(index.Title, "runs")), filepath.Ext(index.Title))
		runner.Out = filepath.Join(runner.Out, time.Now().Format("20060102-150405-")+name)
	}
	manifest := workflows.Manifest{Suite: index.Title, Shard: runner.Shard}
	if err := markUnfinished(runner.Out, manifest); err != nil {
		return err
	}
	runner.Index = func(int) bool { return markUnfinishedPage(runner.Out, manifest) }
	var out results
	err = run(runner.Out, &manifest, func(result reports.Run) {
		a.progress.Clear()
		out.add(c, result)
	})
	if err != nil {
		return err
	}
	manifest.Finished = c.Err() == nil
	index.Runs = slices.Concat(out.runs, manifest.Gaps())
	out.exit = reports.Worse(out.exit, compareSpeed(c, &index))
	written, err := workflows.WriteIndex(runner.Out, index)
	if err = errors.Join(err, manifest.Save(runner.Out)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		written, out.exit = nil, reports.Worse(out.exit, reports.ExitInconclusive)
	}
	return exitStatus(out.finishWith(c, index, written))
}
