package jepsen

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	maxDepth = 100
	maxForm  = 16 << 20
)

// ErrCutShort says that the text is valid as far as it goes.
var ErrCutShort = errors.New("the operation is cut short")

// form is an EDN value, as far as a history needs one: an atom or string as it
// is written, or the forms inside a pair of brackets.
type form struct {
	opening byte // 0 for an atom
	text    string
	items   []form
}

type parser struct {
	in   io.ByteScanner
	line int
	size int // of the outermost form so far
	// json makes a colon a space, after which JSON reads as EDN does.
	json bool
}

func (p *parser) byte() (byte, error) {
	p.size++
	if p.size > maxForm {
		return 0, fmt.Errorf("an operation is longer than %d MiB", maxForm>>20)
	}
	return p.in.ReadByte()
}

// peek returns the next byte that is not space, comma or comment.
func (p *parser) peek() (byte, error) {
	for comment := false; ; {
		c, err := p.byte()
		switch {
		case err != nil:
			return 0, err
		case c == '\n':
			p.line++
			comment = false
		case c == ';':
			comment = true
		case !comment && !p.isSpace(c):
			return c, p.in.UnreadByte()
		}
	}
}

func (p *parser) isSpace(c byte) bool {
	return c == ' ' || c == ',' || c == '\t' || c == '\r' || c == '\n' || c == ':' && p.json
}

func cutAtEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return ErrCutShort
	}
	return err
}

func (p *parser) form(depth int) (form, error) {
	if depth > maxDepth {
		return form{}, fmt.Errorf("nested more than %d deep", maxDepth)
	}
	c, err := p.peek()
	if err != nil {
		return form{}, cutAtEOF(err)
	}
	switch c {
	case '(', '[', '{':
		return p.collection(depth)
	case ')', ']', '}':
		return form{}, fmt.Errorf("unexpected %q", c)
	case '"':
		return p.quoted()
	}
	atom, err := p.atom()
	if p.json && atom.text == "null" {
		atom.text = "nil"
	}
	if err != nil || c != '#' || strings.HasPrefix(atom.text, "##") {
		return atom, err
	}
	// A tag, or the # of a set, says nothing that a history needs.
	tagged, err := p.form(depth + 1)
	if atom.text == "#" {
		tagged.opening = '#'
	}
	return tagged, err
}

func closing(opening byte) byte { return ")]}"[strings.IndexByte("([{", opening)] }

func (p *parser) collection(depth int) (form, error) {
	opening, _ := p.byte()
	f := form{opening: opening}
	for {
		c, err := p.peek()
		if err != nil {
			return f, cutAtEOF(err)
		}
		if c == closing(opening) {
			_, err := p.byte()
			return f, err
		}
		item, err := p.form(depth + 1)
		if err != nil {
			return f, err
		}
		f.items = append(f.items, item)
	}
}

func (p *parser) quoted() (form, error) {
	var text []byte
	for escaped := false; ; {
		c, err := p.byte()
		if err != nil {
			return form{}, cutAtEOF(err)
		}
		if c == '\n' {
			p.line++
		}
		if text = append(text, c); c == '"' && !escaped && len(text) > 1 {
			return form{text: string(text)}, nil
		}
		escaped = c == '\\' && !escaped
	}
}

func (p *parser) atom() (form, error) {
	var text []byte
	for {
		c, err := p.byte()
		if errors.Is(err, io.EOF) {
			return form{text: string(text)}, nil
		}
		if err != nil {
			return form{}, err
		}
		character := len(text) == 1 && text[0] == '\\'
		if !character && (p.isSpace(c) || strings.IndexByte(`()[]{}";`, c) >= 0) {
			return form{text: string(text)}, p.in.UnreadByte()
		}
		text = append(text, c)
	}
}
