package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/reports"
)

func jsonFlag(usage string) cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: usage, DisableDefaultText: true}
}

func printJSON[T any](value T) error {
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

func terminal() reports.Terminal {
	return reports.Terminal{Out: os.Stdout, Color: reports.Interactive(os.Stdout) && os.Getenv("NO_COLOR") == ""}
}

// results prints runs as they come, as text or as JSON.
type results struct {
	json bool
	runs []reports.Run
	exit int
}

func (r *results) add(run reports.Run) {
	r.runs, r.exit = append(r.runs, run), reports.Worse(r.exit, run.Exit)
	if !r.json {
		terminal().Run(run)
	} else if printJSON(run) != nil {
		r.exit = reports.Worse(r.exit, reports.ExitInconclusive)
	}
}

// finish sums the runs up. Having been interrupted, it cannot speak for the rest.
func (r *results) finish(c *cli.Context) error {
	if (len(r.runs) > 1 || c.IsSet("against")) && !r.json {
		terminal().Summary(r.runs)
	}
	if c.Err() != nil {
		fmt.Fprintln(os.Stderr, "interrupted")
		r.exit = reports.Worse(r.exit, reports.ExitInconclusive)
	}
	return exitStatus(r.exit)
}
