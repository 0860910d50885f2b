package clustertest_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

// One scenario runs on a release that has its bug, and on the correct one.
func Example() {
	sources, err := workflows.Catalog{clustertest.Scenarios()}.Find("memory/stale-after-flush")
	if err != nil {
		log.Fatal(err)
	}
	out, err := os.MkdirTemp("", "runs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(out)
	runner := workflows.Runner{
		Systems: []cluster.System{new(clustertest.System)}, Runtime: new(clustertest.Runtime),
		Releases: []string{"1.0.0", clustertest.CorrectRelease}, Out: out,
	}
	err = runner.Run(context.Background(), sources, func(run reports.Run) {
		fmt.Println(run.Release, run.Verdict)
		for _, finding := range run.Findings {
			fmt.Println(" ", finding.Kind, "on", finding.Node)
		}
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// 1.0.0 violated
	//   stale-read on replica-0
	// 2.0.0 held
}

// A system's own test needs only this call, with that system and a real runtime.
func ExampleTestSystem() {
	err := clustertest.TestSystem(context.Background(), clustertest.SystemTest{
		System: new(clustertest.System), Runtime: new(clustertest.Runtime), Settings: "replicas: 2",
	})
	fmt.Println(err)
	// Output: <nil>
}
