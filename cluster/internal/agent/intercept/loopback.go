package intercept

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"sync"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Loopback keeps a node's sockets from other machines. When the node binds an address that is
// not on loopback, such as 0.0.0.0, the supervisor replaces that address before the call runs.
type Loopback struct {
	// Addr is the address for Ports. Any other port gets 127.0.0.1.
	Addr  netip.Addr
	Ports []uint16
}

// Offsets in struct sockaddr_in and struct sockaddr_in6.
const (
	portOffset = 2
	ipv4Offset = 4
	ipv6Offset = 8
)

// bindFilter is the part of a filter that stops a node at bind, and as it sets IPV6_V6ONLY or PR_SET_DUMPABLE. It
// expects the call's number in the accumulator, and leaves it there for any other call.
func bindFilter() []bpf.Instruction {
	return []bpf.Instruction{
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.SYS_BIND, SkipFalse: 1}, notify,
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.SYS_PRCTL, SkipFalse: 4},
		bpf.LoadAbsolute{Off: argsOffset, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.PR_SET_DUMPABLE, SkipFalse: 1},
		notify, allow,
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.SYS_SETSOCKOPT, SkipFalse: 6},
		bpf.LoadAbsolute{Off: argsOffset + 1*8, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.IPPROTO_IPV6, SkipFalse: 3},
		bpf.LoadAbsolute{Off: argsOffset + 2*8, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.IPV6_V6ONLY, SkipFalse: 1},
		notify, allow,
	}
}

// binder answers the calls of bindFilter.
type binder struct {
	Loopback
	// ipv6Only has the sockets that take no IPv4, by their names under /proc, until they are bound.
	// Asking the socket itself would take pidfd_getfd, which a container's default profile forbids.
	ipv6Only sync.Map
	memories earlyMemories
}

// KeepTo makes the supervisor keep the node's sockets to loopback. Call it before Start.
func (s *Supervisor) KeepTo(loopback Loopback) { s.binder = &binder{Loopback: loopback} }

// answer returns false for a call that is not one of bindFilter's.
func (b *binder) answer(listener int, c *call) bool {
	if c.number != unix.SYS_BIND && c.number != unix.SYS_SETSOCKOPT && c.number != unix.SYS_PRCTL {
		return false
	}
	socket, reply := descriptor(0)(&c.notification), response{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if c.number == unix.SYS_PRCTL {
		b.memories.keep(&c.notification)
	} else if c.number == unix.SYS_SETSOCKOPT {
		b.ipv6Only.Store(socket, slices.ContainsFunc(c.memory(c.args[3], 4), func(part byte) bool { return part != 0 }))
	} else if ipv6Only, _ := b.ipv6Only.LoadAndDelete(socket); !b.confine(listener, c, ipv6Only == true) {
		reply = response{id: c.id, errno: -int32(unix.EACCES)}
	}
	_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // fails only if the caller has died
	return true
}

// confine rewrites the address of a bind if need be, and reports whether the call may now run.
func (b *binder) confine(listener int, c *call, ipv6Only bool) bool {
	// Unlike process_vm_writev, this file can change an address that is a constant of the program.
	memory, done, err := b.memories.open(&c.notification)
	if err != nil {
		return false
	}
	defer done()
	asked := make([]byte, min(uint32(c.args[2]), unix.SizeofSockaddrInet6))
	if _, err := memory.ReadAt(asked, int64(c.args[1])); err != nil {
		return false
	}
	offset, replacement := b.replacement(asked, ipv6Only)
	if replacement == nil {
		return true
	}
	if !stillWaiting(listener, c) { // the file may be another process's
		return false
	}
	_, err = memory.WriteAt(replacement, int64(c.args[1])+offset)
	return err == nil
}

// replacement returns the bytes to put at an offset in a socket address, or nil if it may stay.
func (b *binder) replacement(asked []byte, ipv6Only bool) (offset int64, bytes []byte) {
	if len(asked) < unix.SizeofSockaddrInet4 {
		return 0, nil
	}
	to := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	if slices.Contains(b.Ports, binary.BigEndian.Uint16(asked[portOffset:])) {
		to = b.Addr
	}
	var from netip.Addr
	switch family := binary.NativeEndian.Uint16(asked); {
	case family == unix.AF_INET, family == unix.AF_UNSPEC: // Linux takes the second for the first
		offset, from = ipv4Offset, netip.AddrFrom4([4]byte(asked[ipv4Offset:]))
	case family == unix.AF_INET6 && len(asked) >= ipv6Offset+16:
		offset, from, to = ipv6Offset, netip.AddrFrom16([16]byte(asked[ipv6Offset:])), netip.AddrFrom16(to.As16())
		if ipv6Only {
			to = netip.IPv6Loopback()
		}
	}
	if !from.IsValid() || from.IsLoopback() {
		return 0, nil
	}
	return offset, to.AsSlice()
}
