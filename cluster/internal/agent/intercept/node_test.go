package intercept

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept/unseen"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

// caller makes the system calls that its input lists, each on a thread of its own.
const caller reexec.Program = "__test-caller"

func TestMain(m *testing.M) {
	caller.Serve(func([]string) error {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			go func(words []string) { fmt.Println(makeCall(words)) }(strings.Fields(lines.Text()))
		}
		return nil
	})
	os.Exit(m.Run())
}

// makeCall takes a count, a call's number and its arguments. An argument is a number,
// "buffer", "vector:TEXT" for one iovec, or else a string. It returns the last result, or -errno.
func makeCall(words []string) int64 {
	if words[0] == "unseen" {
		names, err := unseen.Names(".")
		size, sizeErr := unseen.Size(words[1])
		if errors.Join(err, sizeErr) != nil {
			return -1
		}
		return int64(len(names))*100 + size
	}
	if words[0] == "interrupting" {
		return dropRestartFlag()
	}
	if words[0] == "interrupt" {
		most, _ := strconv.Atoi(words[1])
		return interruptCalls(most)
	}
	if words[0] == "store" { // takes an address and a text
		address, _ := strconv.ParseInt(words[1], 10, 64)
		local := []unix.Iovec{{Base: unsafe.StringData(words[2]), Len: uint64(len(words[2]))}}
		stored, _ := unix.ProcessVMWritev(os.Getpid(), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(words[2])}}, 0)
		return int64(stored)
	}
	memory, _ := unix.Mmap(-1, 0, 8*4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	var a [8]uintptr
	for i, word := range words {
		page := memory[i*4096:]
		a[i] = uintptr(unsafe.Pointer(&page[0]))
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			a[i] = uintptr(n)
		} else if text, ok := strings.CutPrefix(word, "vector:"); ok {
			*(*unix.Iovec)(unsafe.Pointer(&page[0])) = unix.Iovec{Base: &page[64], Len: uint64(copy(page[64:], text))}
		} else if word != "buffer" {
			copy(page, word)
		}
	}
	var result uintptr
	for range a[0] {
		var errno syscall.Errno
		if result, _, errno = unix.Syscall6(a[1], a[2], a[3], a[4], a[5], a[6], a[7]); errno != 0 {
			return -int64(errno)
		}
	}
	return int64(result)
}

// dropRestartFlag takes SA_RESTART from the handler that Go has for SIGWINCH.
func dropRestartFlag() int64 {
	var action [4]uint64
	_, _, _ = unix.Syscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGWINCH), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0)
	action[1] &^= restartFlag
	_, _, errno := unix.Syscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGWINCH), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
	return -int64(errno)
}

// interruptCalls makes calls while their thread is signalled, until one fails with EINTR or there have been so many.
func interruptCalls(most int) int64 {
	runtime.LockOSThread()
	thread, ticks := unix.Gettid(), time.NewTicker(50*time.Microsecond)
	defer ticks.Stop()
	go func() {
		for range ticks.C {
			_ = unix.Tgkill(os.Getpid(), thread, unix.SIGWINCH)
		}
	}()
	for range most {
		if errors.Is(unix.Unlinkat(here, "none", 0), unix.EINTR) {
			return -int64(unix.EINTR)
		}
	}
	return 0
}

// node is a caller under a supervisor. It works in its data folder.
type node struct {
	testing.TB
	*Supervisor
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

var everything = cluster.Interception{Calls: cluster.AnyCalls, PowerCuts: true}

const here = unix.AT_FDCWD

// startNode starts with one file, f, which holds "durable".
func startNode(t testing.TB, want cluster.Interception) *node {
	n := &node{TB: t, Supervisor: New(filepath.Join(t.TempDir(), "data"), want)}
	n.must(os.Mkdir(n.data, 0o777))
	n.must(os.WriteFile(filepath.Join(n.data, "f"), []byte("durable"), 0o666))
	command, err := caller.Command()
	n.must(err)
	n.cmd = exec.Command(command.Path, command.Args...)
	n.cmd.Dir, n.cmd.Stderr = n.data, os.Stderr
	n.in, _ = n.cmd.StdinPipe()
	out, _ := n.cmd.StdoutPipe()
	n.out = bufio.NewReader(out)
	n.must(n.Start(n.cmd, n.cmd.Start))
	t.Cleanup(n.kill)
	return n
}

func (n *node) must(err error) {
	if err != nil {
		n.Helper()
		n.Fatal(err)
	}
}

func (n *node) kill() {
	_ = n.cmd.Process.Kill()
	_ = n.cmd.Wait()
}

func (n *node) send(words ...any) { fmt.Fprintln(n.in, words...) }

func (n *node) result() (result int64) {
	_, err := fmt.Fscanln(n.out, &result)
	n.must(err)
	return result
}

func (n *node) call(words ...any) int64 {
	n.send(append([]any{1}, words...)...)
	return n.result()
}

func (n *node) open(name string, flags int) int64 {
	return n.call(unix.SYS_OPENAT, here, name, flags|unix.O_RDWR, 0o666)
}

// store writes to the node's memory, which no file call shows.
func (n *node) store(address int64, text string) {
	n.send("store", address, text)
	if n.result() != int64(len(text)) {
		n.Fatal("the memory cannot be written")
	}
}

func (n *node) arm(r cluster.CallRule) int {
	id, err := n.Arm(n.Context(), r)
	n.must(err)
	return id
}

func (n *node) disarm(id int) cluster.CallReport {
	report, err := n.Disarm(n.Context(), id)
	n.must(err)
	return report
}

func (n *node) cutPower() cluster.PowerLoss {
	n.kill()
	loss, err := n.DropUnsynced(n.Context(), cluster.PowerCut{})
	n.must(err)
	return loss
}

var zeros = regexp.MustCompile(`\x00+`)

// files describes the data folder, as "name=content ...", with "_" for each run of zeros.
func (n *node) files() string {
	entries, err := os.ReadDir(n.data)
	n.must(err)
	var all []string
	for _, e := range entries {
		content, _ := os.ReadFile(filepath.Join(n.data, e.Name()))
		all = append(all, e.Name()+"="+zeros.ReplaceAllString(string(content), "_"))
	}
	return strings.Join(all, " ")
}
