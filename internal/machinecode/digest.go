package machinecode

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"hash/maphash"
	"slices"
)

// digest is a function's code without what a change elsewhere in the library would move: addresses and padding.
type digest struct {
	// name is the function's exported name, or empty.
	name string
	// shape is a hash of its instructions, and of the names that they use. constants is one of their numbers and strings.
	shape, constants uint64
	// unnamed lists the functions without an exported name that it refers to, in order.
	unnamed []int
}

var seed = maphash.MakeSeed()

// digester makes the digests of one library's functions.
type digester struct {
	*Library
	linkage
	decoder
	stubs []*elf.Section
	// These are of the function at hand.
	shape, constants []byte
	unnamed          []int
}

func (l *Library) digests() []digest {
	d := digester{Library: l, linkage: l.linkage(), stubs: slices.DeleteFunc(slices.Clone(l.file.Sections), func(s *elf.Section) bool { return !isStubs(s) })}
	all := make([]digest, len(l.Functions))
	for i, f := range l.Functions {
		d.shape, d.constants, d.unnamed = d.shape[:0], d.constants[:0], nil
		if code := l.Text[f.Start:f.End]; d.read(code) {
			d.addInstructions(f)
		} else {
			d.shape = append(d.shape, code...)
		}
		// Functions of one shape must have as many references.
		d.shape = binary.LittleEndian.AppendUint32(d.shape, uint32(len(d.unnamed)))
		all[i] = digest{d.exported[l.textAddress+uint64(f.Start)], maphash.Bytes(seed, d.shape), maphash.Bytes(seed, d.constants), d.unnamed}
	}
	return all
}

func (d *digester) addInstructions(f Function) {
	end := f.Start
	for _, in := range d.instructions {
		code := d.Text[end:][:in.length]
		end += in.length
		if in.flow == flowNone {
			continue
		}
		d.addOperation(in, code)
		switch target := end + in.distance; {
		case !in.relative:
		case f.Start <= target && target < f.End:
			d.shape = binary.LittleEndian.AppendUint32(d.shape, uint32(d.numbers[target-f.Start]))
		default:
			d.addReference(in, d.textAddress+uint64(target))
		}
	}
}

// addOperation adds an instruction but for the address that it names. Of those that have a short form and a long one, it adds the same for both.
func (d *digester) addOperation(in instruction, code []byte) {
	switch {
	case in.flow == flowJump:
		d.shape = append(d.shape, 0xe9)
		return
	case in.flow == flowBranch && in.opcodeMap == map0F:
		d.shape = append(d.shape, in.opcode-0x10)
		return
	case in.flow == flowBranch || in.flow == flowCall:
		d.shape = append(d.shape, in.opcode)
		return
	}
	start := len(d.shape)
	d.shape = append(d.shape, code[:in.displacement]...)
	if in.opcodeMap == oneByteMap && (in.opcode == 0x83 || in.opcode == 0x6a || in.opcode == 0x6b) {
		d.shape[start+in.modRM-1] -= 2
	}
	if in.immediate == in.displacement+1 {
		d.shape[start+in.modRM] += 0x40
	}
	if !in.relative {
		d.constants = append(d.constants, code[in.displacement:in.immediate]...)
	}
	d.constants = append(d.constants, code[in.immediate:]...)
}

// addReference adds what stands at an address outside the function.
func (d *digester) addReference(in instruction, address uint64) {
	if slices.ContainsFunc(d.stubs, func(s *elf.Section) bool { return address-s.Addr < s.Size }) {
		address = d.slotOf(address)
	}
	callee, isCode := d.functionAt(d.place(address))
	if isCode {
		address = d.textAddress + uint64(d.Functions[callee].Start)
	}
	if name := d.exported[address]; name != "" {
		d.shape = append(d.shape, name...)
	} else if isCode {
		d.shape, d.unnamed = append(d.shape, "unnamed"...), append(d.unnamed, callee)
	} else if data, writable := d.at(address); !writable {
		d.constants = append(d.constants, constantIn(in, address, data)...)
	}
}

// slotOf returns the slot that one of the linker's stubs jumps through, perhaps after an endbr64.
func (d *digester) slotOf(stub uint64) uint64 {
	for range 2 {
		code, _ := d.at(stub)
		in, _ := decode(code)
		stub += uint64(in.length)
		if in.relative {
			return stub + uint64(in.distance)
		}
	}
	return 0
}

// constantIn returns the number that an instruction loads from read-only data, or the text whose address it takes.
// Of a table it returns nothing, since nothing says where that ends.
func constantIn(in instruction, address uint64, data []byte) []byte {
	size := 4
	switch {
	case in.opcodeMap == oneByteMap && in.opcode == 0x8d: // lea
		size = bytes.IndexFunc(data, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' })
		if size < 0 || data[size] != 0 {
			return nil
		}
	case in.opcodeMap == oneByteMap || in.sizePrefix == 0xf3:
	case in.sizePrefix != 0xf2 && address%16 == 0:
		size = 16
	case address%8 == 0:
		size = 8
	}
	return data[:min(size, len(data))]
}
