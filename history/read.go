package history

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"

	"github.com/stalemate-dev/stalemate/history/internal/jepsen"
	"github.com/stalemate-dev/stalemate/history/internal/jsonline"
)

const (
	maxLine    = 64 << 20
	sniffSize  = 4 << 10
	bufferSize = 256 << 10
)

var byteOrderMark = []byte("\ufeff")

// ReadFile reads the history in a file.
func ReadFile(path string) (*History, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(f, path)
}

// Read reads a history in stalemate's format or one of Jepsen's, gzipped or
// not. Its errors and warnings begin "name:LINE:". A long history lies on disk until it is closed.
func Read(r io.Reader, name string) (*History, error) { return ReadInShares(r, name, 0) }

// InMemory is the share for a history that must not move to disk, and so need not be closed.
const InMemory = -1

// ReadInShares is Read, but unless share is 0 or InMemory it keeps even a short history on disk, with that Share.
func ReadInShares(r io.Reader, name string, share int) (*History, error) {
	src := &source{name: name}
	if err := src.open(r); err != nil {
		return nil, fmt.Errorf("%s:1: %w", name, err)
	}
	h := &History{kinds: []Kind{""}, kindSymbols: map[Kind]Symbol{"": 0}} // a row with no kind has kind 0
	h.staysInMemory = share == InMemory
	if share > 0 {
		if err := h.moveToDisk(share); err != nil {
			return nil, err
		}
	}
	head, _ := src.in.Peek(sniffSize)
	var err error
	switch format := jepsen.Detect(head); format {
	case jepsen.EDN, jepsen.JSON:
		err = h.readMaps(src, format)
	case jepsen.Log:
		err = h.readLog(src)
	default:
		d := &decoder{h: h}
		err = src.eachLine(d.line)
		if d.ignored != "" {
			src.warnings = append(src.warnings, fmt.Sprintf(`%s: %q was ignored, since it needs the first line {"format":%d}`, name, d.ignored, d.needed))
		}
	}
	if err != nil {
		h.Close()
		return nil, fmt.Errorf("%s:%d: %w", name, src.line, err)
	}
	if src.cut {
		src.warn("the last line is cut short, and was left out")
	} else if src.gzip.cut {
		src.warn("the gzip stream is cut short")
	}
	h.Warnings = src.warnings
	h.finish()
	return h, nil
}

// source is a history's text, unpacked and in UTF-8.
type source struct {
	name     string
	in       *bufio.Reader
	gzip     stickyReader
	line     int
	cut      bool
	warnings []string
}

// stickyReader ends quietly where a gzip stream was cut, and repeats any other
// error, which a Peek would otherwise swallow.
type stickyReader struct {
	io.Reader
	mayBeCut, cut bool
	err           error
}

func (l *stickyReader) Read(p []byte) (n int, err error) {
	if l.err == nil {
		n, l.err = l.Reader.Read(p)
	}
	if l.mayBeCut && errors.Is(l.err, io.ErrUnexpectedEOF) {
		l.cut, l.err = true, io.EOF
	}
	return n, l.err
}

func (s *source) open(r io.Reader) error {
	s.in = bufio.NewReaderSize(&stickyReader{Reader: r}, sniffSize)
	if s.begins("\x1f\x8b") {
		unpacked, err := gzip.NewReader(s.in)
		if err != nil {
			return fmt.Errorf("damaged gzip header: %w", err)
		}
		s.gzip = stickyReader{Reader: unpacked, mayBeCut: true}
		s.in = bufio.NewReaderSize(&s.gzip, sniffSize)
	}
	if s.begins("\xff\xfe") || s.begins("\xfe\xff") {
		utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
		s.in = bufio.NewReaderSize(utf16.NewDecoder().Reader(s.in), sniffSize)
	}
	if s.begins(string(byteOrderMark)) {
		_, _ = s.in.Discard(len(byteOrderMark))
	}
	// Only a history that fills the small buffer pays for the large one.
	if head, _ := s.in.Peek(sniffSize - len(byteOrderMark)); len(head) == sniffSize-len(byteOrderMark) {
		s.in = bufio.NewReaderSize(s.in, bufferSize)
	}
	return nil
}

func (s *source) begins(magic string) bool {
	head, _ := s.in.Peek(len(magic))
	return string(head) == magic
}

func (s *source) warn(text string) {
	s.warnings = append(s.warnings, fmt.Sprintf("%s:%d: %s", s.name, s.line, text))
}

// eachLine decodes every line that is not blank. A line that is cut short is
// an error only if another follows it.
func (s *source) eachLine(decode func(text []byte, number int) error) error {
	var cut error
	for number := 1; ; number++ {
		text, err := s.readLine()
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			s.line = number
			return err
		}
		if text = bytes.TrimSpace(text); len(text) > 0 {
			if cut != nil {
				return cut
			}
			s.line = number
			cut = decode(text, number)
			if cut != nil && !errors.Is(cut, jsonline.ErrCutShort) && !errors.Is(cut, jepsen.ErrCutShort) {
				return cut
			}
		}
		if last {
			s.cut = cut != nil
			return nil
		}
	}
}

func (s *source) readLine() ([]byte, error) {
	text, err := s.in.ReadSlice('\n')
	var long []byte
	for err != nil && errors.Is(err, bufio.ErrBufferFull) && len(long) <= maxLine {
		long = append(long, text...)
		text, err = s.in.ReadSlice('\n')
	}
	if len(long)+len(text) > maxLine {
		return nil, fmt.Errorf("the line is longer than %d MiB", maxLine>>20)
	}
	if long != nil {
		text = append(long, text...)
	}
	return text, err
}
