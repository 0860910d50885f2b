package rocksdb

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

// blockTable is the option that holds those of the table format.
const blockTable = "block_based_table_factory"

// optionSet is options as a scenario writes them: by name, or as one string in
// RocksDB's own form.
type optionSet map[string]string

// UnmarshalText reads "a=1;b={c=2;d=3}".
func (s *optionSet) UnmarshalText(text []byte) error {
	*s = optionSet{}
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

// option is one option and where it was set: in the scenario, or on a line of
// the options file.
type option struct {
	name, value string
	setting     []string
	line        int
}

func (o option) String() string {
	if strings.ContainsAny(o.value, ";=") && !strings.HasPrefix(o.value, "{") {
		return o.name + "={" + o.value + "}"
	}
	return o.name + "=" + o.value
}

// place is the setting that an error about the option points to.
func (o option) place() []string {
	if o.line > 0 {
		return []string{"options-file"}
	}
	return o.setting
}

// options are in the order in which they apply: a later one wins.
type options []option

func (s optionSet) list(setting ...string) (list options) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		value := s[name]
		if lower := strings.ToLower(value); lower == "true" || lower == "false" {
			value = lower
		}
		list = append(list, option{name: name, value: value, setting: slices.Concat(setting, []string{name})})
	}
	return list
}

func (list options) value(name string) string {
	for _, o := range slices.Backward(list) {
		if o.name == name {
			return o.value
		}
	}
	return ""
}

// effective leaves out those that a later one overrides.
func (list options) effective() (kept options) {
	last := map[string]int{}
	for i, o := range list {
		last[o.name] = i
	}
	for i, o := range list {
		if last[o.name] == i {
			kept = append(kept, o)
		}
	}
	return kept
}

// texts joins each run of table options, since every call for one builds a new table factory.
func (list options) texts() (texts capi.Options) {
	inRun := false
	for _, o := range list.effective() {
		var ofTable bool
		switch o.name, ofTable = strings.CutPrefix(o.name, blockTable+"."); {
		case ofTable && inRun:
			texts[len(texts)-1] = strings.TrimSuffix(texts[len(texts)-1], "}") + ";" + o.String() + "}"
		case ofTable:
			texts = append(texts, blockTable+"={"+o.String()+"}")
		default:
			texts = append(texts, o.String())
		}
		inRun = ofTable
	}
	return texts
}

func (m *member) dbOptions(p *plan) options {
	var defaults options
	if m.Role == follower {
		// The library's own period is 10 s, which would make every scenario slow.
		defaults = options{{name: refreshPeriod, value: "100"}}
	}
	return m.kept(slices.Concat(defaults, p.file.db, p.Options.list("options"), m.nodeSettings.Options.list("nodes", m.setting, "options")))
}

func (m *member) familyOptions(p *plan, family string) options {
	fromFile, ok := p.file.families[family]
	if !ok {
		fromFile = p.file.families[capi.DefaultFamily]
	}
	return m.kept(slices.Concat(fromFile,
		p.Options.list("options"), p.Families[family].list("families", family),
		m.nodeSettings.Options.list("nodes", m.setting, "options"),
		m.nodeSettings.Families[family].list("nodes", m.setting, "families", family)))
}

// allOptions are those that reach the node's library, some more than once.
func (m *member) allOptions(p *plan) options {
	all := m.dbOptions(p).effective()
	for _, f := range p.families {
		all = append(all, m.familyOptions(p, f.name).effective()...)
	}
	for _, o := range m.stepOptions {
		all = append(all, m.kept(options{o})...)
	}
	return all
}

func (m *member) enabled(p *plan, name string) bool { return isTrue(m.dbOptions(p).value(name)) }

func isTrue(value string) bool { return value == "true" || value == "1" }

// printable spells out control characters, which a terminal would obey.
func printable(text string) string {
	var out strings.Builder
	for _, c := range text {
		if unicode.IsPrint(c) {
			out.WriteRune(c)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return out.String()
}
