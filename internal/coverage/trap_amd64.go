package coverage

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// trapState is all that the handler in trap_amd64.s knows. The handler is in assembly because a
// trap comes on the library's own threads, where Go cannot run.
type trapState struct {
	// The code that runs is size bytes at address. writable is another mapping of it.
	address, size uintptr
	writable      *byte
	// realBytes has the real byte of each block, and a breakpoint elsewhere.
	realBytes *byte
	lane      *ring
	// previous is Go's own handler, which gets each SIGTRAP that is not a block's.
	previous uintptr
}

var trap trapState //nolint:unused // the handler reads it

// handlerAddresses returns those of the handler, and of the code that returns from it.
func handlerAddresses() (handler, restorer uintptr)

// signalAction is the kernel's struct sigaction.
type signalAction struct{ handler, flags, restorer, mask uintptr }

// SA_SIGINFO, SA_RESTORER, SA_ONSTACK and SA_RESTART, as Go's own handlers have them.
const signalFlags = 0x4 | 0x0400_0000 | 0x0800_0000 | 0x1000_0000

func handleTraps(address uintptr, writable, realBytes []byte, lane *ring) error {
	var previous signalAction
	if err := swapAction(nil, &previous); err != nil {
		return err
	}
	trap = trapState{address, uintptr(len(writable)), &writable[0], &realBytes[0], lane, previous.handler}
	action := signalAction{flags: signalFlags, mask: ^uintptr(0)}
	action.handler, action.restorer = handlerAddresses()
	return swapAction(&action, nil)
}

func swapAction(action, previous *signalAction) error {
	_, _, errno := unix.Syscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGTRAP), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(previous)), unsafe.Sizeof(action.mask), 0, 0)
	if errno != 0 {
		return os.NewSyscallError("rt_sigaction", errno)
	}
	return nil
}
