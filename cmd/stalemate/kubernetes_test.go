package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// remoteRun is a command on the tests' cluster, in a restricted namespace of its own.
type remoteRun struct {
	t                          *testing.T
	kubeconfig, namespace, dir string
	cmd                        *exec.Cmd
	output                     strings.Builder
}

func newRemoteRun(t *testing.T) *remoteRun {
	needMaven(t)
	kubeconfig, _ := testenv.Kubernetes(t)
	return &remoteRun{t: t, kubeconfig: kubeconfig, namespace: testenv.Namespace(t, "restricted"), dir: t.TempDir()}
}

func (r *remoteRun) start(args ...string) {
	_, image := testenv.Kubernetes(r.t)
	place := []string{"--runtime=kubernetes", "--kubeconfig=" + r.kubeconfig, "--namespace=" + r.namespace, "--image=" + image, "--out=out"}
	r.cmd = exec.CommandContext(r.t.Context(), "stalemate", append(args, place...)...)
	r.output.Reset()
	r.cmd.Dir, r.cmd.Stdout, r.cmd.Stderr = r.dir, &r.output, &r.output
	if err := r.cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *remoteRun) expect(status int, patterns ...string) {
	r.t.Helper()
	_ = r.cmd.Wait()
	for _, pattern := range patterns {
		if got := r.cmd.ProcessState.ExitCode(); got != status || !regexp.MustCompile("(?m)"+pattern).MatchString(r.output.String()) {
			r.t.Fatalf("exit status %d; want %d and %s, in:\n%s", got, status, pattern, &r.output)
		}
	}
}

func (r *remoteRun) kubectl(args ...string) string {
	r.t.Helper()
	return testenv.Kubectl(r.t, "", append(args, "--namespace", r.namespace)...)
}

func (r *remoteRun) await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatal("gave up waiting until ", what)
		}
	}
}

// awaitPut waits until a history that is still being written has come home with a put in it.
func (r *remoteRun) awaitPut(pattern string) {
	r.await("a history comes home", func() bool {
		files, _ := filepath.Glob(filepath.Join(r.dir, "out", pattern, "history.jsonl"))
		text, _ := os.ReadFile(append(files, "")[0])
		return strings.Contains(string(text), `"op":"put"`)
	})
}

func (r *remoteRun) awaitNothingLeft() {
	r.await("the run's objects have gone", func() bool {
		return r.kubectl("get", "pods,jobs,serviceaccounts,roles,rolebindings,networkpolicies", "--selector=stalemate.dev/run", "--output=name") == ""
	})
}

func (r *remoteRun) write(name, text string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func TestOnKubernetes(t *testing.T) {
	testenv.Kubernetes(t)
	testenv.Heavy(t)
	for name, test := range map[string]func(*remoteRun){
		"least role": testLeastRole, "lost node": testLostNode, "lost worker": testLostWorker, "sweep": testSweepInParts, "killed client": testKilledClient,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRemoteRun(t)
			test(r)
			r.awaitNothingLeft()
		})
	}
}

func testLeastRole(r *remoteRun) {
	r.kubectl("apply", "--filename=../../cluster/kubernetes/role.yaml")
	admin := r.kubectl("config", "view", "--flatten", "--minify")
	r.write("kubeconfig", admin)
	r.kubeconfig = filepath.Join(r.dir, "kubeconfig")
	r.kubectl("config", "set-credentials", "least", "--token", r.kubectl("create", "token", "stalemate"), "--kubeconfig", r.kubeconfig)
	r.kubectl("config", "set-context", "--current", "--user=least", "--kubeconfig", r.kubeconfig)
	r.write("suite.yaml", "entries:\n  - run: [rocksdb/stale-after-flush, rocksdb/wal-read-error, etcd/partitions, redis/power-cut-everysec]\n")
	r.start("run", "--suite=suite.yaml")
	r.expect(0, `^etcd/partitions .*skipped`, `NET_ADMIN`, `^4 runs: 3 known bug, 1 skipped`)
}

func testLostNode(r *remoteRun) {
	r.kubectl("patch", "serviceaccount", "default", `--patch={"imagePullSecrets": [{"name": "registry"}]}`)
	r.write("my.yaml", "system: redis\ncluster: {replica: 0}\nsteps: [put primary-0 k, await primary-0 k, start register, sleep 8s]\n")
	r.start("run", "my.yaml")
	r.awaitPut("*")
	run := r.kubectl("get", "networkpolicies", `--output=jsonpath={.items[0].spec.ingress[0].from[0].podSelector.matchLabels.stalemate\.dev/run}`)
	if got := r.kubectl("get", "pods", "--selector=stalemate.dev/run="+run, "--output=jsonpath={.items[*].spec.imagePullSecrets[*].name}"); got != "registry registry" {
		r.t.Errorf("the pull secrets of the worker and the node, as the run's network policy selects them, are %q", got)
	}
	r.kubectl("delete", "pod", "--selector=stalemate.dev/number=1", "--wait=false")
	r.expect(3, `primary-0 was lost: pod \S+ was deleted`)
}

func testLostWorker(r *remoteRun) {
	for i := range 2 {
		r.write(fmt.Sprint(i, ".yaml"), "system: rocksdb\nsteps: [put primary k, sleep 8s, get primary k]\nchecks: {staleness: 0s}\n")
	}
	r.start("run", "0.yaml", "1.yaml", "--workers=2")
	r.awaitPut("worker-2/*")
	r.kubectl("delete", "pod", "--selector=batch.kubernetes.io/job-completion-index=1", "--wait=false")
	r.expect(3, `share of worker 2 of 2 is missing`, `^2 runs: 1 held, 1 inconclusive`)
}

// Only a path that is read from the node's memory gives the points of an open.
func testSweepInParts(r *remoteRun) {
	r.write("my.yaml", "system: rocksdb\ncluster: {secondaries: 0}\nsteps: [put primary k, flush primary]\n")
	r.start("sweep", "my.yaml", "--faults=fail", "--workers=2", "--json")
	r.expect(0, `"step":1,"node":"primary","call":"write"`, `"step":2,"node":"primary","call":"open"`)
}

// The Job's deadline is brought forward, so that the test need not wait for it.
func testKilledClient(r *remoteRun) {
	r.write("my.yaml", "system: redis\ncluster: {replica: 0}\nsteps: [put primary-0 k, sleep 1h]\n")
	r.start("run", "my.yaml")
	r.awaitPut("*")
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait()
	r.kubectl("patch", r.kubectl("get", "jobs", "--output=name"), `--patch={"spec": {"activeDeadlineSeconds": 1}}`)
}
