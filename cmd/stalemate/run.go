package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

const maxRepeat = 10_000

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "run scenarios, check them and report", ArgsUsage: "NAME|GLOB|FILE...",
		Description: `Examples:
   stalemate run rocksdb/stale-after-flush
   stalemate run 'rocksdb/*' --runtime process --release 10.2.1,11.8.1
   stalemate run --suite nightly --shard 1/2 --out night
   stalemate run my.yaml --seed 7 --set cluster.secondaries=3
   stalemate run 'rocksdb/*' --build ./librocksdb.so --against 11.8.1 --fixes 'rocksdb/stale-*'`,
		Flags: slices.Concat(clusterFlags(), []cli.Flag{
			&cli.IntFlag{Name: "repeat", Value: 1, Base: 10, Usage: "run each scenario `N` times, with seeds that count up"},
			againstFlag(),
		}, suiteFlags(), baselineFlags(), judgeFlags()),
		BashComplete: completeScenarios,
		Action:       run,
	}
}

// clusterFlags are those of every command that starts a cluster.
func clusterFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "runtime", Value: "auto", Usage: "`auto|docker|process`; auto takes containers when an engine answers"},
		&cli.StringFlag{Name: "image", Usage: "run containers from `IMAGE`, not one made of this machine's libraries"},
		&cli.StringSliceFlag{Name: "release", Usage: "test the published releases `V[,V...]`; SYSTEM=V says whose"},
		&cli.StringFlag{Name: "build", Usage: "test your own build at `PATH`"},
		&cli.Int64Flag{Name: "seed", Base: 10, Usage: "fix every random choice with `N`", DefaultText: "random"},
		&cli.StringSliceFlag{Name: "set", KeepSpace: true, Usage: "override a field of the scenario, as `FIELD=YAML`"},
		&cli.StringFlag{Name: "out", Value: "runs", Usage: "put run folders in `DIR`"},
	}
}

func againstFlag() cli.Flag {
	return &cli.StringFlag{Name: "against", Usage: "also run on the release or build `V|PATH`, and fail only on what is worse than there"}
}

func run(c *cli.Context) error {
	sources, shard, err := selected(c)
	if err != nil {
		return err
	}
	if n := c.Int("repeat"); n < 1 || n > maxRepeat {
		return fmt.Errorf("--repeat is %d; the limit is 1 to %d", n, maxRepeat)
	}
	progress := reports.NewProgress(os.Stderr)
	defer progress.Close()
	runner, err := newRunner(c, progress)
	if err != nil {
		return err
	}
	runner.Repeat, runner.Shard = c.Int("repeat"), shard
	out := results{json: c.Bool("json")}
	each := func(run reports.Run) {
		progress.Clear()
		out.add(run)
	}
	if slices.ContainsFunc([]string{"suite", "shard", "baseline", "fail-on-regression"}, c.IsSet) {
		return runSuite(c, runner, sources, &out, each)
	}
	if err := runner.Run(c.Context, sources, each); err != nil {
		return err
	}
	return out.finish(c)
}

// newRunner reads clusterFlags, and judgeFlags if the command has them.
func newRunner(c *cli.Context, progress cluster.Progress) (r *workflows.Runner, err error) {
	r = &workflows.Runner{
		Systems: systems(), Image: c.String("image"), Out: c.String("out"), Build: c.String("build"),
		Against: c.String("against"), Overrides: c.StringSlice("set"), Progress: progress,
	}
	for _, list := range c.StringSlice("release") {
		r.Releases = append(r.Releases, strings.Split(strings.ReplaceAll(list, " ", ""), ",")...)
	}
	if c.IsSet("seed") {
		r.Seed = new(c.Int64("seed"))
	}
	switch {
	case slices.Contains(r.Releases, ""), c.IsSet("build") && r.Build == "", c.IsSet("against") && r.Against == "":
		return nil, errors.New("--release, --build or --against has an empty value")
	case r.Build != "" && r.Releases != nil:
		return nil, errors.New("--build replaces --release; give one of them, and --against to compare with another")
	case r.Releases != nil && c.IsSet("known-as"):
		return nil, errors.New("--known-as goes with --build, not --release")
	}
	if r.Judge, err = newJudge(c); err != nil {
		return nil, err
	}
	r.Runtime, err = pickRuntime(c, progress)
	return r, err
}

func pickRuntime(c *cli.Context, progress cluster.Progress) (cluster.Runtime, error) {
	all, names := runtimes(c.String("image")), []string{"auto"}
	for _, r := range all {
		names = append(names, r.Name())
	}
	i, err := spell.Match("runtime", c.String("runtime"), names)
	if err != nil {
		return nil, err
	}
	if c.IsSet("image") {
		if i > 1 {
			return nil, errors.New("--image needs --runtime docker")
		}
		i = 1
	}
	if i > 0 {
		return all[i-1], all[i-1].Available(c.Context)
	}
	why := "an engine answers"
	for _, r := range all {
		if err = r.Available(c.Context); err == nil {
			progress.Note(fmt.Sprintf("runtime: %s, since %s", r.Name(), why))
			return r, nil
		}
		why = "no engine answers (see stalemate doctor)"
	}
	return nil, err
}
