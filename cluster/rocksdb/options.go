package rocksdb

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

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

func (list options) texts() (texts capi.Options) {
	for _, o := range list.effective() {
		texts = append(texts, o.String())
	}
	return texts
}

func (m *member) dbOptions(p *plan) options {
	var defaults options
	if m.Role == follower {
		// The library's own period is 10 s, which would make every scenario slow.
		defaults = options{{name: refreshPeriod, value: "100"}}
	}
	return slices.Concat(defaults, p.file.db, p.Options.list("options"), m.nodeSettings.Options.list("nodes", m.setting, "options"))
}

func (m *member) familyOptions(p *plan, family string) options {
	fromFile, ok := p.file.families[family]
	if !ok {
		fromFile = p.file.families[capi.DefaultFamily]
	}
	return slices.Concat(fromFile,
		p.Options.list("options"), p.Families[family].list("families", family),
		m.nodeSettings.Options.list("nodes", m.setting, "options"),
		m.nodeSettings.Families[family].list("nodes", m.setting, "families", family))
}

// allOptions are those that reach the node's library, some more than once.
func (m *member) allOptions(p *plan) options {
	all := m.dbOptions(p).effective()
	for _, f := range p.families {
		all = append(all, m.familyOptions(p, f.name).effective()...)
	}
	return all
}

func (m *member) enabled(p *plan, name string) bool { return isTrue(m.dbOptions(p).value(name)) }

func isTrue(value string) bool { return value == "true" || value == "1" }

var (
	optionName = regexp.MustCompile(`^[\w.]+$`)
	pathOption = regexp.MustCompile(`(?i)_(dir|paths?)$`)
	// commaJoined finds a second NAME=VALUE after a comma.
	commaJoined = regexp.MustCompile(`^[^{=]*,\s*[\w.]+\s*=`)
	otherTable  = regexp.MustCompile(`^(plain_table_factory|table_factory(\.id)?=.*(Plain|Cuckoo|Adaptive)Table)`)
)

// objection says why an option would make the checks unsound, or is unsafe.
func (o option) objection() string {
	unset := o.value == "" || o.value == "nullptr"
	switch {
	case !optionName.MatchString(o.name):
		return "that is not an option's name"
	case pathOption.MatchString(o.name), strings.ContainsAny(o.value, "/\x00"):
		return "it holds a path, and nodes keep to the run's own folder"
	case commaJoined.MatchString(o.value):
		return `RocksDB would ignore all after the comma; separate options with ";"`
	case otherTable.MatchString(o.String()):
		return "scans need BlockBasedTable"
	case o.name == "max_open_files" && o.value != "-1":
		return "secondaries need max_open_files=-1"
	case o.name == "enable_blob_files" && isTrue(o.value):
		return "secondaries do not support BlobDB"
	case o.name == "comparator" && o.value != "leveldb.BytewiseComparator":
		return "scans need the bytewise comparator"
	case strings.HasPrefix(o.name, "compaction_filter") && !unset,
		o.name == "compaction_style" && o.value == "kCompactionStyleFIFO",
		o.name == "best_efforts_recovery" && isTrue(o.value):
		return "it may drop acknowledged writes"
	case (o.name == "unordered_write" || o.name == "inplace_update_support") && isTrue(o.value):
		return "it gives up consistent scans"
	}
	return ""
}

func (p *plan) checkOptions() error {
	var rejected rejections
	for _, m := range p.members {
		for _, o := range m.allOptions(p) {
			rejected.add(p, o, o.objection())
		}
	}
	return rejected.err()
}

// rejections names every unsupported option at once, each once.
type rejections struct {
	setting []string
	texts   []string
}

func (r *rejections) add(p *plan, o option, why string) {
	if why == "" {
		return
	}
	text := printable(fmt.Sprintf("unsupported option %s: %s", o, why))
	if o.line > 0 {
		text = fmt.Sprintf("%s:%d: %s; remove it or override it under cluster.options", p.OptionsFile, o.line, text)
	}
	if r.texts == nil {
		r.setting = o.place()
	}
	if !slices.Contains(r.texts, text) {
		r.texts = append(r.texts, text)
	}
}

func (r *rejections) err() error {
	if r.texts == nil {
		return nil
	}
	return mistake(errors.New(strings.Join(r.texts, "\n")), r.setting...)
}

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
