package intercept

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/disk"
)

// tracked is a call that is about to run, and the disk model to tell. The
// functions in this file each read the arguments of the system call of their name.
type tracked struct {
	*call
	disk *disk.Model
}

// atPosition is the offset of a write that uses its descriptor's position.
const atPosition = -1

// maxVectors is the most buffers that the kernel takes in one call.
const maxVectors = 1024

func (c tracked) caller() disk.Thread { return disk.Thread(c.thread) }

func (c tracked) signed(arg int) int64 { return int64(c.args[arg]) }

func openWith(flags int) func(tracked) { return func(c tracked) { c.open(c.signed(flags)) } }

func openWithHow(c tracked) { c.open(c.word(2)) }

func (c tracked) open(flags int64) {
	if flags&unix.O_TRUNC != 0 {
		c.disk.Write(c.caller(), c.file.path, c.file.name, disk.Write{Kind: disk.Truncate})
	}
	if flags&unix.O_CREAT != 0 {
		create(c)
	}
}

func create(c tracked) {
	if c.file.isEntry() {
		c.disk.Create(c.caller(), c.file.path)
	}
}

func link(c tracked) {
	if c.target.isEntry() {
		c.disk.Create(c.caller(), c.target.path)
	}
}

func change(c tracked) {
	var paths []string
	for _, f := range []dataFile{c.file, c.target} {
		if f.isEntry() {
			paths = append(paths, f.path)
		}
	}
	c.disk.Change(c.caller(), slices.Compact(paths)...)
}

func write(c tracked)    { c.write(0, atPosition, c.signed(2), 0) }
func writev(c tracked)   { c.write(0, atPosition, c.vectorLength(), 0) }
func pwrite(c tracked)   { c.write(0, c.signed(3), c.signed(2), 0) }
func pwritev(c tracked)  { c.write(0, c.signed(3), c.vectorLength(), 0) }
func pwritev2(c tracked) { c.write(0, c.signed(3), c.vectorLength(), c.signed(5)) }
func sendfile(c tracked) { c.write(0, atPosition, c.signed(3), 0) }

func splice(c tracked) {
	offset := int64(atPosition)
	if c.args[3] != 0 {
		offset = c.word(3)
	}
	c.write(2, offset, c.signed(4), 0)
}

// write takes the position of the descriptor's argument, and the call's RWF_ flags.
func (c tracked) write(fd int, offset, length, callFlags int64) {
	if c.file.name == "" {
		return // a copy out of the data folder
	}
	position, openFlags, open := c.descriptorState(fd)
	if !open {
		return // the descriptor was closed, so the call will fail
	}
	// A length is unsigned, and the kernel writes at most 2 GiB at once.
	w := disk.Write{Offset: offset, Length: int64(min(uint64(length), 1<<31))}
	w.Sync = openFlags&unix.O_DSYNC != 0 || callFlags&(unix.RWF_DSYNC|unix.RWF_SYNC) != 0
	switch {
	case (openFlags&unix.O_APPEND != 0 || callFlags&unix.RWF_APPEND != 0) && callFlags&unix.RWF_NOAPPEND == 0:
		w.Kind, w.Offset = disk.Append, 0
	case offset == atPosition:
		w.Kind, w.Offset = disk.AtPosition, position
	}
	c.writeTo(fd, w)
}

func (c tracked) writeTo(fd int, w disk.Write) {
	c.disk.Write(c.caller(), c.proc("fd/"+c.fd(fd)), c.file.name, w)
}

// vectorLength sums the buffers in the second and third arguments.
func (c tracked) vectorLength() (length int64) {
	for vector := range slices.Chunk(c.memory(c.args[1], int(min(c.args[2], maxVectors))*unix.SizeofIovec), unix.SizeofIovec) {
		if len(vector) == unix.SizeofIovec {
			length += int64(binary.NativeEndian.Uint64(vector[8:]))
		}
	}
	return length
}

func truncate(c tracked) {
	c.disk.Write(c.caller(), c.file.path, c.file.name, disk.Write{Kind: disk.Truncate, Offset: c.signed(1)})
}

func ftruncate(c tracked) { c.writeTo(0, disk.Write{Kind: disk.Truncate, Offset: c.signed(1)}) }

func fallocate(c tracked) {
	switch mode := c.args[1]; {
	case mode&(unix.FALLOC_FL_COLLAPSE_RANGE|unix.FALLOC_FL_INSERT_RANGE) != 0:
		c.writeTo(0, disk.Write{Kind: disk.Truncate, Offset: c.signed(2)})
	case mode&^(unix.FALLOC_FL_KEEP_SIZE|unix.FALLOC_FL_UNSHARE_RANGE) != 0: // it zeroes the range
		c.writeTo(0, disk.Write{Kind: disk.Allocate, Offset: c.signed(2), Length: c.signed(3)})
	case mode&unix.FALLOC_FL_KEEP_SIZE == 0:
		c.writeTo(0, disk.Write{Kind: disk.Allocate})
	}
}

func fsync(c tracked) { c.disk.Sync(c.proc("fd/" + c.fd(0))) }

func msync(c tracked) {
	if c.args[2]&unix.MS_SYNC != 0 {
		c.disk.Sync(c.file.path)
	}
}

func syncAll(c tracked) { c.disk.SyncAll() }

// mmap is reached only by shared mappings that can be written; see the filter.
func mmap(c tracked) { c.disk.Mapped(c.file.name) }
