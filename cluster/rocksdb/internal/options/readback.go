package options

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/internal/textfile"
)

const verifyTableIDs = "verify_sst_unique_id_in_manifest"

// ReadBack opens a scratch database with each node's options, and compares the
// values that the library then has with those that were written. It refuses an
// option that was misread. It returns a caveat for each option that was left out, allowed or adjusted.
func (p *Plan) ReadBack(ctx context.Context) (caveats []string, err error) {
	var misread rejections
	for _, n := range p.Lives() {
		meetsCorruption := p.CorruptsTables && n.Role == role.Secondary
		if len(n.All()) == 0 && !meetsCorruption && !p.Families.StartsWithEmptyName() {
			continue
		}
		inForce, err := n.Try(ctx)
		if err != nil {
			return nil, err
		}
		var unrecorded []string
		for _, c := range n.compare(inForce) {
			switch c.reading() {
			case readWrongly:
				misread.add(p, c.source, fmt.Sprintf("%s reads %q as %s", n.Library, c.written, c.inForce))
			case adjusted:
				caveats = append(caveats, fmt.Sprintf("%s changes %s from %s to %s when it opens", n.Library, c.name, c.written, c.inForce))
			case notRecorded:
				unrecorded = append(unrecorded, c.name)
			case readAsWritten:
			}
		}
		if unrecorded != nil {
			caveats = append(caveats, fmt.Sprintf("%s does not report back, and may ignore, %s", n.Library, strings.Join(unique(unrecorded), ", ")))
		}
		if meetsCorruption && !isTrue(inForce.db.Value(verifyTableIDs)) {
			caveats = append(caveats, fmt.Sprintf("%s runs without %s, so a catch-up does not notice a corrupt SST", n.Library, verifyTableIDs))
		}
	}
	return append(unique(p.caveats), unique(caveats)...), misread.err()
}

func unique(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// Try opens a scratch database with the node's options, and returns those that are then in force.
func (n *Node) Try(ctx context.Context) (File, error) {
	p, trial := n.plan, library.Trial{Opening: n.Opening()}
	trial.Options = append(trial.Options, Creating)
	if !p.Families.StartsWithEmptyName() { // the step that makes it has an outcome of its own
		trial.Families = slices.DeleteFunc(trial.Families, func(f capi.Family) bool { return f.Name == "" })
	}
	// Only the primary writes, but nodes that have its options can share its trial.
	if reflect.DeepEqual(n.All(), p.Primary().All()) {
		trial.Writes = p.Durabilities
	}
	result, err := p.Probes.Try(ctx, n.Library, trial)
	if err != nil {
		return File{}, fmt.Errorf("trying the options on %s: %w", n.Library, err)
	}
	if result.Refusal != "" && p.omitRefused(n, result.Refusal) {
		return n.Try(ctx)
	}
	if result.Refusal != "" {
		// Another release may take these options, so in a suite this is a skip.
		refused := cluster.Unsupported("with the options of %s, %s %s", n.Name, n.Library, textfile.PrintableLine(result.Refusal))
		return File{}, mistake(refused, n.blame(result.Refusal)...)
	}
	return parseFile("the OPTIONS file that "+n.Library.String()+" wrote", result.OptionsFile)
}

// blame finds the setting of an option that an error names, or else of the first.
func (n *Node) blame(message string) (setting []string) {
	all := n.All()
	if len(all) == 0 {
		return nil
	}
	i := slices.IndexFunc(all, func(o Option) bool { return strings.Contains(message, o.Name) })
	return all[max(0, i)].place()
}

// compare pairs each value that was written for a node with the one in force.
func (n *Node) compare(file File) (all []comparison) {
	var own Set
	_ = own.UnmarshalText([]byte(Harness + ";" + Creating))
	db := fields(file.db)
	add := func(written List, inForce map[string]field, ignore func(name string) bool) {
		wanted := fields(written)
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if _, overridden := own[name]; !overridden && !ignore(name) {
				all = append(all, comparison{name, wanted[name].value, inForce[name].value, wanted[name].source})
			}
		}
	}
	// Options of both sorts may be written anywhere, and each counts only where it belongs.
	ofDatabase := func(name string) bool { _, ok := db[name]; return ok }
	add(n.DB(), db, func(name string) bool { return !ofDatabase(name) })
	for _, f := range n.plan.Families {
		if inForce, tried := file.families[f.Name]; tried {
			add(n.Family(f.Name), fields(inForce), ofDatabase)
		}
	}
	return all
}

// field is one plain value of an option, which may have several.
type field struct {
	value  string
	source Option
}

// fields takes nested options apart, so that a={b=1} and a.b=1 are the same.
func fields(list List) map[string]field {
	all := map[string]field{}
	var add func(name, value string, source Option)
	add = func(name, value string, source Option) {
		if strings.HasPrefix(value, "{") {
			value = strings.TrimSuffix(value[1:], "}")
		}
		var parts Set
		if !strings.Contains(value, "=") || parts.UnmarshalText([]byte(value)) != nil {
			if rest, ok := strings.CutPrefix(name, "table_factory."); ok {
				name = BlockTable + "." + rest
			}
			all[name] = field{strings.TrimSpace(value), source}
			return
		}
		for part, value := range parts {
			add(name+"."+part, value, source)
		}
	}
	for _, o := range list.effective() {
		add(o.Name, o.Value, o)
	}
	return all
}
