package options

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

// BlockTable is the option that holds those of the table format.
const BlockTable = "block_based_table_factory"

// Set is options as a scenario writes them: by name, or as one string in
// RocksDB's own form.
type Set map[string]string

// UnmarshalText reads "a=1;b={c=2;d=3}".
func (s *Set) UnmarshalText(text []byte) error {
	*s = Set{}
	depth, start := 0, 0
	for i, c := range append(slices.Clip(text), ';') {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ';' && depth == 0:
			pair := strings.TrimSpace(string(text[start:i]))
			start = i + 1
			if name, value, ok := strings.Cut(pair, "="); ok {
				(*s)[strings.TrimSpace(name)] = strings.TrimSpace(value)
			} else if pair != "" {
				return fmt.Errorf("option %q has no value; write NAME=VALUE", pair)
			}
		}
	}
	if depth != 0 {
		return errors.New("the braces in these options do not match")
	}
	return nil
}

// Option is one option and where it was set: in the scenario, or on a line of
// the options file.
type Option struct {
	Name, Value string
	setting     []string
	line        int
}

func (o Option) String() string {
	if strings.ContainsAny(o.Value, ";=") && !strings.HasPrefix(o.Value, "{") {
		return o.Name + "={" + o.Value + "}"
	}
	return o.Name + "=" + o.Value
}

// place is the setting that an error about the option points to.
func (o Option) place() []string {
	if o.line > 0 {
		return []string{"options-file"}
	}
	return o.setting
}

// List has options in the order in which they apply: a later one wins.
type List []Option

func (s Set) list(setting ...string) (list List) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		value := s[name]
		if lower := strings.ToLower(value); lower == "true" || lower == "false" {
			value = lower
		}
		list = append(list, Option{Name: name, Value: value, setting: slices.Concat(setting, []string{name})})
	}
	return list
}

// Parse reads the options of a step, as in "a=1;b=2".
func Parse(text string) (List, error) {
	var set Set
	if err := set.UnmarshalText([]byte(text)); err != nil {
		return nil, err
	}
	list := set.list()
	for i := range list {
		list[i].setting = nil
	}
	return list, nil
}

// Fields returns the set as the fields of one of the API's structs.
func (s Set) Fields(of capi.Struct) (capi.Fields, error) { return of.Parse(s.list().Strings()) }

// Strings returns each option as NAME=VALUE.
func (list List) Strings() (texts []string) {
	for _, o := range list {
		texts = append(texts, o.String())
	}
	return texts
}

// Value returns the value that an option ends up with, or "" if it is not set.
func (list List) Value(name string) string {
	for _, o := range slices.Backward(list) {
		if o.Name == name {
			return o.Value
		}
	}
	return ""
}

// effective leaves out each option that a later one overrides.
func (list List) effective() (kept List) {
	last := map[string]int{}
	for i, o := range list {
		last[o.Name] = i
	}
	for i, o := range list {
		if last[o.Name] == i {
			kept = append(kept, o)
		}
	}
	return kept
}

// Texts returns the list as the library takes it. Each run of table options is joined,
// since every call for one builds a new table factory.
func (list List) Texts() (texts capi.Options) {
	inRun := false
	for _, o := range list.effective() {
		var ofTable bool
		o.Name, ofTable = strings.CutPrefix(o.Name, BlockTable+".")
		if size, isSize := Number(o.Value); isSize && ofTable && o.Name == "block_cache" {
			// By itself and in bytes, it asks for a cache that the families share.
			texts, inRun = append(texts, fmt.Sprintf("%s={block_cache=%.0f}", BlockTable, size)), false
			continue
		}
		switch {
		case ofTable && inRun:
			texts[len(texts)-1] = strings.TrimSuffix(texts[len(texts)-1], "}") + ";" + o.String() + "}"
		case ofTable:
			texts = append(texts, BlockTable+"={"+o.String()+"}")
		default:
			texts = append(texts, o.String())
		}
		inRun = ofTable
	}
	return texts
}

func (o Option) enablesBlobs() bool { return o.Name == "enable_blob_files" && isTrue(o.Value) }

func (o Option) limitsOpenFiles() bool { return o.Name == "max_open_files" && o.Value != "-1" }

func isTrue(value string) bool { return value == "true" || value == "1" }
