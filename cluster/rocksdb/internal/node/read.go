package node

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
)

// read answers for the families that are open, and names those in the reply.
func (s *server) read(req *Request, reply *Reply) error {
	if req.Action == Get && req.Reading == (capi.Reading{}) {
		return s.plainGet(req.Entries[0], reply)
	}
	entries := slices.DeleteFunc(req.Entries, func(e capi.Entry) bool { return !s.db.Has(e.Family) })
	for _, familyName := range s.db.Families() {
		named := slices.Contains(req.Families, familyName) || slices.ContainsFunc(entries, func(e capi.Entry) bool { return e.Family == familyName })
		if named || req.Action == Scan && len(req.Families) == 0 && family.CanHold(familyName, req.Range.Prefix) {
			reply.Names = append(reply.Names, familyName)
		}
	}
	if reply.Names == nil {
		return nil
	}
	return s.db.Read(req.Reading, func(r *capi.Reader) (err error) {
		switch req.Action {
		case Get:
			reply.Entries, err = r.Get(entries[0].Family, entries[0].Key)
		case MultiGet:
			reply.Lookups, err = r.MultiGet(entries)
		case Walk:
			reply.Lookups, err = r.Walk(reply.Names[0], req.Range, req.Moves)
		default:
			keys := req.Range
			if keys.SamePrefix {
				reply.Prefix = extractPrefix(s.config.Family(reply.Names[0]).Options, max(keys.Seek, keys.Prefix))
				keys.SamePrefix = reply.Prefix != ""
			}
			reply.Entries, err = r.Scan(reply.Names, keys)
		}
		return err
	})
}

// plainGet is read for the commonest case, which load makes worth a shorter path.
func (s *server) plainGet(e capi.Entry, reply *Reply) (err error) {
	if s.db.Has(e.Family) {
		reply.Names = []string{e.Family}
		reply.Entries, err = s.db.Get(e.Family, e.Key)
	}
	return err
}

const prefixExtractor = "prefix_extractor="

var extractorLength = regexp.MustCompile(`^\{?(?:id=)?(?:fixed:|capped:|rocksdb\.(?:Fixed|Capped)Prefix\.)(\d+)\}?$`)

// extractPrefix returns a key's prefix under the last extractor in the options. It returns "" if
// there is none, or the key is shorter, since RocksDB then promises nothing of a prefix seek.
func extractPrefix(options capi.Options, key string) string {
	for _, text := range slices.Backward(options) {
		if value, found := strings.CutPrefix(text, prefixExtractor); found {
			if m := extractorLength.FindStringSubmatch(value); m != nil {
				if n, err := strconv.Atoi(m[1]); err == nil && n <= len(key) {
					return key[:n]
				}
			}
			break
		}
	}
	return ""
}

func (req *Request) changesExtractor() bool {
	return req.Action == SetOptions && slices.ContainsFunc(req.Options, func(text string) bool { return strings.HasPrefix(text, prefixExtractor) })
}

func (s *server) setOptions(req *Request, families []string) error {
	if req.WholeDB {
		return s.db.SetDBOptions(req.Options)
	}
	for _, name := range families {
		if err := s.db.SetOptions(name, req.Options); err != nil {
			return err
		}
		if req.changesExtractor() { // and so runs alone
			s.config = s.config.With(req.Options, []string{name})
		}
	}
	return nil
}
