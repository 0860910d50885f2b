package capi

import "strings"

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

// withOptions lends use a rocksdb_options_t for each of the sets.
func (l *Library) withOptions(sets []Options, use func([]ptr) error) error {
	made := make([]ptr, len(sets))
	for i, set := range sets {
		made[i] = l.c.NewOptions()
		defer l.c.DestroyOptions(made[i])
		for _, text := range set.joined() {
			if err := l.try(func(e cerr) { l.c.OptionsFromString(made[i], text, made[i], e) }); err != nil {
				return err
			}
		}
		// Whatever the strings said, all files go in the folder that is opened.
		l.c.SetWALDir(made[i], "")
		l.c.SetLogDir(made[i], "")
	}
	return use(made)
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
	count, names, values := o.split()
	return db.try(func(e cerr) { db.c.SetOptions(db.db, handles[0], count, names, values, e) })
}

// SetDBOptions changes options of the whole database while it is open.
func (db *DB) SetDBOptions(o Options) error {
	count, names, values := o.split()
	return db.try(func(e cerr) { db.dbOptions.Set(db.db, count, names, values, e) })
}
