package vdso

// Mark tells the stub's system calls from the program's own. It is the sixth argument of those with which the
// stub reads the true time. It is the first argument of a clock_gettime that only reports a reading: the fourth is
// then that reading, in nanoseconds since 1970, and the fifth is the offset that it includes.
const Mark = 0x736b6577

const (
	// shiftSize is the room before the stub: 8 bytes of offset, and then the byte that asks for reports.
	shiftSize = 16
	// jump is the instruction that a 32-bit distance follows.
	jump     = 0xe9
	jumpSize = 5
)

// entries has the place in the stub that stands for each of the vDSO's clocks.
var entries = map[string]int64{
	"__vdso_clock_gettime": 0,
	"__vdso_gettimeofday":  int64(len(clockGettime)),
	"__vdso_time":          int64(len(clockGettime + gettimeofday)),
}

// stub is x86-64 code. Its jumps and calls are relative, so its parts keep this order and these lengths.
const stub = clockGettime + gettimeofday + timeInSeconds

// clockGettime takes a clock in edi, and a timespec at rsi.
const clockGettime = "" +
	"\x41\xb9\x77\x65\x6b\x73" + //     mov r9d, Mark
	"\xb8\xe4\x00\x00\x00" + //         mov eax, SYS_clock_gettime
	"\x0f\x05" + //                     syscall
	"\x45\x31\xc9" + //                 xor r9d, r9d
	"\x85\xc0" + //                     test eax, eax
	"\x75\x4f" + //                     jnz return
	"\x83\xff\x1f" + //                 cmp edi, 31
	"\x77\x4a" + //                     ja return
	"\xb9\x21\x09\x00\x00" + //         mov ecx, a bit for each of REALTIME, REALTIME_COARSE, REALTIME_ALARM and TAI
	"\x0f\xa3\xf9" + //                 bt ecx, edi
	"\x73\x40" + //                     jnc return
	"\x4c\x8b\x05\xc6\xff\xff\xff" + // mov r8, [offset]
	"\x48\x69\x06\x00\xca\x9a\x3b" + // imul rax, [rsi], 1e9
	"\x48\x03\x46\x08" + //             add rax, [rsi+8]
	"\x4c\x01\xc0" + //                 add rax, r8
	"\x49\x89\xc2" + //                 mov r10, rax
	"\x31\xd2" + //                     xor edx, edx
	"\xb9\x00\xca\x9a\x3b" + //         mov ecx, 1e9
	"\x48\xf7\xf1" + //                 div rcx
	"\x48\x89\x06" + //                 mov [rsi], rax
	"\x48\x89\x56\x08" + //             mov [rsi+8], rdx
	"\x80\x3d\xa5\xff\xff\xff\x00" + // cmp byte [report], 0
	"\x74\x0c" + //                     je succeed
	"\xbf\x77\x65\x6b\x73" + //         mov edi, Mark
	"\xb8\xe4\x00\x00\x00" + //         mov eax, SYS_clock_gettime
	"\x0f\x05" + //                     syscall
	"\x31\xc0" + //                     succeed: xor eax, eax
	"\xc3" //                           return: ret

// gettimeofday takes a timeval at rdi, and a time zone at rsi. Either may be null.
const gettimeofday = "" +
	"\x57" + //                     push rdi
	"\x31\xff" + //                 xor edi, edi
	"\x48\x85\xf6" + //             test rsi, rsi
	"\x74\x10" + //                 jz time
	"\x41\xb9\x77\x65\x6b\x73" + // mov r9d, Mark
	"\xb8\x60\x00\x00\x00" + //     mov eax, SYS_gettimeofday
	"\x0f\x05" + //                 syscall
	"\x45\x31\xc9" + //             xor r9d, r9d
	"\x5e" + //                     time: pop rsi
	"\x48\x85\xf6" + //             test rsi, rsi
	"\x74\x19" + //                 jz succeed
	"\x56" + //                     push rsi
	"\xe8\x78\xff\xff\xff" + //     call clockGettime
	"\x5e" + //                     pop rsi
	"\x48\x8b\x46\x08" + //         mov rax, [rsi+8]
	"\x31\xd2" + //                 xor edx, edx
	"\xb9\xe8\x03\x00\x00" + //     mov ecx, 1000
	"\x48\xf7\xf1" + //             div rcx
	"\x48\x89\x46\x08" + //         mov [rsi+8], rax
	"\x31\xc0" + //                 succeed: xor eax, eax
	"\xc3" //                       ret

// timeInSeconds returns the seconds, and also stores them at rdi unless that is null.
const timeInSeconds = "" +
	"\x57" + //                 push rdi
	"\x48\x83\xec\x10" + //     sub rsp, 16
	"\x48\x89\xe6" + //         mov rsi, rsp
	"\x31\xff" + //             xor edi, edi
	"\xe8\x53\xff\xff\xff" + // call clockGettime
	"\x58" + //                 pop rax
	"\x59" + //                 pop rcx
	"\x5f" + //                 pop rdi
	"\x48\x85\xff" + //         test rdi, rdi
	"\x74\x03" + //             jz return
	"\x48\x89\x07" + //         mov [rdi], rax
	"\xc3" //                   return: ret
