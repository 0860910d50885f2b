package compat

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The program is the one that a release's docs show for a system in Go.
func TestDocumentedGoProgram(t *testing.T) {
	readSource(t)
	for _, folder := range glob(t, "testdata", "*", "program") {
		t.Run(filepath.Base(filepath.Dir(folder)), func(t *testing.T) {
			dir := t.TempDir()
			program := filepath.Join(dir, "kvtest")
			for _, args := range [][]string{{"vet"}, {"build", "-buildvcs=false", "-o", program}} {
				out, err := exec.CommandContext(t.Context(), "go", append(args, "./"+folder)...).CombinedOutput()
				if err != nil {
					t.Fatalf("go %s: %v\n%s", args[0], err, out)
				}
			}
			for line, want := range map[string]int{"run kv/churn": 1, "run kv/churn --release 1.0.1": 0} {
				status, stdout, stderr := invokeProgram(t, program, dir, strings.Fields(line)...)
				if status != want {
					t.Errorf("kvtest %s: exit status %d; want %d\n%s%s", line, status, want, stdout, stderr)
				}
			}
		})
	}
}
