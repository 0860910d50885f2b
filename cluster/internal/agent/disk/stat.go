package disk

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// inode identifies a file or a folder. The time of its birth tells it from a later one that reuses its number.
type inode struct {
	device, number uint64
	born           unix.StatxTimestamp
}

// status is what the model needs to know of a file. It is zero for one that does not exist.
type status struct {
	id           inode
	size         int64
	links        uint32
	mode         uint32
	owner, group int
}

func (s status) isFile() bool   { return s.mode&unix.S_IFMT == unix.S_IFREG }
func (s status) isFolder() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

func (s status) permissions() uint32 { return s.mode &^ unix.S_IFMT }

func statAt(folder int, path string, flags int) status {
	const fields = unix.STATX_TYPE | unix.STATX_MODE | unix.STATX_NLINK | unix.STATX_UID | unix.STATX_GID |
		unix.STATX_INO | unix.STATX_SIZE | unix.STATX_BTIME
	var x unix.Statx_t
	if unix.Statx(folder, path, flags, fields, &x) != nil {
		return status{}
	}
	return status{
		id:   inode{unix.Mkdev(x.Dev_major, x.Dev_minor), x.Ino, x.Btime},
		size: int64(x.Size), links: x.Nlink, mode: uint32(x.Mode), owner: int(x.Uid), group: int(x.Gid),
	}
}

func stat(path string) status  { return statAt(unix.AT_FDCWD, path, 0) }
func lstat(path string) status { return statAt(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW) }
func fstat(f *os.File) status  { return statAt(int(f.Fd()), "", unix.AT_EMPTY_PATH) }

// open spares the calls with which os.OpenFile tries to make a file pollable.
func open(path string, flags int) (*os.File, error) {
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// pathOf leads to an open file, whatever has become of its name.
func pathOf(f *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())) }
