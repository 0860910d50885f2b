package machinecode

import "slices"

// decoder holds the instructions of one function at a time.
type decoder struct {
	instructions []instruction
	// numbers has, for each byte of the function that starts an instruction, how many came before it
	// apart from padding. It has -1 for the other bytes.
	numbers []int32
	// targets are the bytes of the function that it jumps to.
	targets []int32
}

// read decodes a function's code. It reports false unless that is all instructions, and each jump inside it meets one.
func (d *decoder) read(code []byte) bool {
	d.instructions, d.numbers, d.targets = d.instructions[:0], d.numbers[:0], d.targets[:0]
	for count := int32(0); len(d.numbers) < len(code); {
		in, ok := decode(code[len(d.numbers):])
		if !ok {
			return false
		}
		d.instructions, d.numbers = append(d.instructions, in), append(d.numbers, count)
		for range in.length - 1 {
			d.numbers = append(d.numbers, -1)
		}
		if in.flow != flowNone {
			count++
		}
		if target := len(d.numbers) + in.distance; (in.flow == flowJump || in.flow == flowBranch) && 0 <= target && target < len(code) {
			d.targets = append(d.targets, int32(target))
		}
	}
	return !slices.ContainsFunc(d.targets, func(target int32) bool { return d.numbers[target] < 0 })
}

// blocks returns the start of a function, each place that it jumps to, and what follows each jump or return.
// The last of those takes in the cases of a switch and the handlers of exceptions, which only tables name.
func (d *decoder) blocks(text []byte, f Function) []int32 {
	starts := []int32{0}
	if d.read(text[f.Start:f.End]) {
		at, begins := int32(0), true
		starts = append(d.targets, 0) //nolint:gocritic // the targets are not needed again
		for _, in := range d.instructions {
			if in.flow != flowNone {
				if begins {
					starts = append(starts, at)
				}
				begins = in.flow != flowOn && in.flow != flowCall
			}
			at += int32(in.length)
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	blocks := make([]int32, 0, len(starts))
	for _, start := range starts {
		if place := int32(f.Start) + start; text[place] != Breakpoint {
			blocks = append(blocks, place)
		}
	}
	return blocks
}
