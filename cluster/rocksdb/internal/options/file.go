package options

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/internal/textfile"
)

const maxOptionsFile = 1 << 20

// File is an OPTIONS file without its paths. It is read here, and not by
// the library, so that an option that a release rejects has a line number, and
// so that releases without rocksdb_load_latest_options can use it.
type File struct {
	path     string
	db       List
	families map[string]List
	// WALDir is where the database that wrote the file keeps its WAL. It is never passed to the library.
	WALDir string
}

var (
	sectionLine = regexp.MustCompile(`^\[\s*(Version|DBOptions|CFOptions|TableOptions/\w+)\s*(?:"(.*)")?\s*\]$`)
	comment     = regexp.MustCompile(`(^|[^\\])#.*`)
	escape      = regexp.MustCompile(`\\(.)`)
)

// tableFactories maps a TableOptions section to the option that takes its fields.
var tableFactories = map[string]string{
	"TableOptions/BlockBasedTable": BlockTable,
	"TableOptions/PlainTable":      "plain_table_factory",
}

// Families names the column families that the file describes, in order.
func (f File) Families() []string { return slices.Sorted(maps.Keys(f.families)) }

// ReadFile reads an OPTIONS file that RocksDB wrote.
func ReadFile(path string) (File, error) {
	text, err := textfile.Read(path, maxOptionsFile)
	if err != nil {
		return File{}, err
	}
	return parseFile(path, text)
}

func parseFile(path, text string) (File, error) {
	file := File{path: path, families: map[string]List{}}
	var section, familyName string
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(comment.ReplaceAllString(line, "$1"))
		if line == "" {
			continue
		}
		if m := sectionLine.FindStringSubmatch(line); m != nil {
			section, familyName = m[1], escape.ReplaceAllString(m[2], "$1")
			if section == "CFOptions" && familyName != family.Stats {
				file.families[familyName] = List{}
			}
			continue
		}
		name, value, ok := strings.Cut(line, "=")
		if !ok || section == "" {
			return file, fmt.Errorf("%s:%d: expected a section such as [DBOptions], or NAME=VALUE inside one", path, i+1)
		}
		file.add(section, familyName, Option{
			Name: strings.TrimSpace(name), Value: escape.ReplaceAllString(strings.TrimSpace(value), "$1"), line: i + 1,
		})
	}
	if section == "" {
		return file, fmt.Errorf("%s:1: it is empty; expected an OPTIONS file that RocksDB wrote", path)
	}
	return file, nil
}

func (f *File) add(section, familyName string, o Option) {
	switch {
	case o.Name == "wal_dir":
		f.WALDir = o.Value
	case section == "Version", pathOption.MatchString(o.Name):
	case familyName == family.Stats:
		// RocksDB makes this family itself.
	case o.Name == "db_host_id":
		// It names the operator's machine, and is not a path though it may look like one.
	case section == "DBOptions":
		f.db = append(f.db, o)
	default:
		if section != "CFOptions" {
			o.Name = cmp.Or(tableFactories[section], "table_factory") + "." + o.Name
		}
		f.families[familyName] = append(f.families[familyName], o)
	}
}
