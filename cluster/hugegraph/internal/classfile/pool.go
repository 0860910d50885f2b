package classfile

import (
	"crypto/sha256"
	"fmt"
	"regexp"
)

// The tags of constants that need more than their line in constantForms.
const (
	tagText          = 1
	tagLong          = 5
	tagDouble        = 6
	tagDynamic       = 17
	tagInvokeDynamic = 18
)

// constantForms has, by tag, how many bytes a constant begins with, and how many other constants it then names.
var constantForms = map[int]struct{ bytes, refs int }{
	tagText: {}, 3: {bytes: 4}, 4: {bytes: 4}, tagLong: {bytes: 8}, tagDouble: {bytes: 8}, 7: {refs: 1}, 8: {refs: 1},
	9: {refs: 2}, 10: {refs: 2}, 11: {refs: 2}, 12: {refs: 2}, 15: {bytes: 1, refs: 1}, 16: {refs: 1},
	tagDynamic: {refs: 1}, tagInvokeDynamic: {refs: 1}, 19: {refs: 1}, 20: {refs: 1},
}

// serial matches the name of a method that the compiler made, whose number changes if another is added before it.
var serial = regexp.MustCompile(`^(lambda\$.*\$|access\$)\d+$`)

// IsNumbered reports whether a method's name has such a number. The digest of a caller leaves that out.
func (m Method) IsNumbered() bool { return serial.MatchString(m.Name) }

type constant struct {
	tag   int
	bytes []byte
	refs  []int
	// bootstrap is a dynamic constant's place in the class's table of bootstrap methods.
	bootstrap int
	digest    *Digest
}

// pool has a class's constants by their numbers.
type pool struct{ constants map[int]*constant }

func readPool(in *input) *pool {
	p := &pool{constants: map[int]*constant{}}
	for i, count := 1, in.number(2); i < count && !*in.failed; i++ {
		c := &constant{tag: in.number(1), bootstrap: -1}
		form, known := constantForms[c.tag]
		*in.failed = *in.failed || !known
		p.constants[i] = c
		switch c.tag {
		case tagText:
			form.bytes = in.number(2)
		case tagDynamic, tagInvokeDynamic:
			c.bootstrap = in.number(2)
		case tagLong, tagDouble: // each takes two numbers
			i++
		}
		c.bytes = in.bytes(form.bytes)
		for range form.refs {
			c.refs = append(c.refs, in.number(2))
		}
	}
	return p
}

// readBootstraps has each dynamic constant name the constants of its bootstrap method. The text
// of a concatenation is among those, and so is the body of a lambda.
func (p *pool) readBootstraps(table *input) {
	first, count := 1<<16, 0
	table.times(func() {
		method := &constant{refs: []int{table.number(2)}, bootstrap: -1}
		table.times(func() { method.refs = append(method.refs, table.number(2)) })
		p.constants[first+count] = method
		count++
	})
	for _, c := range p.constants {
		if c.bootstrap >= 0 {
			c.refs = append(c.refs, first+c.bootstrap)
		}
	}
}

func (p *pool) text(i int) string {
	if c := p.constants[i]; c != nil {
		return string(c.bytes)
	}
	return ""
}

// digest stands for a constant's value, wherever in the pool it is.
func (p *pool) digest(i int) Digest {
	c := p.constants[i]
	if c == nil {
		return Digest{}
	}
	if c.digest == nil {
		c.digest = new(Digest) // which ends a cycle in a damaged pool
		value := fmt.Append(nil, c.tag, serial.ReplaceAll(c.bytes, []byte("$1")))
		for _, ref := range c.refs {
			value = fmt.Append(value, p.digest(ref))
		}
		*c.digest = sha256.Sum256(value)
	}
	return *c.digest
}
