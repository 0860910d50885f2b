// Package unseen makes file calls that are never intercepted. It serves the
// harness's own code inside a node's process, whose calls are not the system's:
// no fault may land on them, and no trace may count them.
package unseen

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Mark lets a call through the filter. It goes in the sixth argument of a call that takes fewer.
const Mark = 0x7374616c656d6174

// Names lists a folder, in order.
func Names(folder string) (names []string, err error) {
	fd, err := open(folder, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer unix.Close(int(fd))
	buffer := make([]byte, 8192)
	for {
		n, _, errno := unix.Syscall6(unix.SYS_GETDENTS64, fd, uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0, 0, Mark)
		if errno != 0 {
			return nil, errno
		}
		if n == 0 {
			slices.Sort(names)
			return names, nil
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// Size returns a file's size.
func Size(path string) (int64, error) {
	fd, err := open(path, unix.O_PATH)
	if err != nil {
		return 0, err
	}
	defer unix.Close(int(fd))
	var info unix.Stat_t
	if _, _, errno := unix.Syscall6(unix.SYS_FSTAT, fd, uintptr(unsafe.Pointer(&info)), 0, 0, 0, Mark); errno != 0 {
		return 0, errno
	}
	return info.Size, nil
}

func open(path string, flags uintptr) (uintptr, error) {
	name, err := unix.BytePtrFromString(path)
	if err != nil {
		return 0, err
	}
	cwd := unix.AT_FDCWD
	fd, _, errno := unix.Syscall6(unix.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(name)), flags|unix.O_CLOEXEC, 0, 0, Mark)
	if errno != 0 {
		return 0, errno
	}
	return fd, nil
}
