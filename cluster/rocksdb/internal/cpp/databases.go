package cpp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/history"
)

// Node is one of the cluster's nodes, and how it opens.
type Node struct {
	Options *options.Node
	Config  node.Config
}

// Database is a node, as a variable of main.
type Database struct {
	// Name is the variable's, and also that of the node's folder.
	Name string
	// Config is that of the latest step that opened the node or changed its options.
	Config node.Config
	// Families are those that it has open, or nil while it is closed.
	Families []string

	node Node
	// opened says that it has tried to open, and faulty that a fault fails its file calls.
	opened, faulty bool
}

// HasHandles reports whether calls must name their column family.
func (d *Database) HasHandles() bool {
	return len(d.Config.Families) > 1 && d.Config.Mode != capi.AsFollower
}

// Handle returns a family's handle, for a call that always takes one.
func (d *Database) Handle(name string) string {
	if d.HasHandles() {
		return fmt.Sprintf("%s_cf(%s)", d.Name, Quote(name))
	}
	return d.Name + "->DefaultColumnFamily()"
}

// In returns a family's handle and a comma, for a call that can do without.
func (d *Database) In(name string) string {
	if d.HasHandles() {
		return d.Handle(name) + ", "
	}
	return ""
}

// data is the folder that file faults act on.
func (d *Database) data() string {
	if d.Config.Mode == capi.AsFollower {
		return d.Name
	}
	return "primary"
}

func (w *Writer) database(name string) *Database {
	if at := slices.IndexFunc(w.databases, func(d *Database) bool { return d.node.Options.Name == name }); at >= 0 {
		return w.databases[at]
	}
	return nil
}

// findDatabases adds each node that the steps use.
func (w *Writer) findDatabases(nodes []Node, steps []cluster.TakenStep) {
	for _, s := range steps {
		if w.database(s.Node) == nil {
			n := nodes[slices.IndexFunc(nodes, func(n Node) bool { return n.Options.Name == s.Node })]
			name := strings.ReplaceAll(strings.TrimSuffix(s.Node, "-0"), "-", "_")
			w.databases = append(w.databases, &Database{Name: name, Config: n.Config, node: n})
		}
		if s.Kind == "fail" {
			w.database(s.Node).faulty = true
		}
	}
}

// Families returns the named column families or, if there are none, all that the node has open.
func (w *Writer) Families(named []string) []string {
	if len(named) == 0 {
		return w.DB.Families
	}
	return named
}

// SetFamilyExists says that the primary has made or dropped a column family.
func (w *Writer) SetFamilyExists(name string, exists bool) {
	w.onDisk = slices.DeleteFunc(w.onDisk, func(old string) bool { return old == name })
	if exists {
		w.onDisk = append(w.onDisk, name)
	}
	w.DB.Families = slices.Sorted(slices.Values(w.onDisk))
}

// ChangeOptions gives the node a step's options, and returns those that were not left out.
// They hold for later steps too if this one succeeded.
func (w *Writer) ChangeOptions(list options.List, families []string) capi.Options {
	d := w.DB
	kept := d.node.Options.Kept(list).Texts()
	d.Config = d.node.Config.With(kept, families)
	if w.Step.Line.Outcome == history.OK {
		d.node.Config = d.Config
	}
	return kept
}

// DropSnapshot releases a snapshot, if the primary has it.
func (w *Writer) DropSnapshot(name string) {
	if at := slices.Index(w.Snapshots, name); at >= 0 {
		w.Add("%s->ReleaseSnapshot(snapshots[%s]);", w.DB.Name, Quote(name))
		w.Snapshots = slices.Delete(w.Snapshots, at, at+1)
	}
}

func (w *Writer) declarations() (lines []string) {
	types := map[capi.Mode]string{
		capi.AsTransactionalPrimary: "TransactionDB*", capi.AsPessimisticPrimary: "TransactionDB*",
		capi.AsOptimisticPrimary: "OptimisticTransactionDB*", capi.AsFollower: "std::unique_ptr<DB>",
	}
	for _, d := range w.databases {
		if types[d.Config.Mode] == "" {
			types[d.Config.Mode] = "Handle"
		}
		lines = append(lines, fmt.Sprintf("%s %s{};", types[d.Config.Mode], d.Name))
		if d.HasHandles() {
			lines = append(lines, fmt.Sprintf("Families %s_cf;", d.Name))
		}
		if d.faulty {
			lines = append(lines, fmt.Sprintf("FaultyDisk %s_disk(%s);", d.Name, Quote(d.data())))
		}
	}
	return lines
}

