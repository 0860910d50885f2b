package compat

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	module     = "github.com/stalemate-dev/stalemate"
	moduleRoot = "../.."
)

// binary is the command, as built from today's source.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "compat")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "stalemate")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, module+"/cmd/stalemate").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// readSource keeps go test from reusing a pass after the source has changed. It
// reuses one until a folder that the test read changes, and it does not see what
// the compiler read on the test's behalf.
func readSource(t *testing.T) {
	err := filepath.WalkDir(moduleRoot, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "runs") {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// eachRelease runs a test on a copy of each release's folder.
func eachRelease(t *testing.T, test func(t *testing.T, release string)) {
	readSource(t)
	for _, folder := range glob(t, "testdata", "*") {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			release := t.TempDir()
			if err := errors.Join(os.CopyFS(release, os.DirFS(folder)), restorePaths(release)); err != nil {
				t.Fatal(err)
			}
			test(t, release)
		})
	}
}

// eachReleaseWith is eachRelease for a folder that the first releases could not yet store.
func eachReleaseWith(t *testing.T, folder string, test func(t *testing.T, release string)) {
	glob(t, "testdata", "*", folder)
	eachRelease(t, func(t *testing.T, release string) {
		if _, err := os.Stat(filepath.Join(release, folder)); err == nil {
			test(t, release)
		}
	})
}

// restorePaths makes the files in a copy of a release's folder read as if they were stored there.
func restorePaths(release string) error {
	return filepath.WalkDir(release, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, bytes.ReplaceAll(data, []byte("/RELEASE"), []byte(release)), 0o666)
	})
}

// glob fails the test if nothing matches, so that no loop passes by being empty.
func glob(t *testing.T, pattern ...string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(pattern...))
	if len(names) == 0 {
		t.Fatalf("nothing matches %s (%v)", filepath.Join(pattern...), err)
	}
	return names
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// invoke runs the binary in a folder, and returns its exit status and output.
func invoke(t *testing.T, dir string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	return invokeProgram(t, binary, dir, args...)
}

func invokeProgram(t *testing.T, program, dir string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &errOut
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), out.String(), errOut.String()
}

// exits returns the standard output of a command that must exit with a status.
func exits(t *testing.T, want int, dir string, args ...string) string {
	t.Helper()
	status, stdout, stderr := invoke(t, dir, args...)
	if status != want {
		t.Fatalf("stalemate %s: exit status %d; want %d\n%s%s", strings.Join(args, " "), status, want, stdout, stderr)
	}
	return stdout
}
