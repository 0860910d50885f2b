package rocksdb

import (
	"errors"
	"fmt"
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
	if name == "" || name == capi.StatsFamily || strings.ContainsAny(name, ":\x00") {
		return nil, fmt.Errorf("%q cannot name a column family; a key is KEY or FAMILY:KEY", name)
	}
	if len(*fs) == maxFamilies {
		return nil, fmt.Errorf("too many column families; the limit is %d", maxFamilies)
	}
	*fs = append(*fs, &family{name: name, exists: true})
	return (*fs)[len(*fs)-1], nil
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
	if req.Fault && req.Kind == "restart" {
		return p.admitRestart(req)
	}
	if req.Fault {
		p.corruptsTables = p.corruptsTables || req.Kind == "corrupt" && len(req.Args) > 0 && strings.HasSuffix(req.Args[0], "sst")
		p.losesWrites = p.losesWrites || req.Kind == "power-cut" || req.Kind == "fail"
		if req.Params.Has("family") {
			_, err := p.families.find(req.Params.Text("family", ""))
			return err
		}
		return nil
	}
	o := order(req)
	if o.Durability.NoWAL && o.Durability.Sync {
		return errors.New("sync=true needs the WAL; drop it or wal=false")
	}
	if writes := o.Action == node.Write || o.Action == node.Prepare; writes && !slices.Contains(p.durabilities, o.Durability) {
		p.durabilities = append(p.durabilities, o.Durability)
	}
	if strings.Contains(o.Prefix, ":") {
		o.Entries = append(o.Entries, entry(o.Prefix, nil))
	}
	for _, e := range o.Entries {
		if err := p.admitKey(e, o.Merge); err != nil {
			return err
		}
	}
	switch o.Action {
	case node.CreateFamily:
		return p.admitCreate(o.Families[0])
	case node.Prepare, node.Commit, node.Rollback:
		return p.admitPhase(o)
	case node.Flush:
		if len(o.Families) != 1 && p.members[0].enabled(p, "atomic_flush") {
			p.needs[capi.GroupFlush] = true
		}
	}
	return p.admitFamilies(o)
}

func (p *plan) admitKey(e capi.Entry, merge bool) error {
	if strings.HasPrefix(e.Key, capi.DefaultFamily+":") {
		return fmt.Errorf("write %q without %q: a key with no prefix is in the default family", e.Key, "default:")
	}
	f, err := p.families.mention(e.Family)
	if err != nil {
		return err
	}
	f.used = true
	if merge && p.members[0].familyOptions(p, f.name).value("merge_operator") != "PutOperator" {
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

func (p *plan) admitPhase(o node.Request) error {
	p.needs[capi.TwoPhase] = true
	preparing := o.Action == node.Prepare
	switch {
	case preparing && p.prepared[o.Name]:
		return fmt.Errorf("transaction %q is prepared already; give this one another name=", o.Name)
	case !preparing && !p.prepared[o.Name]:
		return fmt.Errorf("no earlier step prepares transaction %q", o.Name)
	}
	p.prepared[o.Name] = preparing
	return nil
}
