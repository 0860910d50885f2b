// Package wire carries calls between the harness and a RocksDB node.
//
// A Message lists its fields to a Codec, which writes or reads them in that order. Both ends are
// one binary, so nothing describes the types, and a new connection costs nothing to set up.
// A Client makes calls, which Serve answers in any order.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Message is a value that can be sent.
type Message interface {
	// Wire passes a pointer to each field that travels to Codec.Fields.
	Wire(*Codec)
}

// Codec either appends fields to its data, or takes them from it.
type Codec struct {
	data     []byte
	decoding bool
	// malformed says that the data ended early. All later fields then decode as zero.
	malformed bool
}

// Append adds the encoding of a message to data.
func Append(data []byte, m Message) []byte {
	c := Codec{data: data}
	m.Wire(&c)
	return c.data
}

// Decode fills in a message from its encoding.
func Decode(data []byte, m Message) error {
	c := Codec{data: data, decoding: true}
	m.Wire(&c)
	if c.malformed || len(c.data) > 0 {
		return errors.New("a malformed message came over the node's socket")
	}
	return nil
}

// Fields takes pointers to bools, ints, int64s, strings and lists of strings, and Messages.
func (c *Codec) Fields(fields ...any) {
	for _, field := range fields {
		switch f := field.(type) {
		case *bool:
			c.flag(f)
		case *int:
			integer(c, f)
		case *int64:
			integer(c, f)
		case *string:
			c.text(f)
		case *[]string:
			List(c, f, func(text *string, c *Codec) { c.text(text) })
		case Message:
			f.Wire(c)
		default:
			panic(fmt.Sprintf("a %T cannot be sent to a node", field))
		}
	}
}

// List is Fields for a slice. each is usually the elements' Wire method. An empty slice arrives as nil.
func List[T any](c *Codec, list *[]T, each func(*T, *Codec)) {
	if n := c.length(len(*list)); c.decoding && n > 0 {
		*list = make([]T, n)
	}
	for i := range *list {
		each(&(*list)[i], c)
	}
}

func integer[T int | int64](c *Codec, n *T) {
	if !c.decoding {
		c.data = binary.AppendVarint(c.data, int64(*n))
		return
	}
	value, size := binary.Varint(c.data)
	if size <= 0 {
		c.data, c.malformed = nil, true
		return
	}
	*n, c.data = T(value), c.data[size:]
}

func (c *Codec) flag(b *bool) {
	n := 0
	if *b {
		n = 1
	}
	integer(c, &n)
	if c.decoding {
		*b = n != 0
	}
}

// length writes or reads a count of things that each take at least a byte.
func (c *Codec) length(n int) int {
	integer(c, &n)
	if c.decoding && (n < 0 || n > len(c.data)) {
		c.data, c.malformed = nil, true
		return 0
	}
	return n
}

func (c *Codec) text(s *string) {
	if n := c.length(len(*s)); c.decoding {
		*s, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *s...)
	}
}