// options returns an expression that makes the options afresh, so that no two opens share a block cache.
func (w *Writer) options(sets ...capi.Options) string {
	var texts capi.Options
	for _, text := range slices.Backward(slices.Concat(sets...)) {
		name, _, _ := strings.Cut(text, "=")
		placesFiles := slices.Contains([]string{"create_if_missing", "error_if_exists", "wal_dir", "db_log_dir"}, name)
		if !placesFiles && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	slices.Reverse(texts)
	if texts == nil {
		return "Options()"
	}
	at := slices.IndexFunc(w.optionSets, func(old capi.Options) bool { return slices.Equal(old, texts) })
	if at < 0 {
		at, w.optionSets = len(w.optionSets), append(w.optionSets, texts)
	}
	return fmt.Sprintf("Options%d()", at+1)
}

// FamilyOptions returns an expression for the options of one of the node's column families.
func (w *Writer) FamilyOptions(name string) string {
	return w.options(w.DB.Config.Family(name).Options)
}

func (w *Writer) definitions() (lines []string) {
	const width = 100
	for i, set := range w.optionSets {
		line := fmt.Sprintf("Options Options%d() { return Parse({", i+1)
		for j, text := range set {
			if j > 0 && len(line)+len(text) > width {
				lines, line = append(lines, strings.TrimSuffix(line, " ")), "    "
			}
			line += Quote(text) + ", "
		}
		lines = append(lines, strings.TrimSuffix(line, ", ")+"}); }")
	}
	return lines
}

func (w *Writer) close() {
	d := w.DB
	if d.Config.Mode.Primary() {
		for len(w.Snapshots) > 0 {
			w.DropSnapshot(w.Snapshots[0])
		}
		if w.HasIterators {
			w.Add("iterators.clear();")
		}
		if len(w.Transactions) > 0 {
			w.Add("txns.clear();")
		}
		w.Transactions = nil
	}
	if d.HasHandles() {
		w.Add("%s_cf.Destroy();", d.Name)
	}
	w.Add("Close(%s);", d.Name)
	d.Families, d.opened = nil, false
}

// withObjects wraps the expression for a node's options in a call for each object.
func (w *Writer) withObjects(options string) string {
	if w.DB.Config.Objects.Value(capi.FileManager) != 0 {
		options = fmt.Sprintf("WithFileManager(%s, %d)", options, capi.DeleteRate)
	}
	if w.DB.Config.Objects.Value(capi.BufferManager) != 0 {
		options = fmt.Sprintf("WithBufferManager(%s, %d, %d)", options, capi.WriteBuffers, capi.ChargedCache)
	}
	return options
}

// Open closes the node if it is open, and opens it. folder adds what must come between, and returns the folder to open.
func (w *Writer) Open(folder func() string) {
	d, config := w.DB, w.DB.Config
	if d.opened {
		w.close()
	}
	d.opened = true
	creates := w.onDisk == nil
	if creates {
		for _, f := range config.Families {
			if !slices.Contains(config.Later, f.Name) {
				w.onDisk = append(w.onDisk, f.Name)
			}
		}
	}
	options, families := w.options(config.Options), ""
	if d.HasHandles() {
		families = List(w.onDisk, func(name string) string { return fmt.Sprintf("{%s, %s}", Quote(name), w.FamilyOptions(name)) })
		families = fmt.Sprintf("std::vector<ColumnFamilyDescriptor>%s, &%s_cf, ", families, d.Name)
	} else {
		options = w.options(config.Options, config.Families[0].Options)
	}
	if creates {
		options = "Creating(" + options + ")"
	}
	if d.faulty {
		options = d.Name + "_disk.Under(" + options + ")"
	}
	options = w.withObjects(options)
	if config.Mode == capi.AsFollower {
		w.Add("fs::create_directory(%s);", Quote(d.Name))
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
	if config.Transactions != "" {
		call = strings.Replace(call, "ShortLocks()", "[] { auto o = ShortLocks(); "+strings.Join(Assignments("o", config.Transactions), " ")+" return o; }()", 1)
	}
	w.Status(call, options, folder(), Quote(d.Name), families, d.Name)
	if w.Step.Line.Outcome != history.OK {
		return
	}
	d.Families = slices.Sorted(slices.Values(w.onDisk))
	if !d.HasHandles() {
		d.Families = []string{family.Default}
	}
}
