package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows"
)

// clusterFlags are those of every command that starts a cluster.
func (a *app) clusterFlags() []cli.Flag {
	return []cli.Flag{
		a.runtimeFlag(),
		&cli.StringFlag{Name: "image", Usage: "run containers from `IMAGE`, not one made of this machine's libraries"},
		&cli.StringSliceFlag{Name: "release", Usage: "test the published releases `V[,V...]`; SYSTEM=V says whose"},
		&cli.StringFlag{Name: "build", Usage: "test your own build at `PATH`"},
		&cli.Int64Flag{Name: "seed", Base: 10, Usage: "fix every random choice with `N`", DefaultText: "random"},
		&cli.StringSliceFlag{Name: "set", KeepSpace: true, Usage: "override a field of the scenario, as `FIELD=YAML`"},
		&cli.StringFlag{Name: "out", Value: "runs", Usage: "put run folders in `DIR`"},
	}
}

func (a *app) runtimeFlag() cli.Flag {
	return &cli.StringFlag{Name: "runtime", Value: "auto", Usage: "`" + strings.Join(a.runtimeNames(), "|") + "`; auto takes the first on this machine that is available"}
}

func againstFlag() cli.Flag {
	return &cli.StringFlag{Name: "against", Usage: "also run on the release or build `V|PATH`, and fail only on what is worse than there"}
}

// newRunner reads clusterFlags, and whichever of --against, --repeat and judgeFlags the command has.
func (a *app) newRunner(c *cli.Context) (r *workflows.Runner, err error) {
	r = &workflows.Runner{
		Systems: a.Systems, Catalog: a.Catalog, Image: c.String("image"), Out: c.String("out"), Build: c.String("build"),
		Against: c.String("against"), Repeat: c.Int("repeat"), Overrides: c.StringSlice("set"), Progress: a.progress,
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
	r.Runtime, err = a.pickRuntime(c)
	return r, err
}

// runtimeNames are the values of --runtime.
func (a *app) runtimeNames() []string {
	return append([]string{"auto"}, namesOf(a.Runtimes(""), cluster.Runtime.Name)...)
}

// allowedRuntimes returns the one that --runtime names, or else all but the remote ones.
func (a *app) allowedRuntimes(c *cli.Context) (allowed []cluster.Runtime, err error) {
	all := a.Runtimes(c.String("image"))
	i, err := spell.Match("runtime", c.String("runtime"), a.runtimeNames())
	allowed = slices.DeleteFunc(slices.Clone(all), isRemote)
	if i > 0 {
		allowed = all[i-1 : i]
	}
	for i := 0; err == nil && i < len(allowed); i++ {
		allowed[i], err = locate(c, allowed[i])
	}
	return allowed, err
}

// pickRuntime returns the first available runtime of those that the flags allow.
func (a *app) pickRuntime(c *cli.Context) (cluster.Runtime, error) {
	if c.IsSet("attach") {
		return a.attachedRuntime(c)
	}
	allowed, err := a.allowedRuntimes(c)
	if err != nil {
		return nil, err
	}
	if len(allowed) == 0 {
		return nil, errors.New("name a --runtime")
	} else if isRemote(allowed[0]) && !slices.Contains([]string{"run", "explore", "sweep"}, c.Command.Name) {
		return nil, fmt.Errorf("only run, explore and sweep work with --runtime %s", allowed[0].Name())
	}
	if c.IsSet("image") {
		allowed = slices.DeleteFunc(slices.Clone(allowed), func(r cluster.Runtime) bool { return !runsContainers(r) })
		err = errors.New("--image needs a --runtime that runs containers")
	}
	why := "it is available"
	for _, r := range allowed {
		if runsContainers(r) {
			why = "an engine answers"
		}
		if err = r.Available(c.Context); err == nil {
			if len(allowed) > 1 {
				a.progress.Note(fmt.Sprintf("runtime: %s, since %s", r.Name(), why))
			}
			return r, nil
		}
		why = r.Name() + " is not available"
		if runsContainers(r) {
			why = "no engine answers"
		}
		why += " (see " + a.Name + " doctor)"
	}
	return nil, err
}

func runsContainers(r cluster.Runtime) bool {
	return isRemote(r) || cluster.Want{}.On(r).Abilities().Images
}

func namesOf[T any](all []T, name func(T) string) (names []string) {
	for _, item := range all {
		names = append(names, name(item))
	}
	return names
}
