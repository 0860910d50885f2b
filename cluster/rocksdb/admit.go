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
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
)

func (p *plan) Admit(req cluster.Request) error {
	p.load.note(req)
	if req.Fault && req.Kind == "restart" {
		return p.admitRestart(req)
	}
	if req.Fault {
		p.options.CorruptsTables = p.options.CorruptsTables || req.Kind == "corrupt" && len(req.Args) > 0 && strings.HasSuffix(req.Args[0], "sst")
		p.losesWrites = p.losesWrites || req.Kind == "power-cut" || req.Kind == "fail" || req.Params.Has("error")
		if req.Params.Has("family") {
			_, err := p.options.Families.Find(req.Params.Text("family", ""))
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
	if writes && !slices.Contains(p.options.Durabilities, o.Durability) {
		p.options.Durabilities = append(p.options.Durabilities, o.Durability)
	}
	if o.Action == node.Write || o.Action == node.Ingest {
		if err := p.steps.singles.Note(writeOf(o)); err != nil {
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
		p.needs[capi.TwoPhase], p.options.TwoPhase = true, true
	}
	if o.Action == node.Flush && len(o.Families) != 1 && p.options.Primary().Enabled("atomic_flush") {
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
	if strings.HasPrefix(e.Key, family.Default+":") {
		return fmt.Errorf("write %q without %q: a key with no prefix is in the default family", e.Key, "default:")
	}
	f, err := p.options.Families.Mention(e.Family)
	if err != nil {
		return err
	}
	if f.Used = true; !o.Merge {
		return nil
	}
	switch operator := p.options.Primary().Family(f.Name).Value("merge_operator"); {
	case o.Appends && !appendOperator.MatchString(operator):
		return fmt.Errorf("append needs merge_operator: StringAppendOperator in family %s, with its usual comma", f.Name)
	case !o.Appends && operator != "PutOperator":
		return fmt.Errorf("merge=true is judged as a put, so family %s needs merge_operator: PutOperator on the primary", f.Name)
	}
	return nil
}

func (p *plan) admitCreate(name string) error {
	f, err := p.options.Families.Mention(name)
	switch {
	case err != nil:
		return err
	case name == family.Default, f.Used && f.Exists:
		return fmt.Errorf("column family %s exists already; create it before the first step that uses it", name)
	}
	f.Later = f.Later || !f.Used
	f.Used, f.Exists = true, true
	return nil
}

func (p *plan) admitFamilies(o node.Request) error {
	for _, name := range o.Families {
		f, err := p.options.Families.Find(name)
		if err != nil {
			return err
		}
		f.Used = true
		if o.Action == node.DropFamily {
			if name == family.Default || !f.Exists {
				return fmt.Errorf("column family %s cannot be dropped here", name)
			}
			f.Exists, f.Dropped = false, true
		}
	}
	return nil
}
