#include "textflag.h"

// Both functions follow C's calling convention. waits.go says why they exist.

DATA ·shortSleepAt(SB)/8, $shortSleep<>(SB)
GLOBL ·shortSleepAt(SB), NOPTR, $8
DATA ·shortTimedWaitAt(SB)/8, $shortTimedWait<>(SB)
GLOBL ·shortTimedWaitAt(SB), NOPTR, $8

// shortSleep is usleep, but makes a sleep of 0.1 s or more 128 times shorter.
TEXT shortSleep<>(SB), NOSPLIT|NOFRAME, $0
	CMPL DI, $100000
	JCS  sleep
	SHRL $7, DI

sleep:
	MOVQ ·usleepAt(SB), AX
	JMP  AX

// shortTimedWait is pthread_cond_timedwait, but wakes after 30 ms from a wait that has about 5 s to go.
TEXT shortTimedWait<>(SB), NOSPLIT|NOFRAME, $0
	SUBQ $40, SP
	MOVQ DI, 16(SP)
	MOVQ SI, 24(SP)
	MOVQ DX, 32(SP)
	XORL DI, DI                  // CLOCK_REALTIME
	MOVQ SP, SI                  // now has its seconds at 0(SP), and its nanoseconds at 8(SP)
	MOVQ ·clockGettimeAt(SB), AX
	CALL AX
	MOVQ 16(SP), DI
	MOVQ 24(SP), SI
	MOVQ 32(SP), DX
	MOVQ ·timedWaitAt(SB), AX
	MOVQ (DX), CX
	SUBQ 0(SP), CX
	SUBQ $4, CX
	CMPQ CX, $1                  // are there 4 or 5 seconds to go?
	JHI  unchanged
	ADDQ $30000000, 8(SP)
	CMPQ 8(SP), $1000000000
	JCS  wait
	SUBQ $1000000000, 8(SP)
	INCQ 0(SP)

wait:
	MOVQ SP, DX
	CALL AX
	XORL AX, AX                  // it has woken, and not timed out
	ADDQ $40, SP
	RET

unchanged:
	ADDQ $40, SP
	JMP  AX
