#include "go_asm.h"
#include "textflag.h"

#define SI_CODE 8      // the offset of si_code in a siginfo_t
#define SI_KERNEL 0x80 // the si_code of an int3
#define SAVED_RIP 168  // the offset of the instruction pointer in a ucontext_t
#define BREAKPOINT 0xcc
#define SYS_RT_SIGRETURN 15

// The kernel calls onTrap as a C function: DI is the signal, SI its siginfo_t, and DX the ucontext_t.
TEXT onTrap<>(SB), NOSPLIT|NOFRAME, $0
	LEAQ ·trap(SB), R8
	CMPL SI_CODE(SI), $SI_KERNEL
	JNE  foreign

	// AX is the address of the breakpoint, CX its place in the code, and R9 the byte that it replaced.
	MOVQ    SAVED_RIP(DX), AX
	DECQ    AX
	MOVQ    AX, CX
	SUBQ    trapState_address(R8), CX
	CMPQ    CX, trapState_size(R8)
	JAE     foreign
	MOVQ    trapState_realBytes(R8), R9
	MOVBLZX (R9)(CX*1), R9
	CMPL    R9, $BREAKPOINT
	JEQ     foreign

	// The block is noted before it is restored, so that a kill between the two loses nothing.
	MOVQ  trapState_lane(R8), R10
	MOVL  $1, R11
	LOCK
	XADDL R11, ring_next(R10)
	ANDL  $(const_ringSize-1), R11
	LEAL  1(CX), DI
	MOVL  DI, ring_entries(R10)(R11*4)

	MOVQ trapState_writable(R8), R10
	MOVB R9, (R10)(CX*1)
	MOVQ AX, SAVED_RIP(DX)
	RET

foreign:
	MOVQ trapState_previous(R8), AX
	JMP  AX

TEXT returnFromTrap<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ $SYS_RT_SIGRETURN, AX
	SYSCALL
	INT  $3

// func handlerAddresses() (handler, restorer uintptr)
TEXT ·handlerAddresses(SB), NOSPLIT, $0-16
	LEAQ onTrap<>(SB), AX
	MOVQ AX, handler+0(FP)
	LEAQ returnFromTrap<>(SB), AX
	MOVQ AX, restorer+8(FP)
	RET
