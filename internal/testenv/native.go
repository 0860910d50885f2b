package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// SharedLibrary compiles C++ source into a library for x86-64, and returns its path.
func SharedLibrary(t testing.TB, source string, flags ...string) string {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("machine code is read only on x86-64")
	}
	_, err := exec.LookPath("g++")
	Need(t, err)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "lib.cc"), []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	compile := exec.Command("g++", append([]string{"-shared", "-fPIC", "-O2", "-o", "lib.so", "lib.cc"}, flags...)...)
	compile.Dir = dir
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("g++: %v\n%s", err, out)
	}
	return filepath.Join(dir, "lib.so")
}
