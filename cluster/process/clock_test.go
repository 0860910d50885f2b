package process_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestEveryWayOfReadingTheTimeIsSkewed(t *testing.T) {
	ctx, program := t.Context(), filepath.Join(t.TempDir(), "clocks")
	_, err := exec.LookPath("gcc")
	testenv.Need(t, err)
	testenv.Need(t, cluster.Want{}.On(process.New()).CanSkew(ctx))
	if out, err := exec.CommandContext(ctx, "gcc", "-o", program, "testdata/clocks.c", "-pthread", "-lm").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	sandbox, err := process.New().Open(ctx, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer sandbox.Close(ctx)
	for _, hours := range []int{2, -3, 0} {
		log := filepath.Join(t.TempDir(), "log")
		node, err := sandbox.Add(ctx, cluster.NodeSpec{Name: "node", Log: log, Intercept: cluster.Interception{Clock: true}})
		if err != nil {
			t.Fatal(err)
		}
		if hours != 0 {
			if _, err := node.(cluster.Skewer).Skew(ctx, time.Duration(hours)*time.Hour); err != nil {
				t.Fatal(err)
			}
		}
		var monotonic unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &monotonic)
		// The shell forks, and its child becomes another program.
		script := fmt.Sprintln(program, time.Now().Unix(), monotonic.Sec, "; exit")
		if err := node.Start(ctx, cluster.Command{Path: "sh", Args: []string{"-c", script}}); err != nil {
			t.Fatal(err)
		}
		select {
		case <-node.Process().Done:
		case <-time.After(time.Minute):
			t.Fatalf("at %+d h, a short wait did not end", hours)
		}
		var want strings.Builder
		for way := range strings.FieldsSeq("clock_gettime coarse gettimeofday with-zone time stored-time direct-clock_gettime direct-gettimeofday direct-time") {
			fmt.Fprintln(&want, way, hours)
		}
		want.WriteString("early 0\nmonotonic 0\nbad-clock 1\n")
		if got, _ := os.ReadFile(log); string(got) != want.String() {
			t.Errorf("at %+d h it printed\n%swant\n%s", hours, got, &want)
		}
	}
}
