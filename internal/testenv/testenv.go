// Package testenv serves tests that need a real tool.
package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// Need skips the test if missing says that a tool is not there. In CI, where
// every tool is installed, it fails the test.
func Need(t testing.TB, missing error) {
	t.Helper()
	switch {
	case missing == nil:
	case os.Getenv("CI") != "":
		t.Fatal(missing)
	default:
		t.Skip(missing)
	}
}

// Heavy keeps the tests that fill the machine from running at the same time,
// though go test runs their packages side by side.
func Heavy(t testing.TB) {
	t.Helper()
	lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("stalemate-tests-%d.lock", os.Getuid())))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { lock.Close() })
}

// Quiet is a cluster.Progress that says nothing.
type Quiet struct{}

// Note does nothing.
func (Quiet) Note(string) {}

// Status does nothing.
func (Quiet) Status(string) {}
