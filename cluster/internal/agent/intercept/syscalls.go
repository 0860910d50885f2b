package intercept

import (
	"math"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
)

// sysCall describes a system call that can touch a file.
type sysCall struct {
	name string
	// sort is 0 for a call that only the disk model needs to see.
	sort cluster.CallSet
	file operand
	// target is the new name in a rename or link, and source what a copy reads.
	target, source operand
	// track, if not nil, tells the disk model what the call is about to do.
	track func(tracked)
	// watch, if not nil, answers a call that touches no file but tells of the filter's side effects.
	watch func(*sideEffects, *call) unix.Errno
	// only limits track and watch to the calls that pass a test.
	only argTest
}

// argTest is a test of the lower half of an argument, which the filter can make too. The zero value always passes.
type argTest struct {
	arg int
	// The argument must have one of the bits in anyOf, or else be among values.
	anyOf  uint32
	values []uint32
}

func (t argTest) isSet() bool { return t.anyOf != 0 || t.values != nil }

func (t argTest) passes(n *notification) bool {
	arg := uint32(n.args[t.arg])
	return !t.isSet() || arg&t.anyOf != 0 || slices.Contains(t.values, arg)
}

func hasBits(arg int, bits uint32) argTest { return argTest{arg: arg, anyOf: bits} }

func nonZero(arg int) argTest { return hasBits(arg, math.MaxUint32) }

func oneOf(arg int, values ...uint32) argTest { return argTest{arg: arg, values: values} }

// changingOpen has the flags with which an open changes something.
const changingOpen = unix.O_CREAT | unix.O_TRUNC

// operand finds one of a call's files. It returns its absolute path, or "".
type operand func(*notification) string

const (
	opens   = cluster.OpenCalls
	reads   = cluster.ReadCalls
	writes  = cluster.WriteCalls
	syncs   = cluster.SyncCalls
	renames = cluster.RenameCalls
	unlinks = cluster.UnlinkCalls
	lists   = cluster.ListCalls
	stats   = cluster.StatCalls
)

