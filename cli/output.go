package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
)

func printJSON[T any](value T) error {
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

func terminal() reports.Terminal {
	return reports.Terminal{Out: os.Stdout, Color: reports.Interactive(os.Stdout) && os.Getenv("NO_COLOR") == ""}
}

// printResult prints a result as text, or as JSON under --json. It returns the
// result's exit status, which is inconclusive at best if the JSON was not written.
func printResult[T any](c *cli.Context, result T, exit int, asText func(reports.Terminal, T)) int {
	if !c.Bool("json") {
		asText(terminal(), result)
	} else if printJSON(result) != nil {
		return reports.Worse(exit, reports.ExitInconclusive)
	}
	return exit
}

// printRows prints each row as text, with its tabs lined up, or as JSON under --json.
func printRows[T any](c *cli.Context, rows []T, asText func(T) string) error {
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if !c.Bool("json") {
			fmt.Fprintln(columns, asText(row))
		} else if err := printJSON(row); err != nil {
			return err
		}
	}
	return columns.Flush()
}

// results prints runs as they come, and keeps their exit status.
type results struct {
	runs []reports.Run
	exit int
}

func (r *results) add(c *cli.Context, run reports.Run) {
	r.runs = append(r.runs, run)
	r.exit = reports.Worse(r.exit, run.Exit)
	if (run.Upgrade != nil || run.Exit == reports.ExitOK && c.IsSet("vary")) && !c.Bool("json") {
		return // the summary has its figures, or its part in the decision
	}
	r.exit = reports.Worse(r.exit, printResult(c, run, run.Exit, reports.Terminal.Run))
}

// finish is finishWith for runs that have no index.
func (r *results) finish(c *cli.Context) int {
	index := reports.Index{Runs: r.runs}
	compareSpeed(c, &index)
	return r.finishWith(c, index, nil)
}

// finishWith prints the summary, names the files that were written, and returns the exit status.
// After Ctrl-C that is inconclusive at best, since some scenarios did not run.
func (r *results) finishWith(c *cli.Context, index reports.Index, written []string) int {
	t := terminal()
	if c.Bool("json") {
		t = reports.Terminal{Out: os.Stderr}
	}
	defer t.Wrote(written)
	if (len(r.runs) > 1 || c.IsSet("against") || c.IsSet("vary")) && !c.Bool("json") {
		t.Summary(index)
	} else {
		t.Speed(index)
	}
	if c.Err() != nil {
		fmt.Fprintln(os.Stderr, "interrupted")
		return reports.Worse(r.exit, reports.ExitInconclusive)
	}
	return r.exit
}
