package intercept

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is a thread that waits at a call, with what has been read about the call.
type notification struct {
	request
	// mapped is set by the operand mapping.
	mapped []mappedRange
	// denied says that the caller's descriptors or memory could not be read.
	denied bool
}

func (n *notification) noteError(err error) { n.denied = n.denied || errors.Is(err, fs.ErrPermission) }

// request is the kernel's struct seccomp_notif.
type request struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

func ioctl[T any](fd int, request uintptr, arg *T) syscall.Errno {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(arg))); errno != unix.EINTR {
			return errno
		}
	}
}

// cwd stands for the position of a folder argument in a call that has none.
const cwd = -1

func (n *notification) proc(rest string) string {
	return "/proc/" + strconv.Itoa(int(n.thread)) + "/" + rest
}

// fd is the descriptor in an argument, as its name under /proc.
func (n *notification) fd(arg int) string { return strconv.Itoa(int(int32(n.args[arg]))) }

// memory reads the caller's memory. It returns less if the range is not all mapped.
func (n *notification) memory(address uint64, length int) []byte {
	if length == 0 {
		return nil
	}
	buffer := make([]byte, length)
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(length)}}
	got, err := unix.ProcessVMReadv(int(n.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: length}}, 0)
	if errors.Is(err, unix.EPERM) { // a pod's default seccomp profile may forbid that call, and not this slower way
		file, err := os.Open(n.proc("mem"))
		if n.noteError(err); err == nil {
			got, _ = file.ReadAt(buffer, int64(address))
			file.Close()
		}
	}
	return buffer[:max(got, 0)]
}

// word reads the 64-bit number that an argument points to.
func (n *notification) word(arg int) int64 {
	if b := n.memory(n.args[arg], 8); len(b) == 8 {
		return int64(binary.NativeEndian.Uint64(b))
	}
	return 0
}

// text reads the string that an argument points to.
func (n *notification) text(arg int) string {
	for _, length := range []int{256, unix.PathMax} {
		if text, _, ended := bytes.Cut(n.memory(n.args[arg], length), []byte{0}); ended {
			return string(text)
		}
	}
	return ""
}

const removedSuffix = " (deleted)"

// linkTarget reads a link under /proc. A file that was removed keeps its last name.
func (n *notification) linkTarget(path string) string {
	var target [unix.PathMax]byte
	length, err := unix.Readlink(path, target[:])
	n.noteError(err)
	return strings.TrimSuffix(string(target[:max(0, length)]), removedSuffix)
}

// descriptorPath leads to the file that is open as the descriptor in an argument.
func (n *notification) descriptorPath(arg int) string { return n.proc("fd/" + n.fd(arg)) }

// descriptorState reads the position and the O_ flags of the descriptor in an argument.
// This is on the path of every tracked write, so it avoids the extra calls of os.ReadFile.
func (n *notification) descriptorState(arg int) (position, flags int64, open bool) {
	fd, err := unix.Open(n.proc("fdinfo/"+n.fd(arg)), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, 0, false
	}
	defer unix.Close(fd)
	var text [64]byte
	length, _ := unix.Read(fd, text[:])
	words := strings.Fields(string(text[:max(0, length)])) // "pos:", a number, "flags:", a number
	if len(words) < 4 {
		return 0, 0, false
	}
	position, _ = strconv.ParseInt(words[1], 10, 64)
	flags, _ = strconv.ParseInt(words[3], 8, 64)
	return position, flags, true
}

// descriptor is an open file.
func descriptor(arg int) operand {
	return func(n *notification) string { return n.linkTarget(n.descriptorPath(arg)) }
}

// named is a name in a folder. If that name is a symbolic link, it is the link itself.
func named(folder, path int) operand {
	return func(n *notification) string { return n.resolve(folder, n.text(path), false) }
}

// followed is the file that a path leads to.
func followed(folder, path int) operand {
	return func(n *notification) string { return n.resolve(folder, n.text(path), true) }
}

// flagged is the file in the first two arguments of a call that takes AT_ flags.
func flagged(flags int) operand {
	return func(n *notification) string {
		path := n.text(1)
		if path == "" && n.args[flags]&unix.AT_EMPTY_PATH != 0 {
			path = n.folder(0)
			if !filepath.IsAbs(path) { // a pipe or a socket
				return ""
			}
			return path
		}
		return n.resolve(0, path, n.args[flags]&unix.AT_SYMLINK_NOFOLLOW == 0)
	}
}

// folder is where a relative path starts.
func (n *notification) folder(arg int) string {
	if arg == cwd || int32(n.args[arg]) == unix.AT_FDCWD {
		return n.linkTarget(n.proc("cwd"))
	}
	return descriptor(arg)(n)
}

// resolve makes a path absolute and free of symbolic links. Its last part need not exist.
func (n *notification) resolve(folder int, path string, follow bool) string {
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = n.folder(folder) + "/" + path
	}
	if !filepath.IsAbs(path) {
		return ""
	}
	if follow {
		if whole := n.realPath(path); whole != "" {
			return whole
		}
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if parent = n.realPath(parent); parent == "" {
		return ""
	}
	return filepath.Join(parent, name)
}

// realPath has the kernel resolve a path. It refuses links such as /proc/self/fd/3,
// which would lead to this process's files and not the caller's.
func (n *notification) realPath(path string) string {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	return n.linkTarget("/proc/self/fd/" + strconv.Itoa(fd))
}
