package main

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

func upCommand() *cli.Command {
	return &cli.Command{
		Name: "up", Usage: "leave a cluster running, and take steps from standard input", ArgsUsage: "SYSTEM",
		Description: `Type steps as in a scenario, one a line. Ctrl-C or "quit" removes the cluster, and
leaves a run folder with the history and the steps.

Examples:
   stalemate up rocksdb
   stalemate up hugegraph --set cluster.servers=2`,
		Flags:  clusterFlags(),
		Action: up,
	}
}

func up(c *cli.Context) error {
	args, err := operands(c, 1, 1)
	if err != nil {
		return err
	}
	progress := reports.NewProgress(os.Stderr)
	defer progress.Close()
	runner, err := newRunner(c, progress)
	if err != nil {
		return err
	}
	failure, err := runner.Up(c.Context, args[0], os.Stdin, console{progress})
	if failure == nil {
		return err
	}
	console{progress}.Failed(failure)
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

func (console) Done(op history.Op) {
	words := append([]string{string(op.Kind), op.Node, op.Peer, op.Key, op.Prefix}, op.Args...)
	var found []string
	for _, item := range op.Items {
		found = append(found, item.Key+"="+shown(item.Value))
	}
	switch {
	case op.Outcome != history.OK && (op.Kind == history.Get || op.Kind == history.Scan):
	case op.Members != nil:
		found = []string{fmt.Sprint(op.Members)}
	case op.Value != nil || op.Kind == history.Get:
		found = []string{shown(op.Value)}
	}
	took := time.Duration(*op.Return - op.Call).Round(10 * time.Microsecond)
	line := fmt.Sprintf("%s: %s %s %s %s (%s)", squeeze(strings.Join(words, " ")), op.Outcome, strings.Join(found, " "), op.Proof, op.Error, took)
	// What a node said must not steer the terminal.
	quoted := strconv.QuoteToGraphic(squeeze(line))
	fmt.Println(strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`))
}

func shown(value *string) string {
	if value == nil {
		return "absent"
	}
	return *value
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
