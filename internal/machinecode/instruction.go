package machinecode

// A breakpoint in the middle of an instruction would change what the library does, so lengths must be
// exact. That rules out golang.org/x/arch, which misreads endbr64, vzeroupper and AVX's relative operands.

// These tables say what follows each opcode of x86-64:
//
//	.  nothing        m  ModRM               j  a short jump       a  a 64-bit address
//	b  8 bits         B  ModRM and 8 bits    J  a near jump        e  the operands of enter
//	w  16 bits        Z  ModRM and z         p  it is a prefix     g  m, and for test b
//	z  16 or 32 bits  v  z, or 64 bits       x  it is not valid    G  m, and for test z
const (
	oneByteForms = "" +
		"mmmmbzxxmmmmbzxx" + "mmmmbzxxmmmmbzxx" + "mmmmbzpxmmmmbzpx" + "mmmmbzpxmmmmbzpx" +
		"pppppppppppppppp" + "................" + "xxxmppppzZbB...." + "jjjjjjjjjjjjjjjj" +
		"BZxBmmmmmmmmmmmm" + "..........x....." + "aaaa....bz......" + "bbbbbbbbvvvvvvvv" +
		"BBw.xxBZe.w..bx." + "mmmmxxx.mmmmmmmm" + "jjjjbbbbJJxj...." + "p.pp..gG......mm"
	twoByteForms = "" +
		"mmmmx.....x.xm.B" + "mmmmmmmmmmmmmmmm" + "xxxxxxxxmmmmmmmm" + "......x.xxxxxxxx" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.xmmmmmmm" +
		"JJJJJJJJJJJJJJJJ" + "mmmmmmmmmmmmmmmm" + "...mBmxx...mBmmm" + "mmmmmmmmmmBmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
)

// The opcode maps, as VEX numbers them.
const (
	oneByteMap = iota
	map0F
	map0F38
	map0F3A
)

// Breakpoint is the instruction int3.
const Breakpoint = 0xcc

// flow is where execution goes after an instruction.
type flow uint8

const (
	flowOn     flow = iota
	flowBranch      // to its target, or on
	flowJump        // to its target
	flowCall        // to its target, and back
	flowEnd         // to a place that the instruction does not name
	flowNone        // it is padding
)

// instruction says where the parts of one lie, counted from its first byte.
type instruction struct {
	// The prefixes and the opcode end at modRM. Then come the ModRM and SIB bytes, if any, up to displacement.
	modRM, displacement, immediate, length int
	opcodeMap, opcode                      byte
	// sizePrefix is the last of the prefixes 66, F2 and F3, or 0.
	sizePrefix byte
	flow       flow
	// relative says that the instruction names the address distance bytes past its own end.
	relative bool
	distance int
}

// decode reads the instruction that code starts with. It reports false if that is not valid, or is cut short.
func decode(code []byte) (in instruction, ok bool) {
	// The window has room for the longest run of prefixes that is read, and any instruction after it.
	const longest = 15
	var window [2 * longest]byte
	if len(code) < len(window) {
		copy(window[:], code)
	} else {
		window = [2 * longest]byte(code)
	}
	at, rex, short := 0, byte(0), false
	for ; at < longest && oneByteForms[window[at]] == 'p'; at++ {
		rex = 0
		switch b := window[at]; {
		case b&0xf0 == 0x40:
			rex = b
		case b == 0x66 || b == 0xf2 || b == 0xf3:
			in.sizePrefix, short = b, short || b == 0x66
		case b == 0x67 && window[at+1]&0xfc == 0xa0: // a 32-bit absolute address, which no library has
			return in, false
		}
	}
	form := in.readOpcode(window[:], at)
	in.displacement, in.immediate = in.modRM, in.modRM
	modRM := window[in.modRM]
	switch form {
	case 'm', 'B', 'Z', 'g', 'G':
		in.readAddress(window[:])
	case 'x', 'p':
		return in, false
	}
	in.length = in.immediate + immediateSize(form, modRM, short, rex&8 != 0)
	if in.length > min(len(code), longest) || in.opcodeMap == oneByteMap && in.opcode == 0x8f && modRM&0x38 != 0 { // the latter is AMD's XOP
		return in, false
	}
	if form == 'j' || form == 'J' {
		in.relative, in.distance = true, signed(window[in.immediate:in.length])
	}
	in.flow = in.flowOf(form, modRM, rex)
	return in, true
}

// readOpcode reads past the escapes of the opcode at code[at], and returns its form.
func (in *instruction) readOpcode(code []byte, at int) (form byte) {
	switch first, second := code[at], code[at+1]; {
	case first == 0xc5: // VEX
		in.opcodeMap, at = map0F, at+2
	case first == 0xc4: // VEX
		in.opcodeMap, at = second&0x1f, at+3
	case first == 0x62: // EVEX
		in.opcodeMap, at = second&7, at+4
	case first == 0x0f && second == 0x38:
		in.opcodeMap, at = map0F38, at+2
	case first == 0x0f && second == 0x3a:
		in.opcodeMap, at = map0F3A, at+2
	case first == 0x0f:
		in.opcodeMap, at = map0F, at+1
	default:
		in.opcode, in.modRM = first, at+1
		return oneByteForms[first]
	}
	in.opcode, in.modRM = code[at], at+1
	switch in.opcodeMap {
	case map0F:
		return twoByteForms[in.opcode]
	case map0F38:
		return 'm'
	case map0F3A:
		return 'B'
	}
	return 'x'
}

// readAddress reads the ModRM byte, and the SIB byte and the displacement that it calls for.
func (in *instruction) readAddress(code []byte) {
	mode, base := code[in.modRM]>>6, code[in.modRM]&7
	in.relative = mode == 0 && base == 5
	in.displacement = in.modRM + 1
	if mode != 3 && base == 4 {
		base = code[in.displacement] & 7
		in.displacement++
	}
	in.immediate = in.displacement
	if mode == 1 {
		in.immediate++
	} else if mode == 2 || mode == 0 && base == 5 {
		in.immediate += 4
	}
	if in.relative {
		in.distance = signed(code[in.displacement:in.immediate])
	}
}

func immediateSize(form, modRM byte, short, wide bool) int {
	isTest := modRM&0x30 == 0
	switch {
	case form == 'b' || form == 'B' || form == 'j' || form == 'g' && isTest:
		return 1
	case form == 'a' || form == 'v' && wide:
		return 8
	case form == 'z' || form == 'Z' || form == 'v' || form == 'G' && isTest:
		if short && !wide {
			return 2
		}
		return 4
	case form == 'J':
		return 4
	case form == 'w':
		return 2
	case form == 'e':
		return 3
	}
	return 0
}

func (in *instruction) flowOf(form, modRM, rex byte) flow {
	switch code := int(in.opcodeMap)<<8 | int(in.opcode); {
	case code == 0xe8:
		return flowCall
	case code == 0xe9 || code == 0xeb:
		return flowJump
	case form == 'j' || form == 'J':
		return flowBranch
	case code == 0xc2 || code == 0xc3 || code == 0x10b || code == 0xff && modRM&0x38 == 0x20: // ret, ud2, an indirect jmp
		return flowEnd
	case code == 0x90 && rex&1 == 0 && in.sizePrefix != 0xf3 || code == 0x11f:
		return flowNone
	}
	return flowOn
}

// signed reads a little-endian number of 1 to 8 bytes.
func signed(bytes []byte) int {
	n := int(int8(bytes[len(bytes)-1]))
	for i := len(bytes) - 2; i >= 0; i-- {
		n = n<<8 | int(bytes[i])
	}
	return n
}