// sysCalls has the calls of every architecture, by number. Numbers in the
// entries are positions of arguments.
var sysCalls = withLegacyCalls(map[int32]*sysCall{
	unix.SYS_OPENAT:  {name: "openat", sort: opens, file: followed(0, 1), track: openWith(2), only: hasBits(2, changingOpen)},
	unix.SYS_OPENAT2: {name: "openat2", sort: opens, file: followed(0, 1), track: openWithHow},
	unix.SYS_MKDIRAT: {name: "mkdirat", sort: opens, file: named(0, 1), track: create},
	unix.SYS_MKNODAT: {name: "mknodat", sort: opens, file: named(0, 1), track: create},

	unix.SYS_READ:    {name: "read", sort: reads, file: descriptor(0)},
	unix.SYS_READV:   {name: "readv", sort: reads, file: descriptor(0)},
	unix.SYS_PREAD64: {name: "pread64", sort: reads, file: descriptor(0)},
	unix.SYS_PREADV:  {name: "preadv", sort: reads, file: descriptor(0)},
	unix.SYS_PREADV2: {name: "preadv2", sort: reads, file: descriptor(0)},

	unix.SYS_WRITE:     {name: "write", sort: writes, file: descriptor(0), track: write},
	unix.SYS_WRITEV:    {name: "writev", sort: writes, file: descriptor(0), track: writev},
	unix.SYS_PWRITE64:  {name: "pwrite64", sort: writes, file: descriptor(0), track: pwrite},
	unix.SYS_PWRITEV:   {name: "pwritev", sort: writes, file: descriptor(0), track: pwritev},
	unix.SYS_PWRITEV2:  {name: "pwritev2", sort: writes, file: descriptor(0), track: pwritev2},
	unix.SYS_TRUNCATE:  {name: "truncate", sort: writes, file: followed(cwd, 0), track: truncate},
	unix.SYS_FTRUNCATE: {name: "ftruncate", sort: writes, file: descriptor(0), track: ftruncate},
	unix.SYS_FALLOCATE: {name: "fallocate", sort: writes, file: descriptor(0), track: fallocate},
	unix.SYS_SENDFILE:  {name: "sendfile", sort: writes, file: descriptor(0), source: descriptor(1), track: sendfile},
	unix.SYS_SPLICE:    {name: "splice", sort: writes, file: descriptor(2), source: descriptor(0), track: splice},
	unix.SYS_COPY_FILE_RANGE: {
		name: "copy_file_range", sort: writes, file: descriptor(2), source: descriptor(0), track: splice,
	},

	unix.SYS_FSYNC:           {name: "fsync", sort: syncs, file: descriptor(0), track: fsync},
	unix.SYS_FDATASYNC:       {name: "fdatasync", sort: syncs, file: descriptor(0), track: fsync},
	unix.SYS_SYNC_FILE_RANGE: {name: "sync_file_range", sort: syncs, file: descriptor(0), track: syncFileRange},
	unix.SYS_MSYNC:           {name: "msync", sort: syncs, file: mapping, track: msync},
	unix.SYS_SYNCFS:          {name: "syncfs", sort: syncs, file: descriptor(0), track: syncAll},
	unix.SYS_SYNC:            {name: "sync", track: syncAll},

	unix.SYS_MMAP:          {name: "mmap", file: descriptor(4), track: mmap, only: hasBits(3, unix.MAP_SHARED)},
	unix.SYS_MPROTECT:      {name: "mprotect", track: mprotect, only: hasBits(2, unix.PROT_WRITE)},
	unix.SYS_PKEY_MPROTECT: {name: "pkey_mprotect", track: mprotect, only: hasBits(2, unix.PROT_WRITE)},
	unix.SYS_IOCTL:         {name: "ioctl", file: descriptor(0), track: clone, only: oneOf(1, unix.FICLONE, unix.FICLONERANGE)},

	unix.SYS_RENAMEAT:  {name: "renameat", sort: renames, file: named(0, 1), target: named(2, 3), track: change},
	unix.SYS_RENAMEAT2: {name: "renameat2", sort: renames, file: named(0, 1), target: named(2, 3), track: change},
	unix.SYS_LINKAT:    {name: "linkat", sort: renames, file: named(0, 1), target: named(2, 3), track: link},
	unix.SYS_SYMLINKAT: {name: "symlinkat", sort: renames, file: named(1, 2), track: create},

	unix.SYS_UNLINKAT: {name: "unlinkat", sort: unlinks, file: named(0, 1), track: change},

	unix.SYS_GETDENTS64: {name: "getdents64", sort: lists, file: descriptor(0)},

	unix.SYS_FSTAT:      {name: "fstat", sort: stats, file: descriptor(0)},
	unix.SYS_NEWFSTATAT: {name: "newfstatat", sort: stats, file: flagged(3)},
	unix.SYS_STATX:      {name: "statx", sort: stats, file: flagged(2)},
	unix.SYS_FACCESSAT:  {name: "faccessat", sort: stats, file: followed(0, 1)},
	unix.SYS_FACCESSAT2: {name: "faccessat2", sort: stats, file: flagged(3)},

	unix.SYS_IO_URING_SETUP: {name: "io_uring_setup", watch: (*sideEffects).refuse},
	unix.SYS_IO_SETUP:       {name: "io_setup", watch: (*sideEffects).refuse},
	unix.SYS_RT_SIGACTION:   {name: "rt_sigaction", watch: (*sideEffects).sigaction, only: nonZero(1)},
	unix.SYS_EXIT_GROUP:     {name: "exit_group", watch: (*sideEffects).lastCall, only: nonZero(0)},
	unix.SYS_TGKILL:         {name: "tgkill", watch: (*sideEffects).lastCall, only: oneOf(2, uint32(unix.SIGABRT))},
})

// isHint reports whether a call changes nothing that a program could see, and only reserves
// space or probes for a feature. Programs ignore its errors, so a fault would be wasted on it.
func (n *notification) isHint() bool {
	return n.number == unix.SYS_FALLOCATE && uint32(n.args[1]) == unix.FALLOC_FL_KEEP_SIZE ||
		n.number == unix.SYS_SYNC_FILE_RANGE && uint32(n.args[3]) == 0
}

// creates reports whether the call is an open that may make a name. Of openat2, that is assumed.
func (c *call) creates() bool {
	return c.kind.sort == opens && (!c.kind.only.isSet() || c.args[c.kind.only.arg]&unix.O_CREAT != 0)
}

// isAmong reports whether a rule for those sorts could match the call.
func (c *sysCall) isAmong(sorts cluster.CallSet) bool {
	return sorts&c.sort != 0 || c.source != nil && sorts&reads != 0
}
