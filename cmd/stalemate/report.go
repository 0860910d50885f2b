package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "rebuild a run's report, or set several runs side by side", ArgsUsage: "RUN|FOLDER|HISTORY...",
		Description: `A folder stands for all the runs below it. Without --out, the report goes in the one folder named.
Examples:
   stalemate report runs/20261225-120000-rocksdb-chaos-11.8.1
   stalemate report runs/*bench* --out compared.html --out latency.csv
   stalemate report shard-1 shard-2 --out night --baseline last-night --gate`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "out", KeepSpace: true, Usage: "write `FILE` (.html, .xml, .md, .csv or .hlog), or an index in a folder; repeatable"},
			&cli.StringFlag{Name: "keep", Usage: "add the results to `DIR`, as a baseline for the next 30 days"},
			&cli.BoolFlag{Name: "gate", Usage: "exit as the runs did, and with 3 if a shard is missing", DisableDefaultText: true},
		}, baselineFlags()),
		Action: report,
	}
}

func report(c *cli.Context) error {
	names, err := operands(c, 1, math.MaxInt)
	if err != nil {
		return err
	}
	archive, err := workflows.Load(c.Context, names...)
	if err != nil {
		return err
	}
	if archive.Baseline, err = loadBaseline(c); err != nil {
		return err
	}
	outs, written := c.StringSlice("out"), []string(nil)
	if info, err := os.Stat(names[0]); len(outs) == 0 && (len(names) > 1 || err != nil || !info.IsDir()) || slices.Contains(outs, "") {
		return errors.New("say where the report goes, as in --out report.html")
	}
	switch {
	case len(outs) > 0:
	case archive.Single():
		written = []string{filepath.Join(names[0], reports.PageFile)}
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
	if len(archive.Runs) > 1 {
		terminal().Summary(archive.Runs)
	}
	exit := compare(c, terminal(), archive.Index)
	terminal().Wrote(written)
	if c.Bool("gate") {
		exit = reports.Worse(exit, archive.Exit())
	}
	return exitStatus(exit)
}

func baselineFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "baseline", Usage: "flag p50 and p99 regressions against the runs in `DIR`"},
		&cli.BoolFlag{Name: "fail-on-regression", Usage: "and exit with 1 if there is one", DisableDefaultText: true},
	}
}

// loadBaseline returns nil if none was asked for.
func loadBaseline(c *cli.Context) ([]reports.Run, error) {
	if c.IsSet("baseline") {
		return workflows.LoadBaseline(c.Context, c.String("baseline"))
	}
	if c.Bool("fail-on-regression") {
		return nil, fmt.Errorf("--fail-on-regression needs --baseline; see stalemate %s --help", c.Command.Name)
	}
	return nil, nil
}

// compare shows how some runs stand against their baseline, and returns the exit status for that.
func compare(c *cli.Context, t reports.Terminal, x reports.Index) int {
	if x.Baseline == nil {
		return reports.ExitOK
	}
	comparison := x.Compare()
	if t.Comparison(comparison); len(comparison.Regressions) > 0 && c.Bool("fail-on-regression") {
		return reports.ExitViolated
	}
	return reports.ExitOK
}
