package capi

import (
	"fmt"
	"strings"
)

// Options are strings such as "a=1;b=2", of which later ones win.
type Options []string

// joined puts each run of flat options in one string, since a call costs about
// the same for many as for one. Nested ones depend on order, which a string loses.
func (o Options) joined() (texts []string) {
	flat := false
	for _, text := range o {
		wasFlat := flat
		flat = !strings.ContainsAny(text, "{}.") && !strings.HasSuffix(text, ";") && text != ""
		if flat && wasFlat {
			texts[len(texts)-1] += ";" + text
		} else {
			texts = append(texts, text)
		}
	}
	return texts
}

// maxKeptOptions bounds Library.kept.
const maxKeptOptions = 32

// withOptions lends use a rocksdb_options_t for each of the sets.
func (l *Library) withOptions(sets []Options, use func([]ptr) error) error {
	return l.withKeptOptions(sets, 0, use)
}

// withKeptOptions is withOptions, but the first few sets are copied from an earlier call's if they are the same,
// since parsing is a third of an open. Copies share their block cache, so a family's options may be kept only for
// a database that has no table yet. Otherwise a reopen would be served blocks that it should have to read.
func (l *Library) withKeptOptions(sets []Options, kept int, use func([]ptr) error) error {
	made, caches := make([]ptr, len(sets)), map[uint64]ptr{}
	defer func() {
		for _, cache := range caches {
			l.table.DestroyCache(cache) // the factories keep their own references
		}
	}()
	for i, set := range sets {
		var err error
		if i < kept {
			made[i], err = l.copyOfKept(i, set)
		} else {
			made[i], err = l.parse(set)
		}
		if err != nil {
			return err
		}
		defer l.c.DestroyOptions(made[i])
		if err := l.remakeTableFactory(made[i], set.tableFields(), caches); err != nil {
			return err
		}
	}
	return use(made)
}

func (l *Library) parse(set Options) (ptr, error) {
	made := l.c.NewOptions()
	for _, text := range set.joined() {
		if err := l.try(func(e cerr) { l.c.OptionsFromString(made, text, made, e) }); err != nil {
			l.c.DestroyOptions(made)
			return 0, err
		}
	}
	// Whatever the strings said, all files go in the folder that is opened.
	l.c.SetWALDir(made, "")
	l.c.SetLogDir(made, "")
	return made, nil
}

// copyOfKept keeps the sets of different places apart, so that families share a cache only if they ask for one size.
func (l *Library) copyOfKept(place int, set Options) (_ ptr, err error) {
	key := fmt.Sprint(place, set)
	l.keptMu.Lock()
	defer l.keptMu.Unlock()
	found := l.kept[key]
	if found == 0 {
		if found, err = l.parse(set); err != nil {
			return 0, err
		}
		l.trimKept(maxKeptOptions - 1)
		l.kept[key] = found
	}
	return l.c.CopyOptions(found), nil
}

// trimKept needs keptMu.
func (l *Library) trimKept(most int) {
	for key, options := range l.kept {
		if len(l.kept) > most {
			l.c.DestroyOptions(options)
			delete(l.kept, key)
		}
	}
}

type dbOptionCalls struct {
	Set func(ptr, int32, []*byte, []*byte, cerr) `c:"set_db_options"`
}

// SplitOption parts an option that has one name, as SetOptions takes it.
func SplitOption(text string) (name, value string) {
	name, value, _ = strings.Cut(text, "=")
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		value = value[1 : len(value)-1]
	}
	return name, value
}

// split parts options that each have one name.
func (o Options) split() (count int32, names, values []*byte) {
	for _, text := range o {
		name, value := SplitOption(text)
		names, values = append(names, cStrings(name)...), append(values, cStrings(value)...)
	}
	return int32(len(o)), names, values
}

// SetOptions changes options of a column family while it is open.
func (db *DB) SetOptions(family string, o Options) error {
	handles, err := db.handles(family)
	if err != nil {
		return err
	}
	// Some releases change a table factory in place, which the kept options may share.
	db.keptMu.Lock()
	db.trimKept(0)
	db.keptMu.Unlock()
	count, names, values := o.split()
	return db.try(func(e cerr) { db.c.SetOptions(db.db, handles[0], count, names, values, e) })
}

// SetDBOptions changes options of the whole database while it is open.
func (db *DB) SetDBOptions(o Options) error {
	count, names, values := o.split()
	return db.try(func(e cerr) { db.dbOptions.Set(db.db, count, names, values, e) })
}
