// Package memory says how much more memory this process can have. Go cannot recover from running
// out, so code whose need grows with its input asks first, and keeps its largest lists in a Scratch.
package memory

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v3/mem"
	"golang.org/x/sys/unix"
)

// Room is what is left under the tightest limit.
type Room struct {
	Bytes int64
	// Limit names that limit, for a message.
	Limit string
}

// Left looks at the machine, at the process's own limits, and at those of its control groups.
func Left() Room {
	room := Room{Bytes: math.MaxInt64}
	lower := func(limit string, bytes int64) {
		if bytes < room.Bytes {
			room = Room{max(0, bytes), limit}
		}
	}
	if machine, err := mem.VirtualMemory(); err == nil {
		lower("this machine's memory", int64(machine.Available+machine.SwapFree))
	}
	mapped, _ := numberIn("/proc/self/status", "VmSize:")
	lower("ulimit -v", rlimit(unix.RLIMIT_AS)-mapped<<10)
	data, _ := numberIn("/proc/self/status", "VmData:")
	lower("ulimit -d", rlimit(unix.RLIMIT_DATA)-data<<10)
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for _, c := range cgroupVersions {
		_, group, _ := strings.Cut(string(groups), c.line)
		group, _, _ = strings.Cut(group, "\n")
		for dir := filepath.Join(c.root, group); strings.HasPrefix(dir, c.root); dir = filepath.Dir(dir) {
			if limit, found := numberIn(filepath.Join(dir, c.limit), ""); found {
				used, _ := numberIn(filepath.Join(dir, "memory.stat"), c.used)
				lower("the control group's "+c.limit, limit-used)
			}
		}
	}
	return room
}

// cgroupVersions say where each keeps a group's limit. The kernel takes back a group's cached
// files before it kills, so only anonymous memory counts as used.
var cgroupVersions = []struct{ line, root, limit, used string }{
	{"0::", "/sys/fs/cgroup", "memory.max", "anon "},
	{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "},
}

func rlimit(resource int) int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil {
		return math.MaxInt64
	}
	return int64(min(limit.Cur, math.MaxInt64))
}

// numberIn returns the number on the first line of a file that has one after a prefix.
func numberIn(file, prefix string) (n int64, found bool) {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		rest, matches := strings.CutPrefix(line, prefix)
		if n, err := strconv.ParseInt(strings.Trim(rest, " \t\nkB"), 10, 64); matches && err == nil {
			return n, true
		}
	}
	return 0, false
}
