package cpp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// database is a node, as a variable of main. name is also that of its folder.
type database struct {
	node, name string
	config     node.Config
	// families are those that it has open, or nil while it is closed.
	families []string
	// opened says that it has tried to open, and faulty that a fault fails its file calls.
	opened, faulty bool
}

// hasHandles reports whether calls must name their column family.
func (d *database) hasHandles() bool {
	return len(d.config.Families) > 1 && d.config.Mode != capi.AsFollower
}

// handle returns a family's, for a call that always takes one.
func (d *database) handle(familyName string) string {
	if d.hasHandles() {
		return fmt.Sprintf("%s_cf(%s)", d.name, quote(familyName))
	}
	return d.name + "->DefaultColumnFamily()"
}

// in returns a family's handle and a comma, for a call that can do without.
func (d *database) in(familyName string) string {
	if d.hasHandles() {
		return d.handle(familyName) + ", "
	}
	return ""
}

// data is the folder that file faults act on.
func (d *database) data() string {
	if d.config.Mode == capi.AsFollower {
		return d.name
	}
	return "primary"
}

func (w *writer) database(name string) *database {
	if at := slices.IndexFunc(w.databases, func(d *database) bool { return d.node == name }); at >= 0 {
		return w.databases[at]
	}
	return nil
}

func (w *writer) findDatabases(steps []Step) {
	for _, s := range steps {
		if w.database(s.Node) == nil && s.Order.Config != nil {
			name := strings.ReplaceAll(strings.TrimSuffix(s.Node, "-0"), "-", "_")
			w.databases = append(w.databases, &database{node: s.Node, name: name, config: *s.Order.Config})
		}
		if s.Kind == "fail" {
			w.database(s.Node).faulty = true
		}
	}
}

func (w *writer) declarations() (lines []string) {
	types := map[capi.Mode]string{
		capi.AsTransactionalPrimary: "TransactionDB*", capi.AsPessimisticPrimary: "TransactionDB*",
		capi.AsOptimisticPrimary: "OptimisticTransactionDB*", capi.AsFollower: "std::unique_ptr<DB>",
	}
	for _, d := range w.databases {
		if types[d.config.Mode] == "" {
			types[d.config.Mode] = "Handle"
		}
		if lines = append(lines, fmt.Sprintf("%s %s{};", types[d.config.Mode], d.name)); d.hasHandles() {
			lines = append(lines, fmt.Sprintf("Families %s_cf;", d.name))
		}
		if d.faulty {
			lines = append(lines, fmt.Sprintf("FaultyDisk %s_disk(%s);", d.name, quote(d.data())))
		}
	}
	return lines
}

