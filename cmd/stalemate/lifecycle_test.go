package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
)

// lingering holds a call of one node and pauses another, and then goes on until it is stopped.
const lingering = `
system: rocksdb
cluster: {secondaries: 2}
steps:
  - start register rate=200/s read=primary
  - hold secondary-0 list .
  - catch-up secondary-0 timeout=10ms
  - await-hold secondary-0 timeout=1m
  - pause secondary-1
  - sleep 10m
checks: {linearizable: true}
`

// harness is a "stalemate run" in progress.
type harness struct {
	*exec.Cmd
	t                 *testing.T
	folder, workspace string
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// startHarness returns once the pause, and some load, are in the history.
func startHarness(t *testing.T, runtime string) *harness {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(lingering), 0o666); err != nil {
		t.Fatal(err)
	}
	others, _ := filepath.Glob(filepath.Join(os.TempDir(), "stalemate-*", "*", "primary"))
	h := &harness{Cmd: exec.Command("stalemate", "run", "s.yaml", "--runtime", runtime), t: t}
	h.Dir, h.Stderr, h.SysProcAttr = dir, t.Output(), &syscall.SysProcAttr{Setpgid: true}
	if err := h.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.end(syscall.SIGINT) })
	eventually(t, "the pause lands", func() bool {
		files, _ := filepath.Glob(filepath.Join(dir, "runs", "*", "history.jsonl"))
		if len(files) == 0 {
			return false
		}
		h.folder = filepath.Dir(files[0])
		data, _ := os.ReadFile(files[0])
		return bytes.Contains(data, []byte("process state T")) && bytes.Count(data, []byte(`"get"`)) > 20
	})
	all, _ := filepath.Glob(filepath.Join(os.TempDir(), "stalemate-*", "*", "primary"))
	h.workspace = filepath.Dir(all[slices.IndexFunc(all, func(p string) bool { return !slices.Contains(others, p) })])
	return h
}

// end signals the whole process group, as a terminal does, and returns the exit status.
func (h *harness) end(sig syscall.Signal) int {
	if h.ProcessState == nil {
		_ = syscall.Kill(-h.Process.Pid, sig)
		_ = h.Wait()
	}
	return h.ProcessState.ExitCode()
}

// processes counts the run's nodes and supervisors.
func (h *harness) processes() (n int) {
	all, _ := process.Processes()
	for _, p := range all {
		if line, _ := p.Cmdline(); strings.Contains(line, h.workspace+"/") {
			n++
		}
	}
	return n
}

// remains lists the run's folder, containers and network.
func (h *harness) remains(runtime string) (things []string) {
	if _, err := os.Stat(h.workspace); err == nil {
		things = append(things, h.workspace)
	}
	if runtime != "docker" {
		return things
	}
	for _, list := range [][]string{{"ps", "--all"}, {"network", "ls"}} {
		out, err := exec.Command("docker", append(list, "--quiet", "--filter", "label=stalemate.workspace="+h.workspace)...).Output()
		if err != nil {
			h.t.Fatal(err)
		}
		things = append(things, strings.Fields(string(out))...)
	}
	return things
}

func stalemate(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("stalemate", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("stalemate %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// isRemote picks out the runtimes that would reach the user's own cluster.
func isRemote(r cluster.Runtime) bool {
	_, remote := r.(cluster.Remote)
	return remote
}

func TestNothingOutlivesARun(t *testing.T) {
	needMaven(t)
	for _, r := range slices.DeleteFunc(runtimes(""), isRemote) {
		t.Run(r.Name(), func(t *testing.T) {
			testenv.Need(t, r.Available(t.Context()))
			// Longer than a socket's address can be.
			tmp := filepath.Join(t.TempDir(), strings.Repeat("long ", 24)+"name")
			if err := os.Mkdir(tmp, 0o777); err != nil {
				t.Fatal(err)
			}
			t.Setenv("TMPDIR", tmp)
			live, doomed := startHarness(t, r.Name()), startHarness(t, r.Name())
			running, things := live.processes(), live.remains(r.Name())
			if running < 3 {
				t.Fatalf("found %d processes of a live run", running)
			}

			doomed.end(syscall.SIGKILL)
			eventually(t, "the killed run's nodes end", func() bool { return doomed.processes() == 0 })
			stalemate(t, "clean")
			if left := doomed.remains(r.Name()); len(left) > 0 {
				t.Errorf("clean left %v", left)
			}
			if live.processes() != running || !slices.Equal(live.remains(r.Name()), things) {
				t.Error("clean touched a live run")
			}
			check := exec.Command("stalemate", "check", doomed.folder)
			out, _ := check.CombinedOutput()
			judged := bytes.Contains(out, []byte("linearizable: held")) && bytes.Contains(out, []byte("was killed"))
			if !judged || check.ProcessState.ExitCode() != reports.ExitInconclusive {
				t.Errorf("check of a killed run said:\n%s", out)
			}

			if status := live.end(syscall.SIGINT); status != reports.ExitInconclusive {
				t.Errorf("Ctrl-C gave exit %d", status)
			}
			if left := live.remains(r.Name()); live.processes() > 0 || len(left) > 0 {
				t.Errorf("Ctrl-C left %d processes and %v", live.processes(), left)
			}
			if _, err := os.Stat(filepath.Join(live.folder, "result.json")); errors.Is(err, os.ErrNotExist) {
				t.Error("Ctrl-C left no result")
			}
		})
	}
}
