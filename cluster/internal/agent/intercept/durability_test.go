package intercept

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
)

const (
	page      = 4096
	readWrite = unix.PROT_READ | unix.PROT_WRITE
)

func (n *node) mmap(fd int64, protection, flags int, offset int64) int64 {
	return n.call(unix.SYS_MMAP, 0, 2*page, protection, flags, fd, offset)
}

func (n *node) pwrite(fd int64, text string, offset int) {
	n.call(unix.SYS_PWRITE64, fd, text, len(text), offset)
}

func (n *node) syncFolder() {
	n.call(unix.SYS_FSYNC, n.call(unix.SYS_OPENAT, here, ".", unix.O_RDONLY))
}

func (n *node) failOneSync() {
	n.arm(cluster.CallRule{Action: cluster.FailCall, Calls: syncs, Pattern: "f", Times: 1, Error: unix.EIO})
}

// TestWhatACutLeavesOfTwoPages begins each case with a file f whose two pages are "a" and "b".
func TestWhatACutLeavesOfTwoPages(t *testing.T) {
	for _, c := range []struct {
		name, want string
		do         func(n *node, f int64)
	}{
		{"stores", "f=a_b", func(n *node, f int64) { n.store(n.mmap(f, readWrite, unix.MAP_SHARED, 0), "A") }},
		{"stores to a mapping from before the steps", "f=A_b", func(n *node, f int64) {
			memory := n.mmap(f, readWrite, unix.MAP_SHARED, 0)
			n.store(memory, "A")
			n.must(n.ResetCalls(n.Context()))
			n.store(memory+page, "B")
		}},
		{"stores after mprotect and close", "f=a_b", func(n *node, f int64) {
			memory := n.mmap(f, unix.PROT_READ, unix.MAP_SHARED, 0)
			n.call(unix.SYS_CLOSE, f)
			n.call(unix.SYS_MPROTECT, memory, page, readWrite)
			n.store(memory, "A")
		}},
		{"stores and fsync", "f=A_b", func(n *node, f int64) {
			memory := n.mmap(f, readWrite, unix.MAP_SHARED, 0)
			n.store(memory, "A")
			n.call(unix.SYS_FSYNC, f)
			n.store(memory+page, "B")
		}},
		{"msync of a mapping that begins at the second page", "f=a_B", func(n *node, f int64) {
			memory := n.mmap(f, readWrite, unix.MAP_SHARED, page)
			n.pwrite(f, "A", 0)
			n.store(memory, "B")
			n.call(unix.SYS_MSYNC, memory, page, unix.MS_SYNC)
			n.store(memory, "C")
			n.call(unix.SYS_MSYNC, memory, page, unix.MS_ASYNC)
		}},
		{"msync of a private mapping", "f=a_b", func(n *node, f int64) {
			n.pwrite(f, "A", 0)
			n.call(unix.SYS_MSYNC, n.mmap(f, readWrite, unix.MAP_PRIVATE, 0), page, unix.MS_SYNC)
		}},
		{"msync of a file that has lost the name it was mapped by", "g=A_b", func(n *node, f int64) {
			memory := n.mmap(f, readWrite, unix.MAP_SHARED, 0)
			n.call(unix.SYS_LINKAT, here, "f", here, "g")
			n.call(unix.SYS_UNLINKAT, here, "f")
			n.syncFolder()
			n.store(memory, "A")
			n.store(memory+page, "B")
			n.call(unix.SYS_MSYNC, memory, page, unix.MS_SYNC)
		}},
		{"msync of a file that has no name yet", "f=a_b g=new_", func(n *node, _ int64) {
			fd := n.open(".", unix.O_TMPFILE)
			n.call(unix.SYS_FTRUNCATE, fd, page)
			memory := n.mmap(fd, readWrite, unix.MAP_SHARED, 0)
			n.store(memory, "new")
			n.call(unix.SYS_MSYNC, memory, page, unix.MS_SYNC)
			n.call(unix.SYS_LINKAT, here, "/proc/self/fd/"+strconv.Itoa(int(fd)), here, "g", unix.AT_SYMLINK_FOLLOW)
			n.syncFolder()
		}},
		{"O_DSYNC on an emptied file that then comes from outside", "f=new", func(n *node, _ int64) {
			n.open("../next", unix.O_CREAT)
			n.pwrite(n.open("../next", unix.O_TRUNC|unix.O_DSYNC), "new", 0)
			n.call(unix.SYS_RENAMEAT, here, "../next", here, "f")
			n.syncFolder()
		}},
		{"O_DSYNC", "f=A_b", func(n *node, f int64) {
			n.pwrite(f, "B", page)
			n.pwrite(n.open("f", unix.O_DSYNC), "A", 0)
			n.pwrite(f, "C", 0)
		}},
		{"RWF_DSYNC", "f=A_b", func(n *node, f int64) {
			n.pwrite(f, "B", page)
			n.call(unix.SYS_PWRITEV2, f, "vector:A", 1, 0, 0, unix.RWF_DSYNC)
		}},
		{"a sync after one that failed", "f=a_C", func(n *node, f int64) {
			n.pwrite(f, "A", 0)
			n.pwrite(f, "B", page)
			n.failOneSync()
			n.call(unix.SYS_FSYNC, f)
			n.pwrite(f, "C", page)
			if n.call(unix.SYS_FSYNC, f) != 0 || n.files() != "f=A_C" {
				n.Errorf("the second sync failed, or the file shows %q", n.files())
			}
		}},
		{"an msync after one that failed", "f=a_b", func(n *node, f int64) {
			memory := n.mmap(f, readWrite, unix.MAP_SHARED, 0)
			n.store(memory, "A")
			n.failOneSync()
			n.call(unix.SYS_MSYNC, memory, page, unix.MS_SYNC)
			n.call(unix.SYS_MSYNC, memory, page, unix.MS_SYNC)
		}},
		{"files that come from outside", "f=a_b linked= mapped=_ moved= synced=new unnamed=", func(n *node, _ int64) {
			for _, name := range []string{"linked", "mapped", "moved", "synced", "unnamed"} {
				fd := n.open("../"+name, unix.O_CREAT)
				switch name {
				case "linked":
					n.pwrite(fd, "new", 0)
					n.call(unix.SYS_LINKAT, here, "../"+name, here, name)
					continue
				case "unnamed":
					fd = n.open(".", unix.O_TMPFILE)
					n.pwrite(fd, "new", 0)
					n.call(unix.SYS_LINKAT, here, "/proc/self/fd/"+strconv.Itoa(int(fd)), here, name, unix.AT_SYMLINK_FOLLOW)
					continue
				case "mapped":
					n.call(unix.SYS_FTRUNCATE, fd, page)
					defer n.store(n.mmap(fd, readWrite, unix.MAP_SHARED, 0), "new")
				default:
					n.pwrite(fd, "new", 0)
				}
				if name != "moved" {
					n.call(unix.SYS_FSYNC, fd)
				}
				n.call(unix.SYS_RENAMEAT, here, "../"+name, here, name)
			}
			n.syncFolder()
		}},
	} {
		n := startNode(t, everything)
		n.must(os.WriteFile(filepath.Join(n.data, "f"), []byte("a"+strings.Repeat("\x00", page-1)+"b"), 0o666))
		c.do(n, n.open("f", 0))
		if loss := n.cutPower(); n.files() != c.want || loss.LastWrite.IsZero() || loss.Unseen != "" {
			t.Errorf("%s: the cut left %q, want %q; it reported %+v", c.name, n.files(), c.want, loss)
		}
	}
}

