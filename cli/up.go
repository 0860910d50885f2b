package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func (a *app) upCommand() *cli.Command {
	return &cli.Command{
		Name: "up", Usage: "leave a cluster running, and take steps from standard input", ArgsUsage: "SYSTEM",
		Description: `Type steps as in a scenario, one a line. Ctrl-C or "quit" removes the cluster, prints
the verdict, and leaves a run folder with the history and the steps. Ask for
checks as in --set checks.staleness=12s. The verdict does not change the exit status.`,
		Flags:        a.clusterFlags(),
		BashComplete: complete(a.systemNames),
		Action:       withOperands(1, 1, a.up),
	}
}

func (a *app) up(c *cli.Context) error {
	runner, err := a.newRunner(c)
	if err != nil {
		return err
	}
	failure, err := runner.Up(c.Context, c.Args().First(), os.Stdin, console{a.progress})
	if failure == nil {
		return err
	}
	console{a.progress}.Failed(failure)
	return exitStatus(reports.ExitInconclusive)
}

// console prints what happens on standard output, and mistakes on standard error.
type console struct{ progress *reports.Progress }

func (c console) Ready(nodes []workflows.Endpoint, dir string) {
	c.progress.Clear()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, n := range nodes {
		fmt.Fprintf(table, "%s\tpid %d\t%s\t%s\n", n.Name, n.PID, n.Data, strings.Join(n.Addresses, "  "))
	}
	table.Flush()
	fmt.Printf("History and logs are in %s. Type steps, one a line; Ctrl-C or \"quit\" ends the cluster.\n", dir)
}

func (c console) Failed(err error) {
	c.progress.Clear()
	reports.Terminal{Out: os.Stderr}.Error(err)
}

func (c console) Result(run reports.Run) {
	c.progress.Clear()
	terminal().Run(run)
}

func (console) Done(op history.Op) {
	words := append([]string{string(op.Kind), op.Node, op.Peer, op.Key, op.Prefix}, op.Args...)
	var found []string
	for _, item := range op.Items {
		found = append(found, item.Key+"="+valueOrAbsent(item.Value))
	}
	switch {
	case op.Outcome != history.OK && (op.Kind == history.Get || op.Kind == history.Scan):
	case op.Members != nil:
		found = []string{fmt.Sprint(op.Members)}
	case op.Value != nil || op.Kind == history.Get:
		found = []string{valueOrAbsent(op.Value)}
	}
	took := time.Duration(*op.Return - op.Call).Round(10 * time.Microsecond)
	line := fmt.Sprintf("%s: %s %s %s %s (%s)", singleSpaced(strings.Join(words, " ")), op.Outcome, strings.Join(found, " "), op.Proof, op.Error, took)
	// Escape control characters, since part of the line comes from a node.
	quoted := strconv.QuoteToGraphic(singleSpaced(line))
	fmt.Println(strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`))
}

func valueOrAbsent(value *string) string {
	if value == nil {
		return "absent"
	}
	return *value
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }
