package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// exported returns the program and the report for a scenario.
func exported(t *testing.T, operand string, flags ...string) (file, report string) {
	t.Helper()
	needMaven(t)
	file = filepath.Join(t.TempDir(), "bug.cc")
	export := exec.Command("stalemate", append([]string{"export", operand, "--runtime", "process", "--out", file}, flags...)...)
	var progress strings.Builder
	export.Stderr = &progress
	out, err := export.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, &progress)
	}
	return file, string(out)
}

// The system's RocksDB is another release than the one that ran, as a maintainer's would be.
func TestExportedProgramsFailForABugAndPassForAControl(t *testing.T) {
	_, noCompiler := exec.LookPath("g++")
	_, noHeaders := os.Stat("/usr/include/rocksdb/db.h")
	testenv.Need(t, errors.Join(noCompiler, noHeaders))
	for operand, want := range map[string]int{
		"rocksdb/stale-after-flush":            1,
		"rocksdb/missing-sst-after-wal-switch": 1,
		"rocksdb/wal-read-error":               1,
		"rocksdb/shared-wal":                   0,
		"testdata/api.yaml":                    0,
	} {
		t.Run(filepath.Base(operand), func(t *testing.T) {
			t.Parallel()
			file, _ := exported(t, operand)
			binary := strings.TrimSuffix(file, ".cc")
			if out, err := exec.Command("g++", "-std=c++20", "-fno-rtti", file, "-lrocksdb", "-o", binary).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			program := exec.Command(binary)
			program.Dir = t.TempDir()
			program.Env = []string{"TMPDIR=" + program.Dir}
			out, _ := program.CombinedOutput()
			if program.ProcessState.ExitCode() != want {
				t.Errorf("%v; want exit status %d\n%s", program.ProcessState, want, out)
			}
		})
	}
}

func TestAReportIsShortAndNamesItsReleases(t *testing.T) {
	file, report := exported(t, "rocksdb/stale-after-flush", "--release", "8.11.4,11.8.1")
	source, _ := os.ReadFile(file)
	if lines := strings.Count(string(source), "\n"); lines >= 60 {
		t.Errorf("the program has %d lines", lines)
	}
	// The file ends with a checksum, which tells a later export whether it may be replaced.
	program := string(source[:bytes.LastIndex(source, []byte("\n}\n"))])
	for _, want := range []string{"8.11.4", "11.8.1", program} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}

func TestAReportOfAHangHasItsStacks(t *testing.T) {
	_, err := exec.LookPath("gdb")
	testenv.Need(t, err)
	_, report := exported(t, "rocksdb/recycled-wal")
	for _, want := range []string{"### Threads", "spinning", "TryCatchUpWithPrimary("} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}
