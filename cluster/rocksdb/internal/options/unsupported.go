package options

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/internal/textfile"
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

// keepsAll reports whether FIFO compaction has no reason to drop a file of any family in a run: neither its size, nor its age.
func (n *Node) keepsAll() bool {
	drops := func(o Option) bool {
		size, _ := Number(o.Value)
		return o.Name == FIFOSize && size < 1<<40 || (o.Name == "ttl" || o.Name == "periodic_compaction_seconds") && o.Value != "0"
	}
	return !slices.ContainsFunc(n.All(), drops) &&
		!slices.ContainsFunc(n.plan.Families, func(f *family.Family) bool { return n.Family(f.Name).Value(FIFOSize) == "" })
}

// objection says why a node may not have an option, if that is so.
func (n *Node) objection(o Option) string {
	if why := o.neverAllowed(); why != "" {
		return why
	}
	unset := o.Value == "" || o.Value == "nullptr"
	switch {
	case strings.Contains(o.Name, "table_factory") && otherTable.MatchString(o.String()):
		return "scans need BlockBasedTable"
	case o.Name == "comparator" && n.plan.Timestamps() && o.Value != TimestampComparator:
		return "the keys of all families need timestamps, or none"
	case o.Name == "comparator" && !n.plan.Timestamps() && o.Value != "leveldb.BytewiseComparator":
		return "scans need the bytewise comparator"
	case strings.HasPrefix(o.Name, "compaction_filter") && !unset,
		o.Name == "compaction_style" && o.Value == "kCompactionStyleFIFO" && !n.keepsAll(),
		o.Name == "best_efforts_recovery" && isTrue(o.Value):
		return "it may drop acknowledged writes"
	case (o.Name == "unordered_write" || o.Name == "inplace_update_support") && isTrue(o.Value):
		return "it gives up consistent scans"
	}
	return ""
}

// neverAllowed says why an option must not reach the library, whatever the user asks.
func (o Option) neverAllowed() string {
	switch {
	case !optionName.MatchString(o.Name):
		return "that is not an option's name"
	case pathOption.MatchString(o.Name), strings.ContainsAny(o.Value, "/\x00"):
		return "it holds a path, and nodes keep to the run's own folder"
	case commaJoined.MatchString(o.Value):
		return `RocksDB would ignore all after the comma; separate options with ";"`
	}
	return ""
}

