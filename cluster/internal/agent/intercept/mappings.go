package intercept

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/disk"
)

// mappedRange is a part of a file that a process shares in its memory.
type mappedRange struct {
	path string
	// removed says that path is only the name that the file had. It is then known by its inode number.
	removed bool
	inode   uint64
	disk.Range
}

// mappedRanges lists what is mapped in the memory that the first two arguments give.
// It leaves out private mappings.
func (n *notification) mappedRanges() (ranges []mappedRange) {
	maps, err := os.ReadFile(n.proc("maps"))
	n.noteError(err)
	from, to := n.args[0], n.args[0]+n.args[1]
	for line := range strings.Lines(string(maps)) {
		// A line is "START-END rw-s OFFSET DEVICE INODE PATH".
		head, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !strings.Contains(head, "s ") || path == "" {
			continue
		}
		fields := strings.Fields(strings.Replace(head, "-", " ", 1))
		start, end, offset := hexadecimal(fields[0]), hexadecimal(fields[1]), hexadecimal(fields[3])
		if first, last := max(start, from), min(end, to); first < last {
			r := mappedRange{Range: disk.RangeAt(int64(offset+first-start), int64(last-first))}
			r.path, r.removed = strings.CutSuffix("/"+path, removedSuffix)
			r.inode, _ = strconv.ParseUint(fields[5], 10, 64)
			ranges = append(ranges, r)
		}
	}
	return ranges
}

func hexadecimal(text string) uint64 {
	number, _ := strconv.ParseUint(text, 16, 64)
	return number
}

// mapping is the first file in the memory that the first two arguments give.
func mapping(n *notification) string {
	if n.mapped = n.mappedRanges(); len(n.mapped) > 0 {
		return n.mapped[0].path
	}
	return ""
}

// mmap is reached only by shared mappings.
func mmap(c tracked) {
	if c.args[2]&unix.PROT_WRITE != 0 {
		c.disk.Map(c.descriptorPath(4), c.file.name)
	} else if _, flags, _ := c.descriptorState(4); flags&unix.O_ACCMODE == unix.O_RDWR {
		c.mayUnprotect = true
	}
}

// mprotect is reached only by calls that make memory writable. A JVM makes many, and its
// list of mappings is long, so that list is read only if the call could concern a file.
func mprotect(c tracked) {
	if !c.mayUnprotect {
		return
	}
	for _, r := range c.mappedRanges() {
		if !r.removed {
			c.disk.Map(r.path, c.nameOf(r.path))
		}
	}
}

func msync(c tracked) {
	if c.args[2]&unix.MS_SYNC == 0 {
		return
	}
	for _, r := range c.mapped {
		if r.removed {
			c.disk.SyncMapped(r.inode, r.Range, c.fails)
		} else {
			c.sync(r.path, r.Range)
		}
	}
}