func TestACutSaysWhatItDidNotSee(t *testing.T) {
	n := startNode(t, everything)
	n.pwrite(n.open("../outside", unix.O_CREAT), "new", 0)
	n.call(unix.SYS_PRCTL, unix.PR_SET_DUMPABLE, 0)
	n.call(unix.SYS_FSYNC, n.open("f", 0))
	// Root may inspect any process.
	if loss := n.cutPower(); !loss.LastWrite.IsZero() || (loss.Unseen == "") != (os.Geteuid() == 0) {
		t.Errorf("as user %d, the cut reported %+v", os.Geteuid(), loss)
	}
}

// TestASyncThatWasNotSeenLosesNothing shows that only as a user other than root.
func TestASyncThatWasNotSeenLosesNothing(t *testing.T) {
	n := startNode(t, everything)
	f := n.open("f", 0)
	n.pwrite(f, "written", 0)
	n.call(unix.SYS_PRCTL, unix.PR_SET_DUMPABLE, 0)
	n.call(unix.SYS_FSYNC, f)
	loss := n.cutPower()
	if n.files() != "f=written" {
		t.Errorf("the cut left %q, and reported %+v", n.files(), loss)
	}
}

func (n *node) sideEffects() (all string) {
	effects, err := n.TakeSideEffects(n.Context())
	n.must(err)
	for _, e := range effects {
		all += e.What + "\n"
	}
	return all
}

func TestARefusalIsReportedOnce(t *testing.T) {
	n := startNode(t, cluster.Interception{Calls: syncs})
	for range 2 {
		if got := n.call(unix.SYS_IO_URING_SETUP, 1, "buffer"); got != -int64(unix.ENOSYS) {
			t.Errorf("io_uring_setup returned %d", got)
		}
	}
	if got := n.sideEffects(); strings.Count(got, "io_uring_setup was refused") != 1 {
		t.Errorf("side effects: %q", got)
	}
}

func TestAnInterruptedCallIsReportedIfItFailed(t *testing.T) {
	for _, restarts := range []bool{true, false} {
		n := startNode(t, cluster.Interception{Calls: unlinks})
		calls := 10_000
		if !restarts {
			n.send("interrupting")
			n.result()
			calls *= 100
		}
		n.send("interrupt", calls)
		got := n.result()
		n.call(unix.SYS_UNLINKAT, here, "none")
		if reported := strings.Contains(n.sideEffects(), "EINTR"); reported == restarts || (got == -int64(unix.EINTR)) == restarts {
			t.Errorf("with SA_RESTART: %t; the call returned %d, and was reported: %t", restarts, got, reported)
		}
	}
}
