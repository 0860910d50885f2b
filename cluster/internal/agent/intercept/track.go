package intercept

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/disk"
)

// tracked is a call that is about to be answered, and the supervisor whose disk model is to hear
// of it. The functions in this file each read the arguments of the system call of their name.
type tracked struct {
	*call
	*Supervisor
	// fails says that the call gets an error, and does not run.
	fails bool
}

// atPosition is the offset of a write that uses its descriptor's position.
const atPosition = -1

// maxVectors is the most buffers that the kernel takes in one call.
const maxVectors = 1024

// maxData is the longest synchronous write whose bytes are read for disk.Write.Data.
const maxData = 1 << 20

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
		c.disk.MoveIn(c.linkSource(), c.target.name)
		c.disk.Create(c.caller(), c.target.path)
	}
}

// linkSource also finds a file that has no name yet, as one opened with O_TMPFILE.
func (c tracked) linkSource() string {
	if c.number != unix.SYS_LINKAT {
		return c.file.path
	}
	source := c.text(1)
	if fd, own := strings.CutPrefix(source, "/proc/self/fd/"); own {
		return c.proc("fd/" + fd)
	} else if source == "" {
		return c.descriptorPath(0)
	}
	return c.file.path
}

func change(c tracked) {
	var paths []string
	for _, f := range []dataFile{c.file, c.target} {
		if f.isEntry() {
			paths = append(paths, f.path)
		}
	}
	if c.target.isEntry() && c.file.name == "" {
		c.disk.MoveIn(c.file.path, c.target.name)
	}
	if paths != nil {
		c.disk.Change(c.caller(), slices.Compact(paths)...)
	}
}

func write(c tracked)    { c.write(0, atPosition, c.oneBuffer(), 0) }
func writev(c tracked)   { c.write(0, atPosition, c.vectors(), 0) }
func pwrite(c tracked)   { c.write(0, c.signed(3), c.oneBuffer(), 0) }
func pwritev(c tracked)  { c.write(0, c.signed(3), c.vectors(), 0) }
func pwritev2(c tracked) { c.write(0, c.signed(3), c.vectors(), c.signed(5)) }
func sendfile(c tracked) { c.write(0, atPosition, []buffer{{length: c.args[3]}}, 0) }

func splice(c tracked) {
	offset := int64(atPosition)
	if c.args[3] != 0 {
		offset = c.word(3)
	}
	c.write(2, offset, []buffer{{length: c.args[4]}}, 0)
}

// buffer is a part of what a call writes. Its address is 0 if the bytes come from another file.
type buffer struct{ address, length uint64 }

func (c tracked) oneBuffer() []buffer { return []buffer{{c.args[1], c.args[2]}} }

// vectors reads the list of buffers in the second and third arguments.
func (c tracked) vectors() (buffers []buffer) {
	for vector := range slices.Chunk(c.memory(c.args[1], int(min(c.args[2], maxVectors))*unix.SizeofIovec), unix.SizeofIovec) {
		if len(vector) == unix.SizeofIovec {
			buffers = append(buffers, buffer{binary.NativeEndian.Uint64(vector), binary.NativeEndian.Uint64(vector[8:])})
		}
	}
	return buffers
}

// write takes the position of the descriptor's argument, and the call's RWF_ flags.
func (c tracked) write(fd int, offset int64, buffers []buffer, callFlags int64) {
	if c.file.path == "" {
		return // a copy out of the data folder, to a socket
	}
	position, openFlags, open := c.descriptorState(fd)
	if !open {
		return // the descriptor was closed, so the call will fail
	}
	w := disk.Write{Offset: offset, Sync: openFlags&unix.O_DSYNC != 0 || callFlags&(unix.RWF_DSYNC|unix.RWF_SYNC) != 0}
	for _, b := range buffers {
		w.Length += int64(min(b.length, 1<<31)) // the kernel writes at most 2 GiB at once
		if w.Sync && w.Length <= maxData {
			w.Data = append(w.Data, c.memory(b.address, int(b.length))...)
		}
	}
	if int64(len(w.Data)) != w.Length {
		w.Data = nil
	}
	switch {
	case (openFlags&unix.O_APPEND != 0 || callFlags&unix.RWF_APPEND != 0) && callFlags&unix.RWF_NOAPPEND == 0:
		w.Kind, w.Offset = disk.Append, 0
	case offset == atPosition:
		w.Kind, w.Offset = disk.AtPosition, position
	}
	c.writeTo(fd, w)
}

func (c tracked) writeTo(fd int, w disk.Write) {
	c.disk.Write(c.caller(), c.descriptorPath(fd), c.file.name, w)
}

func truncate(c tracked) {
	c.disk.Write(c.caller(), c.file.path, c.file.name, disk.Write{Kind: disk.Truncate, Offset: c.signed(1)})
}

func ftruncate(c tracked) { c.writeTo(0, disk.Write{Kind: disk.Truncate, Offset: c.signed(1)}) }

func fallocate(c tracked) {
	switch mode := c.args[1]; {
	case mode&(unix.FALLOC_FL_COLLAPSE_RANGE|unix.FALLOC_FL_INSERT_RANGE) != 0:
		c.writeTo(0, disk.Write{Kind: disk.Replace, Offset: c.signed(2)})
	case mode&^(unix.FALLOC_FL_KEEP_SIZE|unix.FALLOC_FL_UNSHARE_RANGE) != 0: // it zeroes the range
		c.writeTo(0, disk.Write{Kind: disk.Allocate, Offset: c.signed(2), Length: c.signed(3)})
	case mode&unix.FALLOC_FL_KEEP_SIZE == 0:
		c.writeTo(0, disk.Write{Kind: disk.Allocate})
	}
}

// clone is reached only by FICLONE and FICLONERANGE, which give a file another's blocks.
func clone(c tracked) { c.writeTo(0, disk.Write{Kind: disk.Replace}) }

func (c tracked) sync(path string, r disk.Range) {
	if c.fails {
		c.disk.FailSync(path, r)
	} else {
		c.disk.Sync(path, r)
	}
}

func fsync(c tracked) { c.sync(c.descriptorPath(0), disk.Whole) }

// syncFileRange makes nothing durable, but one that fails has dropped its pages like any other.
func syncFileRange(c tracked) {
	r := disk.RangeAt(max(0, c.signed(1)), cmp.Or(c.signed(2), disk.Whole.To))
	if c.fails {
		c.disk.FailSync(c.descriptorPath(0), r)
	}
}

func syncAll(c tracked) {
	if c.fails {
		c.disk.FailSyncAll()
	} else {
		c.disk.SyncAll()
	}
}
