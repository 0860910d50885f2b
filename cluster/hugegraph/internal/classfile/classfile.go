// Package classfile reads the methods of a compiled Java class, so that two builds can be compared.
//
// A method's Digest leaves out what changes with its neighbours: line numbers, and the places of its constants in the class's pool.
package classfile

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"golang.org/x/crypto/cryptobyte"
)

const magic = 0xCAFEBABE

var errDamaged = errors.New("it is not a whole class file")

// Method is one method's name and descriptor, such as "put" and "(I[B)V".
type Method struct{ Name, Descriptor string }

// Digest is equal for two methods that have the same flags, instructions and exception handlers.
type Digest [sha256.Size]byte

// input is bytes that are read in order. Once a read has failed, each gives zeros.
type input struct {
	rest   cryptobyte.String
	failed *bool
}

func (in *input) bytes(n int) (b []byte) {
	if !in.rest.ReadBytes(&b, n) {
		*in.failed, in.rest = true, nil
	}
	return b
}

// number reads an unsigned one of so many bytes.
func (in *input) number(size int) (n int) {
	for _, b := range in.bytes(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (in *input) part(n int) *input { return &input{in.bytes(n), in.failed} }

// times reads a count of two bytes, and calls read that often, or until a read fails.
func (in *input) times(read func()) {
	for n := in.number(2); n > 0 && !*in.failed; n-- {
		read()
	}
}

// member is a field or a method.
type member struct {
	Method
	flags      int
	attributes map[string]*input
}

// Methods returns the digest of each method that has code.
func Methods(class []byte) (map[Method]Digest, error) {
	in := &input{class, new(bool)}
	if in.number(4) != magic {
		return nil, errDamaged
	}
	in.bytes(4) // the version
	p := readPool(in)
	in.bytes(6) // the class's flags, its name and its parent
	in.bytes(2 * in.number(2))
	p.readMembers(in)
	methods := p.readMembers(in)
	if table := p.readAttributes(in)["BootstrapMethods"]; table != nil {
		p.readBootstraps(table)
	}
	digests := map[Method]Digest{}
	for _, m := range methods {
		if code := m.attributes["Code"]; code != nil {
			digests[m.Method] = sha256.Sum256(fmt.Append(p.describeCode(code), m.flags))
		}
	}
	if *in.failed {
		return nil, errDamaged
	}
	return digests, nil
}

func (p *pool) readMembers(in *input) (members []member) {
	in.times(func() {
		m := member{flags: in.number(2)}
		m.Name = p.text(in.number(2))
		m.Descriptor = p.text(in.number(2))
		m.attributes = p.readAttributes(in)
		members = append(members, m)
	})
	return members
}

func (p *pool) readAttributes(in *input) map[string]*input {
	attributes := map[string]*input{}
	in.times(func() {
		name := p.text(in.number(2))
		attributes[name] = in.part(in.number(4))
	})
	return attributes
}
