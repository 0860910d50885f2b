package classfile

import "fmt"

// The operation codes at which the form of the operands changes. The Java Virtual Machine Specification lists them in its chapter 7.
const (
	opBipush, opSipush, opLdc, opLdcWide, opLdc2Wide = 16, 17, 18, 19, 20
	opIload, opAload, opIstore, opAstore             = 21, 25, 54, 58
	opIinc, opIfeq, opJsr, opRet                     = 132, 153, 168, 169
	opTableswitch, opLookupswitch                    = 170, 171
	opGetstatic, opInvokestatic                      = 178, 184
	opInvokeinterface, opInvokedynamic               = 185, 186
	opNew, opNewarray, opAnewarray                   = 187, 188, 189
	opCheckcast, opInstanceof, opWide                = 192, 193, 196
	opMultianewarray, opIfnull, opIfnonnull          = 197, 198, 199
	opGotoWide, opJsrWide                            = 200, 201
)

// instruction has its jumps as the offsets of their targets in the code.
type instruction struct {
	op       int
	constant Digest
	operands []byte
	jumps    []int
}

// describeCode writes a Code attribute with each constant as its value, and each target as the number
// of its instruction. A constant that moves far down the pool makes its instruction a byte longer.
func (p *pool) describeCode(attribute *input) (text []byte) {
	attribute.bytes(4) // the sizes of the stack and of the locals
	code := attribute.part(attribute.number(4))
	size, numbers := len(code.rest), map[int]int{}
	var all []instruction
	for len(code.rest) > 0 {
		at := size - len(code.rest)
		numbers[at], all = len(all), append(all, p.readInstruction(code, at))
	}
	numbers[size] = len(all)
	for _, in := range all {
		for i, target := range in.jumps {
			in.jumps[i] = numbers[target]
		}
		text = fmt.Append(text, in)
	}
	attribute.times(func() {
		from, to, handler := attribute.number(2), attribute.number(2), attribute.number(2)
		text = fmt.Append(text, numbers[from], numbers[to], numbers[handler], p.digest(attribute.number(2)))
	})
	return text
}

func (p *pool) readInstruction(code *input, at int) instruction {
	in := instruction{op: code.number(1)}
	farJump := func() { in.jumps = append(in.jumps, at+int(int32(code.number(4)))) }
	switch op := in.op; {
	case op == opLdc:
		in.op, in.constant = opLdcWide, p.digest(code.number(1))
	case op == opLdcWide, op == opLdc2Wide, op >= opGetstatic && op <= opInvokestatic, op == opNew, op == opAnewarray, op == opCheckcast, op == opInstanceof:
		in.constant = p.digest(code.number(2))
	case op == opInvokeinterface, op == opInvokedynamic:
		in.constant, in.operands = p.digest(code.number(2)), code.bytes(2)
	case op == opMultianewarray:
		in.constant, in.operands = p.digest(code.number(2)), code.bytes(1)
	case op == opBipush, op >= opIload && op <= opAload, op >= opIstore && op <= opAstore, op == opRet, op == opNewarray:
		in.operands = code.bytes(1)
	case op == opSipush, op == opIinc:
		in.operands = code.bytes(2)
	case op == opWide && len(code.rest) > 0 && code.rest[0] == opIinc:
		in.operands = code.bytes(5)
	case op == opWide:
		in.operands = code.bytes(3)
	case op >= opIfeq && op <= opJsr, op == opIfnull, op == opIfnonnull:
		in.jumps = []int{at + int(int16(code.number(2)))}
	case op == opGotoWide, op == opJsrWide:
		farJump()
	case op == opTableswitch, op == opLookupswitch:
		code.bytes(3 - at%4)
		farJump()
		count := int(int32(code.number(4)))
		if op == opTableswitch {
			in.operands = fmt.Append(nil, count)
			count = int(int32(code.number(4))) - count + 1
		}
		for ; count > 0 && !*code.failed; count-- {
			if op == opLookupswitch {
				in.operands = append(in.operands, code.bytes(4)...)
			}
			farJump()
		}
	}
	return in
}