// Check applies the rules that hold on every release.
func (p *Plan) Check() error {
	var rejected rejections
	forRoleOnly, allowable := true, false
	for _, n := range p.Nodes {
		for _, o := range n.All() {
			why := n.objection(o)
			forRole := why == "" && o.limitsOpenFiles() && (n.Role == role.Secondary || n.Role == role.Follower)
			if forRole {
				why = "a " + n.Role + " needs max_open_files=-1"
			}
			if why != "" && !p.tolerate(o, why, n) {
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

// CheckBlobs refuses blob files if a node could not read those of the primary.
func (p *Plan) CheckBlobs() error {
	var rejected rejections
	for _, n := range p.Lives() {
		why := "a follower does not link to blob files"
		if n.Role == role.Secondary && n.Library.OlderThan(blobSecondaries) {
			why = fmt.Sprintf("a secondary of %s does not read blob files", n.Library)
		} else if n.Role != role.Follower {
			continue
		}
		for _, o := range p.Primary().All() {
			if o.enablesBlobs() && !p.tolerate(o, why, p.Lives()...) {
				rejected.add(p, o, why)
			}
		}
	}
	return rejected.skip(allowAdvice)
}

// tolerate keeps an unsupported option, or takes it from some nodes, if the user asked for that.
func (p *Plan) tolerate(o Option, why string, from ...*Node) bool {
	switch {
	case p.Allow && o.neverAllowed() == "":
		p.caveats = append(p.caveats, textfile.PrintableLine(fmt.Sprintf("%s is unsupported (%s) but was allowed, so a finding may be no bug", o, why)))
	case p.Omit:
		p.caveats = append(p.caveats, textfile.PrintableLine(fmt.Sprintf("left out %s (%s)", o, why)))
		for _, n := range from {
			n.omitted[o.String()] = nil
		}
	default:
		return false
	}
	return true
}

// CheckKnown refuses, or leaves out, the options of some nodes that the library which they share does not know.
func (p *Plan) CheckKnown(ctx context.Context, nodes []*Node) error {
	var asked List
	for _, n := range nodes {
		asked = append(asked, n.All()...)
	}
	if asked == nil {
		return nil
	}
	l := nodes[0].Library
	found, err := p.Probes.Ask(ctx, l, asked.Strings())
	if err != nil {
		return errors.Join(ctx.Err(), mistake(err))
	}
	var rejected rejections
	var unknown List
	for i, objection := range found.Objections {
		if objection != "" {
			unknown = append(unknown, asked[i])
			rejected.add(p, asked[i], l.String()+" says: "+objection)
		}
	}
	if p.Omit && unknown != nil {
		return p.omitUnknown(ctx, nodes, unknown)
	}
	// Another release may take the option, so in a suite this is a skip.
	return rejected.skip(omitAdvice)
}

// omitUnknown takes the options that their library rejects from some nodes. Of a
// struct such as compression_opts, the fields that the library does know stay.
func (p *Plan) omitUnknown(ctx context.Context, nodes []*Node, unknown List) error {
	l := nodes[0].Library
	var names []string
	for _, o := range unknown {
		parts := o.structFields()
		found, err := p.Probes.Ask(ctx, l, parts.Strings())
		if err != nil {
			return errors.Join(ctx.Err(), mistake(err))
		}
		var kept List
		var lost []string
		for i, part := range parts {
			if found.Objections[i] == "" {
				kept = append(kept, part)
			} else {
				lost = append(lost, part.Name)
			}
		}
		if kept == nil {
			lost = []string{o.Name}
		}
		names = append(names, lost...)
		for _, n := range nodes {
			n.omitted[o.String()] = kept
		}
	}
	p.caveats = append(p.caveats, fmt.Sprintf("left out what %s does not know: %s", l, strings.Join(unique(names), ", ")))
	return nil
}

// structFields takes a={b=1;c=2} apart. An object, which has an id, has no use in parts.
func (o Option) structFields() (parts List) {
	var set Set
	inner := strings.TrimSuffix(strings.TrimPrefix(o.Value, "{"), "}")
	if set.UnmarshalText([]byte(inner)) != nil || set["id"] != "" {
		return nil
	}
	for _, field := range set.list() {
		parts = append(parts, Option{Name: o.Name + "." + field.Name, Value: field.Value, setting: o.setting, line: o.line})
	}
	return parts
}

// omitRefused takes from a node the option of the OPTIONS file that an open's error
// names, such as a format_version from a later release. It reports whether it did.
func (p *Plan) omitRefused(n *Node, refusal string) bool {
	words := strings.FieldsFunc(refusal, func(c rune) bool { return strings.ContainsRune(" :.,'()=", c) })
	for _, o := range n.All() {
		named := slices.Contains(words, o.Name[strings.LastIndex(o.Name, ".")+1:])
		if _, tried := n.omitted[o.String()]; p.Omit && o.line > 0 && named && !tried {
			p.caveats = append(p.caveats, textfile.PrintableLine(fmt.Sprintf("left out %s, with which %s %s", o, n.Library, refusal)))
			n.omitted[o.String()] = nil
			return true
		}
	}
	return false
}

func mistake(err error, setting ...string) error {
	return &cluster.InputError{Setting: setting, Err: err}
}

// rejections names every unsupported option at once, each once.
type rejections struct {
	setting []string
	texts   []string
}

func (r *rejections) add(p *Plan, o Option, why string) {
	text := textfile.PrintableLine(fmt.Sprintf("unsupported option %s: %s", o, why))
	if o.line > 0 {
		text = fmt.Sprintf("%s:%d: %s", p.File.path, o.line, text)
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
