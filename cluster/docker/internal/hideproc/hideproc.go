// Package hideproc hides /proc from gopsutil while the program starts. On import, testcontainers has
// it read every process of the machine, which is a third of a start. Go initializes this package
// first, since its path sorts before that of testcontainers.
package hideproc

import "os"

const variable, nowhere = "HOST_PROC", "/dev/null"

func init() {
	if os.Getenv(variable) == "" {
		_ = os.Setenv(variable, nowhere)
	}
}

// Undo is for a package that imports testcontainers to call as it initializes.
func Undo() {
	if os.Getenv(variable) == nowhere {
		_ = os.Unsetenv(variable)
	}
}
