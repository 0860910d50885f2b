package intercept

import (
	"fmt"
	"maps"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept/unseen"
)

// Offsets in the kernel's struct seccomp_data. Both architectures are little-endian.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

var allow, notify bpf.Instruction = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}, bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}

// on runs instructions for one call, and they must return. It expects the call's number in the accumulator.
func on(number uint32, then []bpf.Instruction) []bpf.Instruction {
	return append([]bpf.Instruction{bpf.JumpIf{Cond: bpf.JumpEqual, Val: number, SkipFalse: uint8(len(then))}}, then...)
}

// filter is the program that stops a node at the calls that want needs. It reads the
// arguments of no other call, so the kernel lets those by without running it.
func filter(want cluster.Interception, binds bool) []bpf.Instruction {
	load := func(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }
	program := []bpf.Instruction{
		load(archOffset), bpf.JumpIf{Cond: bpf.JumpEqual, Val: auditArch, SkipTrue: 1}, allow,
		load(numberOffset),
	}
	if want.Clock {
		program = append(program, clockFilter()...)
	}
	if binds {
		program = append(program, bindFilter()...)
	}
	if want.Calls == 0 && !want.PowerCuts {
		return append(program, allow)
	}
	unlessMarked := []bpf.Instruction{
		load(argsOffset + 5*8), bpf.JumpIf{Cond: bpf.JumpEqual, Val: unseen.Mark & 0xffffffff, SkipFalse: 3},
		load(argsOffset + 5*8 + 4), bpf.JumpIf{Cond: bpf.JumpEqual, Val: unseen.Mark >> 32, SkipFalse: 1},
		allow, notify,
	}
	for _, number := range slices.Sorted(maps.Keys(sysCalls)) {
		switch c := sysCalls[number]; {
		case c.isAmong(want.Calls):
			program = append(program, on(uint32(number), unlessMarked)...)
		case c.watch != nil, c.track != nil && want.PowerCuts:
			program = append(program, on(uint32(number), append(c.only.program(), unlessMarked...))...)
		}
	}
	return append(program, allow)
}

// program lets a call through if it fails the test, and otherwise goes on.
func (t argTest) program() []bpf.Instruction {
	if !t.isSet() {
		return nil
	}
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: argsOffset + 8*uint32(t.arg), Size: 4},
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: t.anyOf, SkipTrue: uint8(len(t.values) + 1)},
	}
	for i, value := range t.values {
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(len(t.values) - i)})
	}
	return append(program, allow)
}

// filterFlags make a call wait through signals once the supervisor has seen it.
// Otherwise the call would come again, and be counted twice or fail with EINTR.
const filterFlags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
	unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW

// install filters the calling thread and all that it starts, and sends the listener through a socket.
func install(want cluster.Interception, binds bool, socket uintptr) error {
	raw, err := bpf.Assemble(filter(want, binds))
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("setting no_new_privs: %w", err)
	}
	program := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	rights := unix.UnixRights(0)
	message := unix.Msghdr{Iov: &unix.Iovec{Base: new(byte), Len: 1}, Iovlen: 1, Control: &rights[0], Controllen: uint64(len(rights))}
	refused, unsent := filterAndSend(&program, socket, &message, (*int32)(unsafe.Pointer(&rights[unix.CmsgLen(0)])))
	if refused != 0 {
		return fmt.Errorf("the kernel refused a seccomp filter with a listener, which takes Linux 5.19 or later: %w", refused)
	} else if unsent != 0 {
		return fmt.Errorf("sending the filter's listener: %w", unsent)
	}
	return nil
}

// filterAndSend installs a filter, puts its listener in a message, and sends that. Nobody answers a filtered call
// in between, and Go's scheduler makes such calls, as when it starts a thread. So this never lets the scheduler run.
//
//go:nosplit
//go:norace
func filterAndSend(program *unix.SockFprog, socket uintptr, message *unix.Msghdr, listener *int32) (refused, unsent syscall.Errno) {
	fd, _, refused := syscall.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, filterFlags, uintptr(unsafe.Pointer(program)))
	if refused == 0 {
		*listener = int32(fd)
		_, _, unsent = syscall.RawSyscall(unix.SYS_SENDMSG, socket, uintptr(unsafe.Pointer(message)), 0)
	}
	return refused, unsent
}
