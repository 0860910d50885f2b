//go:build !amd64

package coverage

func handleTraps(uintptr, []byte, []byte, *ring) error { return errUnsupported }
