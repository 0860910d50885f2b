package rocksdb

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
)

const verifyTableIDs = "verify_sst_unique_id_in_manifest"

// readBack opens a scratch database with each node's options, and compares the
// values that the library then has with those that were written. It refuses an
// option that was misread. It returns a caveat for each one that was adjusted.
func (p *plan) readBack(ctx context.Context) (caveats []string, err error) {
	var misread rejections
	for _, m := range p.lives() {
		meetsCorruption := p.corruptsTables && m.Role == secondary
		if len(m.allOptions(p)) == 0 && !meetsCorruption && !p.families.startWithEmptyName() {
			continue
		}
		inForce, err := p.tryOptions(ctx, m)
		if err != nil {
			return nil, err
		}
		var unrecorded []string
		for _, c := range m.compareOptions(p, inForce) {
			switch c.reading() {
			case readWrongly:
				misread.add(p, c.source, fmt.Sprintf("%s reads %q as %s", m.library, c.written, c.inForce))
			case adjusted:
				caveats = append(caveats, fmt.Sprintf("%s changes %s from %s to %s when it opens", m.library, c.name, c.written, c.inForce))
			case notRecorded:
				unrecorded = append(unrecorded, c.name)
			case readAsWritten:
			}
		}
		if unrecorded != nil {
			caveats = append(caveats, fmt.Sprintf("%s does not report back, and may ignore, %s", m.library, strings.Join(unique(unrecorded), ", ")))
		}
		if meetsCorruption && !isTrue(inForce.db.value(verifyTableIDs)) {
			caveats = append(caveats, fmt.Sprintf("%s runs without %s, so a catch-up does not notice a corrupt SST", m.library, verifyTableIDs))
		}
	}
	return unique(caveats), misread.err()
}

func unique(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// tryOptions returns the options that are in force once a node has opened.
func (p *plan) tryOptions(ctx context.Context, m *member) (optionsFile, error) {
	config := p.nodeConfig(m, "")
	trial := node.Trial{Opening: capi.Opening{Options: append(config.Options, createOptions), Families: config.Families}}
	if !p.families.startWithEmptyName() { // the step that makes it has an outcome of its own
		trial.Families = slices.DeleteFunc(trial.Families, func(f capi.Family) bool { return f.Name == "" })
	}
	// Only the primary writes, but nodes that have its options can share its trial.
	if reflect.DeepEqual(m.allOptions(p), p.members[0].allOptions(p)) {
		trial.Writes = p.durabilities
	}
	result, err := p.probes.try(ctx, m.library, trial)
	if err != nil {
		return optionsFile{}, fmt.Errorf("trying the options on %s: %w", m.library, err)
	}
	if result.Refusal != "" && p.omitRefused(m, result.Refusal) {
		return p.tryOptions(ctx, m)
	}
	if result.Refusal != "" {
		// Another release may take these options, so in a suite this is a skip.
		refused := cluster.Unsupported("with the options of %s, %s %s", m.Name, m.library, printable(result.Refusal))
		return optionsFile{}, mistake(refused, m.blame(p, result.Refusal)...)
	}
	return parseOptionsFile("the OPTIONS file that "+m.library.String()+" wrote", result.OptionsFile)
}

// blame finds the setting of an option that an error names, or else of the first.
func (m *member) blame(p *plan, message string) (setting []string) {
	all := m.allOptions(p)
	if len(all) == 0 {
		return nil
	}
	i := slices.IndexFunc(all, func(o option) bool { return strings.Contains(message, o.name) })
	return all[max(0, i)].place()
}

// compareOptions pairs each value that was written for a node with the one in force.
func (m *member) compareOptions(p *plan, file optionsFile) (all []comparison) {
	var own optionSet
	_ = own.UnmarshalText([]byte(harnessOptions + ";" + createOptions))
	db := fields(file.db)
	add := func(written options, inForce map[string]field, ignore func(name string) bool) {
		wanted := fields(written)
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if _, overridden := own[name]; !overridden && !ignore(name) {
				all = append(all, comparison{name, wanted[name].value, inForce[name].value, wanted[name].source})
			}
		}
	}
	// Options of both sorts may be written anywhere, and each counts only where it belongs.
	ofDatabase := func(name string) bool { _, ok := db[name]; return ok }
	add(m.dbOptions(p), db, func(name string) bool { return !ofDatabase(name) })
	for _, f := range p.families {
		if inForce, tried := file.families[f.name]; tried {
			add(m.familyOptions(p, f.name), fields(inForce), ofDatabase)
		}
	}
	return all
}

// field is one plain value of an option, which may have several.
type field struct {
	value  string
	source option
}

// fields takes nested options apart, so that a={b=1} and a.b=1 are the same.
func fields(list options) map[string]field {
	all := map[string]field{}
	var add func(name, value string, source option)
	add = func(name, value string, source option) {
		if strings.HasPrefix(value, "{") {
			value = strings.TrimSuffix(value[1:], "}")
		}
		var parts optionSet
		if !strings.Contains(value, "=") || parts.UnmarshalText([]byte(value)) != nil {
			if rest, ok := strings.CutPrefix(name, "table_factory."); ok {
				name = blockTable + "." + rest
			}
			all[name] = field{strings.TrimSpace(value), source}
			return
		}
		for part, value := range parts {
			add(name+"."+part, value, source)
		}
	}
	for _, o := range list.effective() {
		add(o.name, o.value, o)
	}
	return all
}
