package intercept

import (
	"maps"

	"golang.org/x/sys/unix"
)

const auditArch = unix.AUDIT_ARCH_X86_64

// withLegacyCalls adds the calls that newer architectures have only in their *at forms.
func withLegacyCalls(calls map[int32]*sysCall) map[int32]*sysCall {
	maps.Copy(calls, map[int32]*sysCall{
		unix.SYS_OPEN:     {name: "open", sort: opens, file: followed(cwd, 0), track: openWith(1), only: hasBits(1, changingOpen)},
		unix.SYS_CREAT:    {name: "creat", sort: opens, file: followed(cwd, 0), track: func(c tracked) { c.open(unix.O_CREAT | unix.O_TRUNC) }},
		unix.SYS_MKDIR:    {name: "mkdir", sort: opens, file: named(cwd, 0), track: create},
		unix.SYS_MKNOD:    {name: "mknod", sort: opens, file: named(cwd, 0), track: create},
		unix.SYS_RENAME:   {name: "rename", sort: renames, file: named(cwd, 0), target: named(cwd, 1), track: change},
		unix.SYS_LINK:     {name: "link", sort: renames, file: named(cwd, 0), target: named(cwd, 1), track: link},
		unix.SYS_SYMLINK:  {name: "symlink", sort: renames, file: named(cwd, 1), track: create},
		unix.SYS_UNLINK:   {name: "unlink", sort: unlinks, file: named(cwd, 0), track: change},
		unix.SYS_RMDIR:    {name: "rmdir", sort: unlinks, file: named(cwd, 0), track: change},
		unix.SYS_GETDENTS: {name: "getdents", sort: lists, file: descriptor(0)},
		unix.SYS_STAT:     {name: "stat", sort: stats, file: followed(cwd, 0)},
		unix.SYS_LSTAT:    {name: "lstat", sort: stats, file: named(cwd, 0)},
		unix.SYS_ACCESS:   {name: "access", sort: stats, file: followed(cwd, 0)},
	})
	return calls
}
