package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "say what this machine can run, and how to get the rest",
		Description: `Examples:
   stalemate doctor
   stalemate doctor --json`,
		Flags:  []cli.Flag{jsonFlag("print each line as JSON")},
		Action: doctor,
	}
}

func doctor(c *cli.Context) error {
	if _, err := operands(c, 0, 0); err != nil {
		return err
	}
	var all []cluster.Diagnosis
	for _, r := range runtimes("") {
		d := cluster.Diagnosis{Subject: r.Name() + " runtime", OK: true, Detail: "ready"}
		if err := r.Available(c.Context); err != nil {
			d.OK, d.Detail = false, err.Error()
		}
		all = append(all, d)
	}
	for _, s := range systems() {
		all = append(all, s.Diagnose(c.Context)...)
	}
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, d := range all {
		state := "missing"
		if d.OK {
			state = "ok"
		}
		if !c.Bool("json") {
			fmt.Fprintf(columns, "%s\t%s\t%s\n", state, d.Subject, d.Detail)
		} else if err := printJSON(d); err != nil {
			return err
		}
	}
	return columns.Flush()
}

func cleanCommand() *cli.Command {
	return &cli.Command{
		Name: "clean", Usage: "remove what dead runs left",
		Description: `Removes the containers, networks and scratch folders of runs whose harness has
died. Live runs, run folders and the cache are left alone. Example:
   stalemate clean`,
		Action: func(c *cli.Context) error {
			if _, err := operands(c, 0, 0); err != nil {
				return err
			}
			removed, err := workflows.Clean(c.Context, runtimes("")...)
			for _, thing := range removed {
				fmt.Println("removed", thing)
			}
			if err != nil {
				fmt.Fprintln(os.Stderr, err)
				return exitStatus(reports.ExitInconclusive)
			}
			if len(removed) == 0 {
				fmt.Println("nothing to remove")
			}
			return nil
		},
	}
}
