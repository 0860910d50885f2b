package rocksdb

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/internal/textfile"
)

const maxOptionsFile = 1 << 20

// optionsFile is an OPTIONS file without its paths. It is read here, and not by
// the library, so that an option that a release rejects has a line number, and
// so that releases without rocksdb_load_latest_options can use it.
type optionsFile struct {
	db       options
	families map[string]options
	// walDir is where the database that wrote the file keeps its WAL. It is never passed to the library.
	walDir string
}

var (
	sectionLine = regexp.MustCompile(`^\[\s*(Version|DBOptions|CFOptions|TableOptions/\w+)\s*(?:"(.*)")?\s*\]$`)
	comment     = regexp.MustCompile(`(^|[^\\])#.*`)
	escape      = regexp.MustCompile(`\\(.)`)
)

// tableFactories maps a TableOptions section to the option that takes its fields.
var tableFactories = map[string]string{
	"TableOptions/BlockBasedTable": blockTable,
	"TableOptions/PlainTable":      "plain_table_factory",
}

func readOptionsFile(path string) (optionsFile, error) {
	text, err := textfile.Read(path, maxOptionsFile)
	if err != nil {
		return optionsFile{}, err
	}
	return parseOptionsFile(path, text)
}

func parseOptionsFile(path, text string) (optionsFile, error) {
	file := optionsFile{families: map[string]options{}}
	var section, family string
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(comment.ReplaceAllString(line, "$1")); line == "" {
			continue
		}
		if m := sectionLine.FindStringSubmatch(line); m != nil {
			section, family = m[1], escape.ReplaceAllString(m[2], "$1")
			if section == "CFOptions" && family != capi.StatsFamily {
				file.families[family] = options{}
			}
			continue
		}
		name, value, ok := strings.Cut(line, "=")
		if !ok || section == "" {
			return file, fmt.Errorf("%s:%d: expected a section such as [DBOptions], or NAME=VALUE inside one", path, i+1)
		}
		file.add(section, family, option{
			name: strings.TrimSpace(name), value: escape.ReplaceAllString(strings.TrimSpace(value), "$1"), line: i + 1,
		})
	}
	if section == "" {
		return file, fmt.Errorf("%s:1: it is empty; expected an OPTIONS file that RocksDB wrote", path)
	}
	return file, nil
}

func (f *optionsFile) add(section, family string, o option) {
	switch {
	case o.name == "wal_dir":
		f.walDir = o.value
	case section == "Version", pathOption.MatchString(o.name):
	case family == capi.StatsFamily:
		// RocksDB makes this family itself.
	case o.name == "db_host_id":
		// It names the operator's machine, and is not a path though it may look like one.
	case section == "DBOptions":
		f.db = append(f.db, o)
	default:
		if section != "CFOptions" {
			o.name = cmp.Or(tableFactories[section], "table_factory") + "." + o.name
		}
		f.families[family] = append(f.families[family], o)
	}
}
