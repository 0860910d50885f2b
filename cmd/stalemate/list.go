package main

import (
	"fmt"
	"os"
	"path"
	"slices"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/workflows"
)

func listCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Usage: "list the named scenarios", ArgsUsage: "[SYSTEM|GLOB]",
		Description: `Examples:
   stalemate list
   stalemate list rocksdb --json`,
		Flags:  []cli.Flag{jsonFlag("print each scenario as one line of JSON")},
		Action: list,
	}
}

func list(c *cli.Context) error {
	if _, err := operands(c, 0, 1); err != nil {
		return err
	}
	all, err := workflows.List()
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
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, s := range all {
		if !c.Bool("json") {
			fmt.Fprintf(columns, "%s\t%s\n", s.Name, s.About)
		} else if err := printJSON(s); err != nil {
			return err
		}
	}
	return columns.Flush()
}

func showCommand() *cli.Command {
	return &cli.Command{
		Name: "show", Usage: "print a named scenario, to copy and edit", ArgsUsage: "NAME",
		Description: `Example:
   stalemate show rocksdb/stale-after-flush > my.yaml`,
		BashComplete: completeScenarios,
		Action: func(c *cli.Context) error {
			names, err := operands(c, 1, 1)
			if err != nil {
				return err
			}
			source, err := workflows.Named(names[0])
			fmt.Print(source.Text)
			return err
		},
	}
}
