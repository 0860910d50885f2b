package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) verbsCommand() *cli.Command {
	return &cli.Command{
		Name: "verbs", Usage: "list the verbs, workloads and checks that a system's scenarios can use", ArgsUsage: "SYSTEM [VERB]",
		Description:  "Name one verb or workload to see what its parameters mean.",
		Flags:        []cli.Flag{boolFlag("json", "print each as one line of JSON")},
		BashComplete: complete(a.systemNames),
		Action:       withOperands(1, 2, a.verbs),
	}
}

// verbRow describes a verb, a workload or a check.
type verbRow struct {
	workflows.VerbHelp
	Params []paramRow `json:"params,omitempty"`
}

type paramRow struct {
	Name  string `json:"name"`
	Usage string `json:"usage"`
	Help  string `json:"help"`
}

func (a *app) verbs(c *cli.Context) error {
	system, err := workflows.FindSystem(c.Args().First(), a.Systems)
	if err != nil {
		return err
	}
	rows, err := verbRows(system)
	if err != nil {
		return err
	}
	if c.NArg() == 1 {
		return printRows(c, rows, verbRow.brief)
	}
	// One name can be both a verb and a workload.
	named, err := spell.Find("verb", c.Args().Get(1), rows, func(r verbRow) string { return r.Name })
	if err != nil {
		return err
	}
	return printRows(c, slices.DeleteFunc(rows, func(r verbRow) bool { return r.Name != named.Name }), verbRow.full)
}

func verbRows(system cluster.System) (rows []verbRow, err error) {
	verbs, err := workflows.Verbs(system)
	for _, check := range checker.List() {
		if !check.Always {
			verbs = append(verbs, workflows.VerbHelp{Name: check.Name, Sort: "check", Usage: check.Name, Help: check.Help})
		}
	}
	for _, v := range verbs {
		row := verbRow{VerbHelp: v}
		for _, p := range v.Params {
			row.Params = append(row.Params, paramRow{p.Name, p.Form(), p.Help})
		}
		rows = append(rows, row)
	}
	return rows, err
}

func (r verbRow) heading() string {
	text := r.Sort + "\t" + r.Usage + "\t" + r.Help
	if r.Roles != nil {
		text += " (on " + strings.Join(r.Roles, ", ") + ")"
	}
	return text
}

// brief names the parameters on one line.
func (r verbRow) brief() string {
	if r.Params == nil {
		return r.heading()
	}
	return r.heading() + "\n\t\t  " + strings.Join(namesOf(r.Params, func(p paramRow) string { return p.Name + "=" }), " ")
}

// full gives each parameter a line.
func (r verbRow) full() string {
	text := r.heading()
	for _, p := range r.Params {
		text += "\n\t  " + p.Usage + "\t" + p.Help
	}
	return text
}
