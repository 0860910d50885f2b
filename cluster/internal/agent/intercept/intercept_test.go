package intercept

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
)

// fd stands for a descriptor of f among a call's arguments, and other for one of a file outside.
const fd, other = "FD", "OTHER"

// examples has arguments, by call, that name the file f or else the folder.
var examples = map[string][]any{
	"openat": {here, "f", unix.O_TRUNC | unix.O_RDWR}, "open": {"f", unix.O_TRUNC | unix.O_RDWR}, "creat": {"f", 0o666},
	"openat2": {here, "f", "buffer", 24},
	"mkdirat": {here, "f2", 0o777}, "mkdir": {"f2", 0o777},
	"mknodat": {here, "f2", unix.S_IFREG | 0o666}, "mknod": {"f2", unix.S_IFREG | 0o666},
	"read": {fd, "buffer", 1}, "pread64": {fd, "buffer", 1},
	"readv": {fd, "vector:x", 1}, "preadv": {fd, "vector:x", 1}, "preadv2": {fd, "vector:x", 1},
	"write": {fd, "x", 1}, "pwrite64": {fd, "x", 1, 2},
	"writev": {fd, "vector:x", 1}, "pwritev": {fd, "vector:x", 1, 2}, "pwritev2": {fd, "vector:x", 1, -1},
	"truncate": {"f", 2}, "ftruncate": {fd, 2},
	"fallocate": {fd, unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE, 1, 2},
	"sendfile":  {fd, other, 0, 2}, "copy_file_range": {other, 0, fd, "buffer", 2}, "splice": {other, 0, fd, 0, 2},
	"fsync": {fd}, "fdatasync": {fd}, "sync_file_range": {fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE}, "syncfs": {fd},
	"renameat": {here, "f", here, "f2"}, "renameat2": {here, "f", here, "f2"}, "rename": {"f", "f2"},
	"linkat": {here, "f", here, "f2"}, "link": {"f", "f2"}, "symlinkat": {"f", here, "f2"}, "symlink": {"f", "f2"},
	"unlinkat": {here, "f"}, "unlink": {"f"}, "rmdir": {"f"},
	"getdents64": {fd, "buffer", 99}, "getdents": {fd, "buffer", 99},
	"fstat": {fd, "buffer"}, "stat": {"f", "buffer"}, "lstat": {"f", "buffer"}, "access": {"f"},
	"newfstatat": {fd, "buffer", "buffer", unix.AT_EMPTY_PATH}, "statx": {here, "f", 0, 0, "buffer"},
	"faccessat": {here, "f"}, "faccessat2": {here, "f"},
}

func (n *node) example(number int32) int64 {
	n.must(os.WriteFile(n.data+"-other", []byte("other"), 0o666))
	words := append([]any{number}, examples[sysCalls[number].name]...)
	for i, word := range words {
		switch word {
		case fd:
			words[i] = n.open("f", 0)
		case other:
			words[i] = n.open(n.data+"-other", 0)
		}
	}
	return n.call(words...)
}

func TestEveryCallOfASortCanFail(t *testing.T) {
	for sort := opens; sort != 0; sort <<= 1 {
		n := startNode(t, cluster.Interception{Calls: sort})
		for number, c := range sysCalls {
			if c.sort != sort || c.name == "msync" {
				continue
			}
			id := n.arm(cluster.CallRule{Action: cluster.FailCall, Calls: sort, Pattern: "f*", Error: unix.ENOSPC})
			got, report := n.example(number), n.disarm(id)
			if got != -int64(unix.ENOSPC) || report.Fired != 1 || report.Calls[0].Syscall != c.name || n.files() != "f=durable" {
				t.Errorf("%s returned %d and left %q; report %+v", c.name, got, n.files(), report)
			}
		}
	}
}

func TestAPowerCutUndoesEveryCallThatChangesSomething(t *testing.T) {
	for number, c := range sysCalls {
		// These examples change nothing.
		if c.track == nil || c.sort&^syncs == 0 || slices.Contains([]string{"openat2", "splice", "rmdir"}, c.name) {
			continue
		}
		n := startNode(t, cluster.Interception{PowerCuts: true})
		result := n.example(number)
		if n.files() == "f=durable" {
			t.Errorf("%s returned %d and changed nothing", c.name, result)
		}
		n.cutPower()
		if n.files() != "f=durable" {
			t.Errorf("the cut after %s left %q", c.name, n.files())
		}
	}
}

func TestWhatMakesAWriteDurable(t *testing.T) {
	for _, c := range []struct {
		name        string
		flags, then int
		want        string
	}{
		{"nothing", 0, unix.SYS_FSTAT, "f=durable"},
		{"sync_file_range", 0, unix.SYS_SYNC_FILE_RANGE, "f=durable"},
		{"an append", unix.O_APPEND, unix.SYS_FSTAT, "f=durable"},
		{"fsync", 0, unix.SYS_FSYNC, "f=NEWable"},
		{"fdatasync", unix.O_APPEND, unix.SYS_FDATASYNC, "f=durableNEW"},
		{"O_DSYNC", unix.O_DSYNC, unix.SYS_GETPID, "f=NEWable"},
		{"O_SYNC", unix.O_SYNC | unix.O_APPEND, unix.SYS_GETPID, "f=durableNEW"},
		{"syncfs", 0, unix.SYS_SYNCFS, "f=NEWable g="},
	} {
		n := startNode(t, everything)
		n.open("g", unix.O_CREAT)
		f := n.open("f", c.flags)
		n.call(unix.SYS_WRITE, f, "NEW", 3)
		n.call(c.then, f, 0, 0, unix.SYNC_FILE_RANGE_WRITE)
		n.cutPower()
		if n.files() != c.want {
			t.Errorf("%s: the cut left %q, want %q", c.name, n.files(), c.want)
		}
	}
}

