package proctree

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Segment is a segment of System V shared memory. It outlives the process that made it, until somebody removes it.
type Segment int

// Segments lists those that the tree's processes made.
func (t *Tree) Segments() (made []Segment) {
	t.mu.Lock()
	defer t.mu.Unlock()
	table, _ := os.ReadFile("/proc/sysvipc/shm") // a kernel without it has none
	for line := range strings.Lines(string(table)) {
		const idColumn = 1
		for _, id := range numbers(strings.Fields(line)[idColumn : idColumn+1]) {
			var info unix.SysvShmDesc
			_, err := unix.SysvShmCtl(id, unix.IPC_STAT, &info)
			// An older segment may be that of an earlier process with a member's id.
			if err == nil && t.seen[int(info.Cpid)] && info.Ctime >= t.began.Add(-time.Second).Unix() {
				made = append(made, Segment(id))
			}
		}
	}
	return made
}

// Remove frees the segment once no process uses it.
func (s Segment) Remove() {
	_, _ = unix.SysvShmCtl(int(s), unix.IPC_RMID, nil) // it fails if a later life of the node has removed it
}
