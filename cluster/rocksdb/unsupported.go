package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
)

// This file decides which options a cluster cannot run with, and then refuses them,
// leaves them out (omit-unsupported) or keeps them (allow-unsupported).

const (
	// blobSecondaries is the first published release whose secondaries read blob files.
	blobSecondaries = "11.8.0"

	omitAdvice  = "to run without such options, set cluster.omit-unsupported=true"
	allowAdvice = omitAdvice + "; to run with them, cluster.allow-unsupported=true"
)

var (
	optionName = regexp.MustCompile(`^[\w.]+$`)
	pathOption = regexp.MustCompile(`(?i)_(dir|paths?)$`)
	// commaJoined finds a second NAME=VALUE after a comma.
	commaJoined = regexp.MustCompile(`^[^{=]*,\s*[\w.]+\s*=`)
	otherTable  = regexp.MustCompile(`^(plain_table_factory|table_factory(\.id)?=.*(Plain|Cuckoo|Adaptive)Table)`)
)

// objection says why no node may have an option, if that is so.
func (o option) objection() string {
	if why := o.neverAllowed(); why != "" {
		return why
	}
	unset := o.value == "" || o.value == "nullptr"
	switch {
	case strings.Contains(o.name, "table_factory") && otherTable.MatchString(o.String()):
		return "scans need BlockBasedTable"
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

// neverAllowed says why an option must not reach the library, whatever the user asks.
func (o option) neverAllowed() string {
	switch {
	case !optionName.MatchString(o.name):
		return "that is not an option's name"
	case pathOption.MatchString(o.name), strings.ContainsAny(o.value, "/\x00"):
		return "it holds a path, and nodes keep to the run's own folder"
	case commaJoined.MatchString(o.value):
		return `RocksDB would ignore all after the comma; separate options with ";"`
	}
	return ""
}

// checkOptions applies the rules that hold on every release.
func (p *plan) checkOptions() error {
	var rejected rejections
	forRoleOnly, allowable := true, false
	for _, m := range p.members {
		for _, o := range m.allOptions(p) {
			why := o.objection()
			forRole := why == "" && o.name == "max_open_files" && o.value != "-1" && (m.Role == secondary || m.Role == follower)
			if forRole {
				why = "a " + m.Role + " needs max_open_files=-1"
			}
			if why != "" && !p.tolerate(o, why, m) {
				rejected.add(p, o, why)
				forRoleOnly, allowable = forRoleOnly && forRole, allowable || o.neverAllowed() == ""
			}
		}
	}
	switch {
	case forRoleOnly: // another scenario may have no such node
		return rejected.skip(allowAdvice)
	case allowable:
		return rejected.err(allowAdvice)
	}
	return rejected.err()
}

// checkBlobs refuses blob files if a node could not read those of the primary.
func (p *plan) checkBlobs() error {
	var rejected rejections
	for _, m := range p.lives() {
		why := "a follower does not link to blob files"
		if m.Role == secondary && m.library.olderThan(blobSecondaries) {
			why = fmt.Sprintf("a secondary of %s does not read blob files", m.library)
		} else if m.Role != follower {
			continue
		}
		for _, o := range p.members[0].allOptions(p) {
			if o.name == "enable_blob_files" && isTrue(o.value) && !p.tolerate(o, why, p.lives()...) {
				rejected.add(p, o, why)
			}
		}
	}
	return rejected.skip(allowAdvice)
}

// tolerate keeps an unsupported option, or takes it from some nodes, if the user asked for that.
func (p *plan) tolerate(o option, why string, from ...*member) bool {
	switch {
	case p.AllowUnsupported && o.neverAllowed() == "":
		p.caveats = append(p.caveats, printable(fmt.Sprintf("%s is unsupported (%s) but was allowed, so a finding may be no bug", o, why)))
	case p.OmitUnsupported:
		p.caveats = append(p.caveats, printable(fmt.Sprintf("left out %s (%s)", o, why)))
		for _, m := range from {
			m.omit(o, nil)
		}
	default:
		return false
	}
	return true
}

// omitUnknown takes the options that their library rejects from some nodes. Of a
// struct such as compression_opts, the fields that the library does know stay.
func (p *plan) omitUnknown(ctx context.Context, members []*member, unknown options) error {
	l := members[0].library
	var names []string
	for _, o := range unknown {
		parts := o.structFields()
		found, err := p.probes.ask(ctx, l, parts)
		if err != nil {
			return errors.Join(ctx.Err(), mistake(err))
		}
		var kept options
		var lost []string
		for i, part := range parts {
			if found.Objections[i] == "" {
				kept = append(kept, part)
			} else {
				lost = append(lost, part.name)
			}
		}
		if kept == nil {
			lost = []string{o.name}
		}
		names = append(names, lost...)
		for _, m := range members {
			m.omit(o, kept)
		}
	}
	p.caveats = append(p.caveats, fmt.Sprintf("left out what %s does not know: %s", l, strings.Join(unique(names), ", ")))
	return nil
}

// structFields takes a={b=1;c=2} apart. An object, which has an id, has no use in parts.
func (o option) structFields() (parts options) {
	var set optionSet
	inner := strings.TrimSuffix(strings.TrimPrefix(o.value, "{"), "}")
	if set.UnmarshalText([]byte(inner)) != nil || set["id"] != "" {
		return nil
	}
	for _, field := range set.list() {
		parts = append(parts, option{name: o.name + "." + field.name, value: field.value, setting: o.setting, line: o.line})
	}
	return parts
}

// omitRefused takes from a node the option of the OPTIONS file that an open's error
// names, such as a format_version from a later release. It reports whether it did.
func (p *plan) omitRefused(m *member, refusal string) bool {
	words := strings.FieldsFunc(refusal, func(c rune) bool { return strings.ContainsRune(" :.,'()=", c) })
	for _, o := range m.allOptions(p) {
		named := slices.Contains(words, o.name[strings.LastIndex(o.name, ".")+1:])
		if _, tried := m.omitted[o.String()]; p.OmitUnsupported && o.line > 0 && named && !tried {
			p.caveats = append(p.caveats, printable(fmt.Sprintf("left out %s, with which %s %s", o, m.library, refusal)))
			m.omit(o, nil)
			return true
		}
	}
	return false
}

func (m *member) omit(o option, kept options) {
	if m.omitted == nil {
		m.omitted = map[string]options{}
	}
	m.omitted[o.String()] = kept
}

// kept is a list without what was left out. An option that was overridden does not come back.
func (m *member) kept(list options) (kept options) {
	if m.omitted == nil {
		return list
	}
	for _, o := range list.effective() {
		if parts, omitted := m.omitted[o.String()]; omitted {
			kept = append(kept, m.kept(parts)...)
		} else {
			kept = append(kept, o)
		}
	}
	return kept
}

// rejections names every unsupported option at once, each once.
type rejections struct {
	setting []string
	texts   []string
}

func (r *rejections) add(p *plan, o option, why string) {
	text := printable(fmt.Sprintf("unsupported option %s: %s", o, why))
	if o.line > 0 {
		text = fmt.Sprintf("%s:%d: %s", p.OptionsFile, o.line, text)
	}
	if r.texts == nil {
		r.setting = o.place()
	}
	if !slices.Contains(r.texts, text) {
		r.texts = append(r.texts, text)
	}
}

func (r *rejections) err(advice ...string) error {
	if r.texts == nil {
		return nil
	}
	return mistake(errors.New(strings.Join(slices.Concat(r.texts, advice), "\n")), r.setting...)
}

// skip is err for what makes a suite skip the scenario.
func (r *rejections) skip(advice string) error {
	if r.texts == nil {
		return nil
	}
	return mistake(cluster.Unsupported("%v", r.err(advice)), r.setting...)
}