// options returns an expression that makes them afresh, so that no two opens share a block cache.
func (w *writer) options(sets ...capi.Options) string {
	var texts capi.Options
	for _, text := range slices.Backward(slices.Concat(sets...)) {
		name, _, _ := strings.Cut(text, "=")
		placesFiles := slices.Contains([]string{"create_if_missing", "error_if_exists", "wal_dir", "db_log_dir"}, name)
		if !placesFiles && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if slices.Reverse(texts); texts == nil {
		return "Options()"
	}
	at := slices.IndexFunc(w.optionSets, func(old capi.Options) bool { return slices.Equal(old, texts) })
	if at < 0 {
		at, w.optionSets = len(w.optionSets), append(w.optionSets, texts)
	}
	return fmt.Sprintf("Options%d()", at+1)
}

func (w *writer) familyOptions(familyName string) string {
	return w.options(w.db.config.Family(familyName).Options)
}

func (w *writer) definitions() (lines []string) {
	const width = 100
	for i, set := range w.optionSets {
		line := fmt.Sprintf("Options Options%d() { return Parse({", i+1)
		for j, text := range set {
			if j > 0 && len(line)+len(text) > width {
				lines, line = append(lines, strings.TrimSuffix(line, " ")), "    "
			}
			line += quote(text) + ", "
		}
		lines = append(lines, strings.TrimSuffix(line, ", ")+"}); }")
	}
	return lines
}

func (w *writer) close() {
	d := w.db
	if d.config.Mode.Primary() {
		for len(w.snapshots) > 0 {
			w.dropSnapshot(w.snapshots[0])
		}
		if len(w.transactions) > 0 {
			w.add("txns.clear();")
		}
		w.transactions = nil
	}
	if d.hasHandles() {
		w.add("%s_cf.Destroy();", d.name)
	}
	w.add("Close(%s);", d.name)
	d.families, d.opened = nil, false
}

func (w *writer) open() {
	d, config := w.db, *w.step.Order.Config
	if d.opened {
		w.close()
	}
	d.config, d.opened = config, true
	creates := w.onDisk == nil
	if creates {
		for _, f := range config.Families {
			if !slices.Contains(config.Later, f.Name) {
				w.onDisk = append(w.onDisk, f.Name)
			}
		}
	}
	options, families := w.options(config.Options), ""
	if d.hasHandles() {
		families = list(w.onDisk, func(name string) string { return fmt.Sprintf("{%s, %s}", quote(name), w.familyOptions(name)) })
		families = fmt.Sprintf("std::vector<ColumnFamilyDescriptor>%s, &%s_cf, ", families, d.name)
	} else {
		options = w.options(config.Options, config.Families[0].Options)
	}
	if creates {
		options = "Creating(" + options + ")"
	}
	if d.faulty {
		options = d.name + "_disk.Under(" + options + ")"
	}
	if config.Mode == capi.AsFollower {
		w.add("fs::create_directory(%s);", quote(d.name))
	}
	call := map[capi.Mode]string{
		capi.AsPrimary:              "DB::Open(%s, %s, %.0s%s&%s)",
		capi.AsTransactionalPrimary: "TransactionDB::Open(%s, ShortLocks(), %s, %.0s%s&%s)",
		capi.AsPessimisticPrimary:   "TransactionDB::Open(%s, ShortLocks(), %s, %.0s%s&%s)",
		capi.AsOptimisticPrimary:    "OptimisticTransactionDB::Open(%s, %s, %.0s%s&%s)",
		capi.AsSecondary:            "DB::OpenAsSecondary(%s, %s, %s, %s&%s)",
		capi.AsFollower:             "DB::OpenAsFollower(%s, %[3]s, %[2]s, %[4]s&%s)",
		capi.AsReader:               "DB::OpenForReadOnly(%s, %s, %.0s%s&%s)",
		capi.AsPlainReader:          "DB::OpenForReadOnly(%s, %s, %.0s%s&%s)",
	}[config.Mode]
	if w.status(call, options, w.restore(), quote(d.name), families, d.name); w.step.Line.Outcome != history.OK {
		return
	}
	if d.families = slices.Sorted(slices.Values(w.onDisk)); !d.hasHandles() {
		d.families = []string{family.Default}
	}
	if w.step.Reads != nil { // what a restore brought back
		w.scan(capi.Range{}, d.families)
	}
}

// restore puts in place the copy that an open starts from, if any, and returns the folder to open.
func (w *writer) restore() string {
	name, data := w.step.Params.Text("from", ""), quote("primary")
	if name == "" {
		return data
	}
	folder, isPrimary := copyFolder(name), w.db.config.Mode.Primary()
	switch {
	case w.backups[name]:
		if !isPrimary {
			data = quote(fmt.Sprint("restored-", w.step.ID))
		}
		w.before("Backups(%s)->RestoreDBFromLatestBackup(%s, %[2]s)", folder, data)
	case isPrimary:
		w.add("for (auto& file : fs::directory_iterator(%s)) fs::remove_all(file);", data)
		w.add("fs::copy(%s, %s);", folder, data)
	default:
		return folder
	}
	return data
}

func copyFolder(name string) string { return quote("copy-" + strings.ReplaceAll(name, "/", "%")) }
