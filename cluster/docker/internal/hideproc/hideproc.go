// Package hideproc hides /proc from gopsutil while the program starts. On import, testcontainers has
// it read every process of the machine, which is a third of a start. Go initializes this package
// first, since its path sorts before that of testcontainers.
package hideproc

import (
	"os"
	"strings"
)

const variable = "HOST_PROC"

var hidden bool

// A program of package reexec runs before Undo could be called, so it is left alone.
func init() {
	if os.Getenv(variable) == "" && (len(os.Args) < 2 || !strings.HasPrefix(os.Args[1], "__")) {
		hidden = os.Setenv(variable, "/dev/null") == nil
	}
}

// Undo is for a package that imports testcontainers to call as it initializes.
func Undo() {
	if hidden {
		_ = os.Unsetenv(variable)
	}
}
