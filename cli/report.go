package cli

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/internal/ownfile"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "rebuild a run's report, or set several runs side by side", ArgsUsage: "RUN|FOLDER|HISTORY...",
		Description: "A folder stands for all the runs below it. Without --out, the report goes in the one folder named.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "out", KeepSpace: true, Usage: "write `FILE` (.html, .xml, .md, .csv or .hlog), or an index in a folder; repeatable"},
			&cli.StringFlag{Name: "keep", Usage: "add the results to `DIR`, as a baseline for the next 30 days"},
			boolFlag("gate", "exit as the runs did, and with 3 if a shard is missing"),
		}, baselineFlags()),
		Action: withOperands(1, math.MaxInt, report),
	}
}

func report(c *cli.Context) error {
	names := runOperands(c)
	archive, err := workflows.Judge{}.Load(c.Context, names...)
	if err != nil {
		return err
	}
	if archive.Baseline, err = loadBaseline(c, slices.ContainsFunc(archive.Runs, twoSided)); err != nil {
		return err
	}
	exit := compareSpeed(c, &archive.Index)
	outs, written := c.StringSlice("out"), []string(nil)
	if info, err := os.Stat(names[0]); len(outs) == 0 && (len(names) > 1 || err != nil || !info.IsDir()) || slices.Contains(outs, "") {
		return errors.New("say where the report goes, as in --out report.html")
	}
	switch {
	case len(outs) > 0:
	case archive.Single():
		written = []string{ownfile.Pick(filepath.Join(names[0], reports.PageFile))}
	default:
		outs = names
	}
	if written != nil || !archive.Single() {
		if err := archive.Rebuild(); err != nil {
			return err
		}
	}
	for _, out := range outs {
		files, err := archive.Write(out)
		if err != nil {
			return err
		}
		written = append(written, files...)
	}
	if dir := c.String("keep"); dir != "" {
		if err := archive.Keep(dir); err != nil {
			return err
		}
	}
	if len(archive.Runs) > 1 || slices.ContainsFunc(archive.Runs, twoSided) {
		terminal().Summary(archive.Index)
	} else {
		terminal().Speed(archive.Index)
	}
	terminal().Wrote(written)
	if c.Bool("gate") {
		exit = reports.Worse(exit, archive.Exit())
	}
	return exitStatus(exit)
}

// runOperands leaves out the index page that a shell's runs/* brings in with the runs' folders.
func runOperands(c *cli.Context) []string {
	if names := slices.DeleteFunc(c.Args().Slice(), func(name string) bool { return filepath.Base(name) == reports.IndexFile }); len(names) > 0 {
		return names
	}
	return c.Args().Slice()
}

func twoSided(r reports.Run) bool { return r.Against != nil }

func baselineFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "baseline", Usage: "flag p50 and p99 regressions against the runs in `DIR`"},
		boolFlag("fail-on-regression", "and exit with 1 if there is one, or if a run is slower than the side that it ran against"),
	}
}

// loadBaseline returns nil if none was asked for.
func loadBaseline(c *cli.Context, against bool) ([]reports.Run, error) {
	if c.IsSet("baseline") {
		dir := c.String("baseline")
		runs, err := workflows.LoadBaseline(c.Context, dir)
		if errors.Is(err, fs.ErrNotExist) && c.IsSet("keep") && filepath.Clean(c.String("keep")) == filepath.Clean(dir) {
			return []reports.Run{}, nil // this is the first night
		}
		return runs, err
	}
	if c.Bool("fail-on-regression") && !against {
		return nil, usageError(c, errors.New("--fail-on-regression needs --baseline or --against"))
	}
	return nil, nil
}

// compareSpeed fills in the index's Comparison, and returns the exit status for that.
func compareSpeed(c *cli.Context, x *reports.Index) int {
	workflows.CompareSpeed(x, c.Bool("fail-on-regression"))
	if x.Comparison == nil {
		return reports.ExitOK
	}
	return x.Comparison.Exit
}
