package history

import (
	"bytes"
	"errors"
	"slices"

	"github.com/stalemate-dev/stalemate/history/internal/jsonline"
)

var errGivenTwice = errors.New("this field is given twice; letter case does not tell fields apart")

// fieldSet is the names of one object's fields so far, in lower case.
type fieldSet struct {
	names [][]byte
	// hashes has a bit for each name, which spares most names a search.
	hashes uint64
}

func (s *fieldSet) reset() { s.names, s.hashes = s.names[:0], 0 }

// add reports whether the name is new.
func (s *fieldSet) add(name []byte) bool {
	if len(name) == 0 {
		return true
	}
	bit := uint64(1) << ((name[0] + 3*name[len(name)-1] + 7*byte(len(name))) & 63)
	if s.hashes&bit != 0 && slices.ContainsFunc(s.names, func(old []byte) bool { return bytes.Equal(old, name) }) {
		return false
	}
	s.names, s.hashes = append(s.names, name), s.hashes|bit
	return true
}

// headerFields passes over a header, or one of its nodes, and returns the names
// of its fields. It fails the scanner at a field that is given twice.
func headerFields(s *jsonline.Scanner, top bool) map[string]bool {
	seen := map[string]bool{}
	for more := s.Object(); more; more = s.More('}') {
		name := string(lower(s.Name()))
		if seen[name] {
			s.Fail(fieldError([]byte(name), errGivenTwice))
		}
		switch seen[name] = true; {
		case s.Null():
		case top && name == "nodes":
			for more := s.Array(); more; more = s.More(']') {
				headerFields(s, false)
			}
		default:
			s.Skip()
		}
	}
	return seen
}
