package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var otherBinary = flag.String("other", "", "another stalemate binary, beside which BenchmarkCommands times this one")

// timedCommand is a command line. In it, RUN stands for the folder of a run of the scenario, and FILE for its file.
type timedCommand struct{ name, line string }

var timedCommands = []timedCommand{
	{"run", "run FILE --runtime process"},
	{"check", "check RUN"},
	{"report", "report RUN"},
	{"shrink", "shrink FILE --runtime process"},
	{"export", "export FILE --runtime process"},
	{"bisect", "bisect FILE --releases 11.8.1..11.14.0 --runtime process"},
	{"doctor", "doctor"},
	{"sweep-cuts", "sweep FILE --faults power-cut --runtime process --json"},
	{"sweep-errors", "sweep FILE --faults fail --steps 2..4 --runtime process --json"},
}

// timedScenario takes some rounds of ordinary steps. With stale, it then meets a bug that 11.12.0 has fixed.
func timedScenario(rounds int, stale bool) string {
	text := "system: rocksdb\nchecks: {staleness: catch-up}\nsteps:\n"
	for i := range rounds {
		text += strings.ReplaceAll(`  - put primary a# sync=true
  - batch primary b# c#
  - delete primary b# sync=true
  - flush primary
  - scan primary a#
`, "#", fmt.Sprint(i))
	}
	if stale {
		text += "  - put primary k\n  - catch-up secondary-0\n  - put primary k\n  - flush primary\n  - catch-up secondary-0\n  - get secondary-0 k\n"
	}
	return text
}

// timedLoad records a long history, for the commands that read one.
const timedLoad = `system: rocksdb
checks: {linearizable: true}
steps:
  - start register write=primary read=primary rate=20000/s keys=1000
  - sleep 10s
`

// BenchmarkCommands times each command through the command line, on a small and a large input, and says
// how many times faster it is than another binary. The two take turns. A sweep's time is that of one point.
//
//	go test ./cmd/stalemate -run '^$' -bench Commands -benchtime 3x -other /path/to/stalemate
func BenchmarkCommands(b *testing.B) {
	if *otherBinary == "" {
		b.Skip("give -other, a stalemate binary to compare with")
	}
	own := filepath.Join(b.TempDir(), "stalemate")
	if out, err := exec.Command("go", "build", "-o", own, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for _, c := range timedCommands {
		sweeps, readsRun := strings.HasPrefix(c.line, "sweep"), strings.Contains(c.line, "RUN")
		inputs := map[string]string{"small": timedScenario(2, !sweeps), "large": timedScenario(20, !sweeps)}
		if readsRun {
			inputs["large"] = timedLoad
		}
		for _, size := range []string{"small", "large"} {
			if size == "large" && c.name == "doctor" {
				continue
			}
			b.Run(c.name+"/"+size, func(b *testing.B) {
				sides := []*timedSide{newTimedSide(b, own, inputs[size], readsRun), newTimedSide(b, *otherBinary, inputs[size], readsRun)}
				for b.Loop() {
					for _, side := range sides {
						side.time(c.line)
					}
				}
				b.ReportMetric(float64(sides[0].median()), "ns/op")
				b.ReportMetric(float64(sides[1].median())/float64(sides[0].median()), "times-faster")
			})
		}
	}
}

// timedSide is a binary, with a folder of its own.
type timedSide struct {
	*testing.B
	binary, dir, run string
	took             []time.Duration
}

func newTimedSide(b *testing.B, binary, scenario string, needsRun bool) *timedSide {
	s := &timedSide{B: b, binary: binary, dir: b.TempDir()}
	if err := os.WriteFile(filepath.Join(s.dir, "timed.yaml"), []byte(scenario), 0o666); err != nil {
		b.Fatal(err)
	}
	if needsRun {
		s.execute("run FILE --runtime process")
		runs, _ := filepath.Glob(filepath.Join(s.dir, "runs", "*timed*"))
		s.run = runs[0]
	}
	return s
}

// execute fails unless the command comes to a verdict.
func (s *timedSide) execute(line string) []byte {
	cmd := exec.Command(s.binary, strings.Fields(strings.NewReplacer("FILE", "timed.yaml", "RUN", s.run).Replace(line))...)
	var complaint strings.Builder
	cmd.Dir, cmd.Stderr = s.dir, &complaint
	out, _ := cmd.Output()
	if status := cmd.ProcessState.ExitCode(); status != 0 && status != 1 {
		s.Fatalf("%s %s: exit status %d\n%s%s", s.binary, line, status, out, &complaint)
	}
	return out
}

func (s *timedSide) time(line string) {
	began := time.Now()
	out := s.execute(line)
	took := time.Since(began)
	var found struct{ Sweep struct{ Covered int } }
	if json.Unmarshal(out, &found) == nil && found.Sweep.Covered > 0 {
		took /= time.Duration(found.Sweep.Covered)
	}
	s.took = append(s.took, took)
}

func (s *timedSide) median() time.Duration {
	return slices.Sorted(slices.Values(s.took))[len(s.took)/2]
}