func TestAFrozenDiskTakesNoFurtherCall(t *testing.T) {
	n := startNode(t, everything)
	trace := n.arm(cluster.CallRule{Calls: syncs, Pattern: "*"})
	id := n.arm(cluster.CallRule{Action: cluster.FreezeDisk, Calls: syncs, Pattern: "f", Skip: 1, Times: 1})
	f := n.open("f", unix.O_APPEND)
	n.call(unix.SYS_WRITE, f, "A", 1)
	n.call(unix.SYS_FSYNC, f)
	n.call(unix.SYS_WRITE, f, "B", 1)
	n.send(1, unix.SYS_FSYNC, f)
	_, err := n.AwaitFired(t.Context(), id, 1)
	n.must(err)
	n.send(1, unix.SYS_FDATASYNC, f)
	n.call(unix.SYS_GETPID)
	if loss := n.cutPower(); n.files() != "f=durableA" || loss.Bytes != 1 {
		t.Errorf("the cut left %q, and lost %+v", n.files(), loss)
	}
	if calls := n.disarm(trace).Calls; len(calls) != 2 || calls[0].Durable >= calls[1].Durable {
		t.Errorf("want two syncs with different durable states, got %+v", calls)
	}
}

func TestOnlyTheDataFolderIsTouched(t *testing.T) {
	n := startNode(t, everything)
	outside := n.data + "2"
	n.must(os.Mkdir(outside, 0o777))
	n.must(os.WriteFile(filepath.Join(outside, "f"), nil, 0o666))
	n.must(os.Symlink(outside, filepath.Join(n.data, "out")))
	n.must(os.Symlink(n.data, filepath.Join(outside, "in")))
	n.must(os.MkdirAll(filepath.Join(n.data, "a/b"), 0o777))
	n.arm(cluster.CallRule{Action: cluster.FailCall, Calls: cluster.AnyCalls, Pattern: "**/*", Error: unix.EIO})
	for name, fails := range map[string]bool{
		"f": true, "a/b/new": true, n.data + "//./f": true, outside + "/in/f": true, "../data/f": true,
		outside + "/f": false, "../data2/f": false, "out/f": false,
	} {
		if got := n.open(name, 0); (got == -int64(unix.EIO)) != fails {
			t.Errorf("opening %s returned %d", name, got)
		}
	}
	n.send("unseen", "f")
	if n.result() != 307 {
		t.Error("an unseen call did not find three names and seven bytes")
	}
}

func TestARuleSkipsAndThenFiresSoManyTimes(t *testing.T) {
	n := startNode(t, everything)
	n.arm(cluster.CallRule{Action: cluster.FailCall, Calls: opens, Pattern: "f", Skip: 2, Times: 2, Error: unix.EMFILE})
	var failed []bool
	for range 5 {
		failed = append(failed, n.open("f", 0) < 0)
	}
	if !slices.Equal(failed, []bool{false, false, true, true, false}) {
		t.Errorf("failures: %v", failed)
	}
}

func TestAHeldOrSlowCallWaitsWhileOtherThreadsRun(t *testing.T) {
	for _, action := range []cluster.CallAction{cluster.HoldCall, cluster.SlowCall} {
		n := startNode(t, everything)
		id := n.arm(cluster.CallRule{Action: action, Calls: unlinks, Pattern: "f", Times: 1, Delay: time.Hour})
		n.send(1, unix.SYS_UNLINKAT, here, "f")
		_, err := n.AwaitFired(t.Context(), id, 1)
		n.must(err)
		if n.open("f", 0) <= 0 {
			t.Error("the call took effect while it was held")
		}
		n.disarm(id)
		if n.result() != 0 || n.files() != "" {
			t.Errorf("the released call left %q", n.files())
		}
	}
}

func TestStartReportsAProgramThatCannotRun(t *testing.T) {
	cmd := exec.Command(t.TempDir())
	err := New(t.TempDir(), everything).Start(cmd, cmd.Start)
	_ = cmd.Wait()
	if err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("got %v", err)
	}
}

func TestProbe(t *testing.T) {
	if err := Probe(); err != nil {
		t.Error(err)
	}
}

func BenchmarkCall(b *testing.B) {
	for _, c := range []struct {
		name   string
		want   cluster.Interception
		number int
	}{
		{"read-unfiltered", cluster.Interception{Calls: syncs}, unix.SYS_PREAD64},
		{"read-intercepted", cluster.Interception{Calls: reads}, unix.SYS_PREAD64},
		{"write-tracked", cluster.Interception{PowerCuts: true}, unix.SYS_PWRITE64},
	} {
		b.Run(c.name, func(b *testing.B) {
			n := startNode(b, c.want)
			n.arm(cluster.CallRule{Action: cluster.FailCall, Calls: c.want.Calls, Pattern: "*.sst", Error: unix.EIO})
			f := n.open("f", 0)
			b.ResetTimer()
			n.send(b.N, c.number, f, "buffer", 1, 0)
			if n.result() != 1 {
				b.Fatal("the call failed")
			}
		})
	}
}
