// Package pdrpc is the gRPC that a PD speaks, for the client and for the reference:
// a Message is one protocol buffer, and Dial connects with a Codec that carries them.
package pdrpc

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// Message is an encoded protocol buffer. The few fields in use are picked by
// number, which needs no generated copy of PD's interface.
type Message []byte

// DeleteEvent is a value of PD's WatchType.
const DeleteEvent = 1

// With adds a field that holds text, or another message.
func (m Message) With(field protowire.Number, content string) Message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), content)
}

// All returns each value of a field: its content, or a number still encoded.
func (m Message) All(field protowire.Number) (values []Message) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if number == field {
			_, _, tag := protowire.ConsumeTag(m)
			value := m[tag:size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			values = append(values, value)
		}
		m = m[size:]
	}
	return values
}

// Get returns a field that is not repeated, or nothing.
func (m Message) Get(field protowire.Number) Message {
	if values := m.All(field); len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}

// Text is Get for a field that holds text.
func (m Message) Text(field protowire.Number) string { return string(m.Get(field)) }

// Number is Get for a field that holds a number.
func (m Message) Number(field protowire.Number) uint64 {
	n, _ := protowire.ConsumeVarint(m.Get(field))
	return n
}

// Problem returns the error in a reply's header.
func (m Message) Problem() error {
	if failed := m.Get(1).Get(2); failed.Number(1) != 0 {
		return fmt.Errorf("PD error %d: %.300s", int32(failed.Number(1)), failed.Get(2))
	}
	return nil
}
