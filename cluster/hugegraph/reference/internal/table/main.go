// Command table measures each row of the lease proposal's table, and prints it
// beside the published figure. From the repository's root:
//
//	go run ./cluster/hugegraph/reference/internal/table [-release 1.5.0] [-idle 10m] [RUN...]
//
// Given run folders, it tabulates those and runs nothing.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"time"
)

func main() {
	var o options
	flag.StringVar(&o.release, "release", "reference", "the `release` to measure")
	flag.StringVar(&o.runtime, "runtime", "process", "docker or process")
	flag.DurationVar(&o.idle, "idle", time.Minute, "how long the idle row lasts; the proposal's was 10m")
	flag.StringVar(&o.out, "out", "runs/lease-table", "where the run `folders` go")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := tabulate(ctx, o, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func tabulate(ctx context.Context, o options, folders []string) (err error) {
	if len(folders) == 0 {
		if folders, err = runAll(ctx, o); err != nil {
			return err
		}
	}
	runs := map[string]*run{}
	for _, folder := range folders {
		r, err := load(folder)
		if err != nil {
			return err
		}
		runs[r.Scenario] = r
	}
	fmt.Println("| Scenario | Published | Measured | Verdict | Target |\n|---|---|---|---|---|")
	for _, row := range rows {
		r := runs[row.name()]
		if r == nil {
			fmt.Printf("| `%s` | %s | not run | | |\n", row.scenario, row.published)
			continue
		}
		figure, met := row.measure(r)
		target := "missed"
		if met && r.Verdict == "held" {
			target = "met"
		}
		fmt.Printf("| `%s` | %s | %s: %s | %s | %s |\n", row.scenario, row.published, r.Release, figure, r.verdict(), target)
	}
	return nil
}
