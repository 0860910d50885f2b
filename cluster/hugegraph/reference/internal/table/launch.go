package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// together is how many of the reference's clusters run at once. They mostly sleep.
const together = 4

type options struct {
	release, runtime, out string
	idle                  time.Duration
}

// runAll builds stalemate, runs each row's scenario with it, and returns the folders.
func runAll(ctx context.Context, o options) ([]string, error) {
	scratch, err := os.MkdirTemp("", "lease-table")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "stalemate")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/stalemate-dev/stalemate/cmd/stalemate").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building stalemate: %w\n%s", err, out)
	}
	folders := make([]string, len(rows))
	for _, alone := range []bool{true, false} {
		runs, ctx := errgroup.WithContext(ctx)
		if runs.SetLimit(together); alone || o.release != "reference" {
			runs.SetLimit(1)
		}
		for i, row := range rows {
			if row.alone == alone {
				runs.Go(func() (err error) {
					folders[i], err = runRow(ctx, o, binary, row)
					return err
				})
			}
		}
		if err := runs.Wait(); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

func runRow(ctx context.Context, o options, binary string, row row) (folder string, err error) {
	text, err := exec.CommandContext(ctx, binary, "show", row.name()).Output()
	if err != nil {
		return "", fmt.Errorf("stalemate show %s: %w", row.name(), err)
	}
	file := filepath.Join(filepath.Dir(binary), row.scenario+".yaml")
	if err := os.WriteFile(file, []byte(row.adapt(string(text), o.idle)), 0o600); err != nil {
		return "", err
	}
	fmt.Fprintln(os.Stderr, "running", row.name())
	var stderr strings.Builder
	command := exec.CommandContext(ctx, binary, "run", file, "--json", "--release", o.release, "--runtime", o.runtime, "--out", o.out)
	command.Stderr, command.Cancel = &stderr, func() error { return command.Process.Signal(os.Interrupt) }
	// A violation is a result like any other, so only the lack of one is an error.
	line, err := command.Output()
	var result struct{ Dir string }
	if json.Unmarshal(line, &result) != nil || result.Dir == "" {
		return "", fmt.Errorf("%s gave no run: %w\n%s%s", row.name(), cmp.Or(err, errors.New("no folder")), line, stderr.String())
	}
	return result.Dir, nil
}

var stepList = regexp.MustCompile(`\nsteps:\n(?: .*\n)+`)

// adapt makes the changes that a measurement needs and a check does not.
func (r row) adapt(scenario string, idle time.Duration) string {
	if r.probe != "" {
		scenario = strings.Replace(scenario, "\nsteps:\n", "\nsteps:\n  - "+r.probe+"\n", 1)
	}
	if r.idles {
		scenario = stepList.ReplaceAllString(scenario, "\nsteps: [scan server, sleep "+idle.String()+", scan server]\n")
		scenario = strings.Replace(scenario, "staleness: 12s", "staleness: false", 1) // there is no DDL to be stale about
	}
	return "name: " + r.name() + "\n" + scenario
}
