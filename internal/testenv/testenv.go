// Package testenv serves tests that need a real tool.
package testenv

import (
	"os"
	"testing"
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

// Quiet is a cluster.Progress that says nothing.
type Quiet struct{}

// Note does nothing.
func (Quiet) Note(string) {}

// Status does nothing.
func (Quiet) Status(string) {}
