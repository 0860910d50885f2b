package rocksdb

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

const maxFamilies = 64

// families are a scenario's column families. Each is there from the start,
// unless a create-family step comes before any other use of it.
type families []*family

type family struct {
	name string
	// used and exists follow the steps as they are admitted.
	used, exists bool
	// later families are made by a step, and dropped ones removed by one.
	later, dropped bool
}

func (fs *families) mention(name string) (*family, error) {
	if i := slices.IndexFunc(*fs, func(f *family) bool { return f.name == name }); i >= 0 {
		return (*fs)[i], nil
	}
	if name == capi.StatsFamily || strings.ContainsAny(name, ":\x00") {
		return nil, fmt.Errorf("%q cannot name a column family; a key is KEY or FAMILY:KEY", name)
	}
	if len(*fs) == maxFamilies {
		return nil, fmt.Errorf("too many column families; the limit is %d", maxFamilies)
	}
	*fs = append(*fs, &family{name: name, exists: true})
	return (*fs)[len(*fs)-1], nil
}

// startWithEmptyName reports whether the first open makes a family with no name, which later releases refuse.
func (fs families) startWithEmptyName() bool {
	return slices.ContainsFunc(fs, func(f *family) bool { return f.name == "" && !f.later })
}

// find is exact, since a key's letter case matters.
func (fs families) find(name string) (*family, error) {
	if i := slices.IndexFunc(fs, func(f *family) bool { return f.name == name }); i >= 0 {
		return fs[i], nil
	}
	f, err := spell.Find("column family", name, fs, func(f *family) string { return f.name })
	if err == nil {
		err = fmt.Errorf("unknown column family %q; did you mean %q?", name, f.name)
	}
	return nil, err
}

func (p *plan) Admit(req cluster.Request) error {
	p.load.note(req)
	if req.Fault && req.Kind == "restart" {
		return p.admitRestart(req)
	}
	if req.Fault {
		p.corruptsTables = p.corruptsTables || req.Kind == "corrupt" && len(req.Args) > 0 && strings.HasSuffix(req.Args[0], "sst")
		p.losesWrites = p.losesWrites || req.Kind == "power-cut" || req.Kind == "fail" || req.Params.Has("error")
		if req.Params.Has("family") {
			_, err := p.families.find(req.Params.Text("family", ""))
			if err != nil {
				return err
			}
		}
		return p.noteUses(cluster.Request{}, node.Request{})
	}
	o := order(req)
	req.Role = p.targets(req)[0].Role // a workload names only the node
	if err := cmp.Or(checkDefined(req, o), p.admitBesideData(req, o), p.noteUses(req, o), p.admitNames(req, o)); err != nil {
		return err
	}
	p.noteNeeds(req, o)
	if o.Durability.NoWAL && o.Durability.Sync {
		return errors.New("sync=true needs the WAL; drop it or wal=false")
	}
	writes := slices.Contains([]node.Action{node.Write, node.Prepare, node.Swap, node.Begin}, o.Action)
	if writes && !slices.Contains(p.durabilities, o.Durability) {
		p.durabilities = append(p.durabilities, o.Durability)
	}
	if o.Action == node.Write || o.Action == node.Ingest {
		if err := p.steps.singles.note(o); err != nil {
			return err
		}
	}
	for _, key := range namedKeys(o) {
		o.Entries = append(o.Entries, entry(key, nil))
	}
	for _, e := range o.Entries {
		if err := p.admitKey(e, o); err != nil {
			return err
		}
	}
	switch o.Action {
	case node.CreateFamily:
		return p.admitCreate(o.Families[0])
	case node.Open, node.SetOptions:
		if err := p.admitOptions(req, o); err != nil {
			return err
		}
	}
	return p.admitFamilies(o)
}

// targets returns the nodes that a step may reach.
func (p *plan) targets(req cluster.Request) []*member {
	return slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool {
		return m.Name != req.Node && (req.Node != "" || m.Role != req.Role)
	})
}

// noteNeeds remembers the features that a step needs, which some releases lack.
func (p *plan) noteNeeds(req cluster.Request, o node.Request) {
	if o.Action == node.Prepare {
		p.needs[capi.TwoPhase] = true
	}
	if o.Action == node.Flush && len(o.Families) != 1 && p.members[0].enabled(p, "atomic_flush") {
		p.needs[capi.GroupFlush] = true
	}
	need := func(feature capi.Feature, needed bool) {
		if !needed {
			return
		}
		for _, m := range p.targets(req) {
			if !slices.Contains(p.nodeNeeds[m.Name], feature) {
				p.nodeNeeds[m.Name] = append(p.nodeNeeds[m.Name], feature)
			}
		}
	}
	need(capi.Transactions, o.Action == node.Begin || o.Action == node.Swap)
	need(capi.TxnMultiGet, o.Action == node.MultiGet && req.Params.Has("txn"))
	need(capi.BatchedGet, o.Reading.Batched)
	need(capi.AsyncIO, o.Reading.AsyncIO)
	need(capi.Ingestion, o.Action == node.Ingest)
	need(capi.Copies, o.Action == node.MakeCopy)
	need(capi.DBOptions, o.WholeDB)
}

// appendDelimiter is what StringAppendOperator puts between operands.
const appendDelimiter = ","

var appendOperator = regexp.MustCompile(`^\{?(id=)?(StringAppend(TEST)?Operator|stringappend(test)?)(;delimiter=,)?;?\}?$`)

func (p *plan) admitKey(e capi.Entry, o node.Request) error {
	if strings.HasPrefix(e.Key, capi.DefaultFamily+":") {
		return fmt.Errorf("write %q without %q: a key with no prefix is in the default family", e.Key, "default:")
	}
	f, err := p.families.mention(e.Family)
	if err != nil {
		return err
	}
	if f.used = true; !o.Merge {
		return nil
	}
	switch operator := p.members[0].familyOptions(p, f.name).value("merge_operator"); {
	case o.Appends && !appendOperator.MatchString(operator):
		return fmt.Errorf("append needs merge_operator: StringAppendOperator in family %s, with its usual comma", f.name)
	case !o.Appends && operator != "PutOperator":
		return fmt.Errorf("merge=true is judged as a put, so family %s needs merge_operator: PutOperator on the primary", f.name)
	}
	return nil
}

func (p *plan) admitCreate(name string) error {
	f, err := p.families.mention(name)
	switch {
	case err != nil:
		return err
	case name == capi.DefaultFamily, f.used && f.exists:
		return fmt.Errorf("column family %s exists already; create it before the first step that uses it", name)
	}
	f.later = f.later || !f.used
	f.used, f.exists = true, true
	return nil
}

func (p *plan) admitFamilies(o node.Request) error {
	for _, name := range o.Families {
		f, err := p.families.find(name)
		if err != nil {
			return err
		}
		f.used = true
		if o.Action == node.DropFamily {
			if name == capi.DefaultFamily || !f.exists {
				return fmt.Errorf("column family %s cannot be dropped here", name)
			}
			f.exists, f.dropped = false, true
		}
	}
	return nil
}
