package cluster

import "fmt"

// Path is a setting that names a file or folder. It is written relative to the
// scenario's file, and decoded to an absolute path.
type Path string

// File is a Path to a small file, which is copied into the run's folder so
// that the run can be repeated elsewhere.
type File string

// InputError is the user's mistake, found before anything started.
type InputError struct {
	// Setting, if the mistake is under "cluster:", is the way to it, as in
	// {"nodes", "primary", "release"}. The runner turns it into a line number.
	Setting []string
	Err     error
}

func (e *InputError) Error() string { return e.Err.Error() }

func (e *InputError) Unwrap() error { return e.Err }

// UnsupportedError says why a release or runtime cannot run a scenario.
type UnsupportedError struct{ Reason string }

func (e *UnsupportedError) Error() string { return e.Reason }

// Unsupported returns an *UnsupportedError.
func Unsupported(format string, args ...any) error {
	return &UnsupportedError{Reason: fmt.Sprintf(format, args...)}
}
