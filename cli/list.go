package cli

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) listCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Usage: "list the named scenarios", ArgsUsage: "[SYSTEM|GLOB]",
		Flags:        []cli.Flag{boolFlag("json", "print each scenario as one line of JSON")},
		BashComplete: complete(a.systemNames),
		Action:       withOperands(0, 1, a.list),
	}
}

func (a *app) list(c *cli.Context) error {
	all, err := a.Catalog.List()
	if err != nil {
		return err
	}
	if only := c.Args().First(); only != "" {
		all = slices.DeleteFunc(all, func(s workflows.Listing) bool {
			matches, _ := path.Match(only, s.Name)
			return !matches && only != s.System
		})
		if len(all) == 0 {
			return fmt.Errorf("no scenario matches %q", only)
		}
	}
	return printRows(c, all, func(s workflows.Listing) string {
		if s.HasUnreportedBug() {
			s.About += " (" + reports.NoUpstreamReport + ")"
		}
		return s.Name + "\t" + s.About
	})
}

func (a *app) showCommand() *cli.Command {
	return &cli.Command{
		Name: "show", Usage: "print a named scenario, a suite or a system's file, to copy and edit", ArgsUsage: "NAME|FILE",
		BashComplete: complete(a.scenarioNames),
		Action: withOperands(1, 1, func(c *cli.Context) error {
			for _, s := range a.Systems {
				if file, ok := s.(cluster.Declared); ok && strings.EqualFold(s.Name(), c.Args().First()) {
					fmt.Print(file.Declaration())
					return nil
				}
			}
			text, err := a.Catalog.Text(c.Args().First())
			fmt.Print(text)
			return err
		}),
	}
}
