// Package testenv gives tests what depends on where and when they run: real tools, seeds, and the night.
package testenv

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

// Kubernetes returns the cluster that tests may use, and a base image that it has. It is never
// the user's current context.
func Kubernetes(t testing.TB) (kubeconfig, image string) {
	t.Helper()
	if kubeconfig = os.Getenv("STALEMATE_TEST_KUBECONFIG"); kubeconfig == "" {
		Need(t, errors.New("STALEMATE_TEST_KUBECONFIG names no cluster; .ci/kubernetes makes one"))
	}
	_, err := exec.LookPath("kubectl")
	Need(t, err)
	return kubeconfig, cmp.Or(os.Getenv("STALEMATE_TEST_IMAGE"), "debian:stable-slim")
}

// Kubectl runs kubectl on the tests' cluster, with some input, and returns its output.
func Kubectl(t testing.TB, input string, args ...string) string {
	t.Helper()
	kubeconfig, _ := Kubernetes(t)
	cmd := exec.Command("kubectl", append([]string{"--kubeconfig", kubeconfig}, args...)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("kubectl %v: %v: %s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Namespace makes an empty one that enforces a standard of pod security, and removes it after the test.
func Namespace(t testing.TB, standard string) string {
	t.Helper()
	name := "stalemate-test-" + strings.ToLower(rand.Text()[:8])
	Kubectl(t, "", "create", "namespace", name)
	t.Cleanup(func() { Kubectl(t, "", "delete", "namespace", name, "--wait=false") })
	Kubectl(t, "", "label", "namespace", name, "pod-security.kubernetes.io/enforce="+standard)
	Kubectl(t, "", "wait", "--namespace", name, "--for=create", "serviceaccount/default")
	return name
}
