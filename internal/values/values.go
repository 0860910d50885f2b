// Package values makes the values that clients write, and recognises them when they are read.
//
// A value is a number in the history. On the wire it is that number, a dot, and filler that
// the number and its Form determine. So large values keep the history small, and yet one
// damaged byte makes a read return what nobody wrote.
package values

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
)

const (
	alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	// piece is the span within which compressible filler repeats. Every compressor looks back that far.
	piece = 100
	// leastFiller is the room that filler needs to be anything but plain letters.
	leastFiller = 8
	maxDigits   = 18
	// maxShown is how much of a damaged value the history keeps.
	maxShown = 64
)

// Shape describes all the values of a step.
type Shape struct {
	MinSize, MaxSize int
	Filler
}

// Filler is what values are padded with. The zero Filler is random letters.
type Filler struct {
	// Repeated is the percentage that repeats earlier filler, from 0 to 95.
	Repeated int
	// Binary draws from every byte but the comma, which parts the members of a key.
	Binary bool
}

// Form is how one value is padded. The zero Form adds nothing.
type Form struct {
	Size int
	Filler
}

// Form picks a value's size by its number. Sizes are spread evenly over the range.
func (s Shape) Form(number int64) Form {
	extra, _ := bits.Mul64(Mix(uint64(number)), uint64(s.MaxSize-s.MinSize+1))
	return Form{s.MinSize + int(extra), s.Filler}
}

// Mix turns consecutive numbers into ones that look random.
func Mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(x*odd+odd, (x+1)*0xd6e8feb86659fd93^odd)
	return high ^ low
}

// pairs has every two letters of the alphabet, so that filler is made two bytes at a time.
var pairs = func() (all [1 << 12]uint16) {
	for i := range all {
		all[i] = uint16(alphabet[i&63]) | uint16(alphabet[i>>6])<<8
	}
	return all
}()

// Append adds a value, as it is on the wire, to buf. Any but the zero Filler is spelled out,
// as in "17.50.filler" or the binary "17.#00.filler", so that every reader can verify it.
func (f Form) Append(buf []byte, number int64) []byte {
	end := len(buf) + f.Size
	if buf = strconv.AppendInt(buf, number, 10); len(buf) >= end {
		return buf
	}
	buf = append(slices.Grow(buf, f.Size+8), '.')
	state := Mix(uint64(number)) + uint64(f.Size)<<32
	if f.Filler == (Filler{}) || end-len(buf) < leastFiller {
		buf, _ = Filler{}.appendRandom(buf, end-len(buf), state)
		return buf
	}
	if f.Binary {
		buf = append(buf, '#')
	}
	buf, state = append(buf, byte('0'+f.Repeated/10), byte('0'+f.Repeated%10), '.'), state+uint64(f.Repeated)<<57
	for len(buf) < end {
		from, length := len(buf), min(piece, end-len(buf))
		buf, state = f.appendRandom(buf, max(min(4, length), length*(100-f.Repeated)/100), state)
		for len(buf) < from+length {
			buf = append(buf, buf[from:min(len(buf), 2*from+length-len(buf))]...)
		}
	}
	return buf
}

// appendRandom needs room for 8 bytes more than n.
func (f Filler) appendRandom(buf []byte, n int, state uint64) ([]byte, uint64) {
	from, end := len(buf), len(buf)+n
	for at := from; at < end; at, state = at+8, state+1 {
		r := Mix(state)
		if !f.Binary {
			r = uint64(pairs[r&4095]) | uint64(pairs[r>>16&4095])<<16 | uint64(pairs[r>>32&4095])<<32 | uint64(pairs[r>>48&4095])<<48
		}
		binary.LittleEndian.PutUint64(buf[at:at+8], r)
	}
	buf = buf[:end]
	for at := from; f.Binary && at < end; at++ {
		if buf[at] == ',' {
			buf[at]++
		}
	}
	return buf, state
}

// Reader recognises values. It keeps a buffer, and so serves one goroutine.
type Reader struct{ expected []byte }

// Read returns a value's number and form, if every byte is as Append makes it.
func (r *Reader) Read(wire []byte) (number int64, f Form, intact bool) {
	digits := 0
	for ; digits < min(len(wire), maxDigits) && wire[digits]-'0' <= 9; digits++ {
		number = 10*number + int64(wire[digits]-'0')
	}
	f.Size = len(wire)
	if filler := wire[min(digits+1, len(wire)):]; len(filler) >= leastFiller {
		if f.Binary = filler[0] == '#'; f.Binary {
			filler = filler[1:]
		}
		if filler[2] == '.' && filler[0]-'0' <= 9 && filler[1]-'0' <= 9 {
			f.Repeated = int(filler[0]-'0')*10 + int(filler[1]-'0')
		}
	}
	r.expected = f.Append(r.expected[:0], number)
	return number, f, bytes.Equal(r.expected, wire)
}

// Strip returns what the history keeps of a value: its number or, if it is not intact, its start.
func Strip(wire string) string {
	if number, _, intact := new(Reader).Read([]byte(wire)); intact {
		return strconv.FormatInt(number, 10)
	}
	if len(wire) > maxShown {
		return wire[:maxShown] + "..."
	}
	return wire
}
