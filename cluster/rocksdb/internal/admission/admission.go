// Package admission decides, before anything starts, whether a scenario's steps can run together.
//
// A Ledger keeps what the steps so far have used, needed and named. A verb tells it about one more
// step through a Step, which keeps the first objection and ignores all that follows that.
package admission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/history"
)

// Ledger is what a plan has learned from the steps so far.
type Ledger struct {
	// HasSteps says that some step has been admitted. Under "up", none has when the cluster starts.
	HasSteps bool
	// Options also has the nodes and the column families.
	Options *options.Plan
	// HasData says that the primary starts from cluster.data.
	HasData bool
	// Needs are the features that steps ask of each node, by its name. Some releases lack them.
	Needs map[string][]capi.Feature
	// Isolation is the weakest level that a txn step promises, or empty if there is no such step.
	Isolation string

	uses          []use
	singleDeletes promise.SingleDeletes
	// made has what steps have made, and not yet ended.
	made map[thing]bool
}

// thing is a snapshot, a transaction or the like.
type thing struct{ sort, name string }

// NewLedger returns the ledger of a scenario with no steps yet.
func NewLedger(o *options.Plan, hasData bool) *Ledger {
	return &Ledger{Options: o, HasData: hasData, Needs: map[string][]capi.Feature{}, made: map[thing]bool{}}
}

// Step is one step that is being admitted.
type Step struct {
	*Ledger
	// Nodes are those that the step may reach. They all have the same Role.
	Nodes []*options.Node
	Role  string
	// Err is the first objection to the step.
	Err error
}

// Operation begins to admit an operation.
func (l *Ledger) Operation(req cluster.Request) *Step {
	s := &Step{Ledger: l}
	for _, n := range l.Options.Nodes {
		if n.Name == req.Node || req.Node == "" && n.Role == req.Role {
			s.Nodes, s.Role = append(s.Nodes, n), n.Role
		}
	}
	if s.Role == role.Secondary || slices.ContainsFunc(l.Options.Nodes, func(n *options.Node) bool { return n.Role == role.Follower }) {
		s.Uses("a step on a secondary, or any follower", CatchesUp)
	}
	return s
}

// Fault admits a fault.
func (l *Ledger) Fault(req cluster.Request) error {
	s := &Step{Ledger: l}
	if req.Params.Has("family") {
		_, s.Err = l.Options.Families.Find(req.Params.Text("family", ""))
	}
	if req.Kind == "corrupt" && len(req.Args) > 0 && strings.HasSuffix(req.Args[0], "sst") {
		l.Options.CorruptsTables = true
	}
	s.Uses(string(req.Kind), 0)
	if req.Kind == "power-cut" || req.Kind == "fail" || req.Params.Has("error") {
		s.Uses("a power cut or a failed call", LosesUnsynced|UnjudgedAfterRestore|ReadsFollowed|WritesFollowed)
	}
	if req.Kind == "fail" || req.Params.Has("error") {
		s.Uses("a failed call", FailsCalls)
	}
	return s.Err
}

// Check refuses the step unless err is nil.
func (s *Step) Check(err error) {
	if s.Err == nil {
		s.Err = err
	}
}

// RefuseIf refuses the step if something is wrong with it.
func (s *Step) RefuseIf(wrong bool, format string, args ...any) {
	if wrong {
		s.Check(fmt.Errorf(format, args...))
	}
}

// NotBesideData skips a scenario that has cluster.data. The reason says what the step could do to those keys.
func (s *Step) NotBesideData(reason string) {
	if s.HasData {
		s.Check(cluster.Unsupported("%s", reason))
	}
}

// Need notes features that the step's nodes must have.
func (s *Step) Need(features ...capi.Feature) {
	for _, n := range s.Nodes {
		for _, feature := range features {
			if s.Err == nil && !slices.Contains(s.Needs[n.Name], feature) {
				s.Needs[n.Name] = append(s.Needs[n.Name], feature)
			}
		}
	}
}

// Exists reports whether an earlier step has made a thing of some sort, such as a snapshot.
func (s *Step) Exists(sort, name string) bool { return s.made[thing{sort, name}] }

// Require refuses the step unless the thing exists.
func (s *Step) Require(sort, name string) {
	s.RefuseIf(!s.Exists(sort, name), "no earlier step makes a %s named %q", sort, name)
}

// SetExists notes that the step makes a thing, or ends it.
func (s *Step) SetExists(sort, name string, exists bool) {
	if s.Err == nil {
		s.made[thing{sort, name}] = exists
	}
}

// Isolates notes the level of isolation that the step's transaction promises.
func (s *Step) Isolates(level string) {
	levels := history.IsolationLevels
	if s.Err == nil && (s.Isolation == "" || slices.Index(levels, level) < slices.Index(levels, s.Isolation)) {
		s.Isolation = level
	}
}

// WritesWith notes a way to write, so that it is tried with the options before the run.
func (s *Step) WritesWith(d capi.Durability) {
	s.RefuseIf(d.NoWAL && d.Sync, "sync=true needs the WAL; drop it or wal=false")
	if s.Err == nil && !slices.Contains(s.Options.Durabilities, d) {
		s.Options.Durabilities = append(s.Options.Durabilities, d)
	}
}

// Writes notes a write, and refuses it if RocksDB does not define its result.
func (s *Step) Writes(w promise.Write) {
	if s.Err == nil {
		s.Err = s.singleDeletes.Note(w)
	}
}

// Keys notes keys that the step names, and so their column families.
func (s *Step) Keys(keys ...string) {
	for _, key := range keys {
		if strings.HasPrefix(key, family.Default+":") {
			s.Check(fmt.Errorf("write %q without %q: a key with no prefix is in the default family", key, "default:"))
		}
		if s.Err != nil {
			return
		}
		var f *family.Family
		if f, s.Err = s.Options.Families.Mention(family.Of(key)); s.Err == nil {
			f.Used = true
		}
	}
}

// Families requires that the settings or earlier steps have mentioned each of the column families.
func (s *Step) Families(names ...string) {
	for _, name := range names {
		f, err := s.Options.Families.Find(name)
		s.Check(err)
		if s.Err == nil {
			f.Used = true
		}
	}
}

// OneFamily refuses keys that are in several column families. what names them in the error.
func (s *Step) OneFamily(what string, keys ...string) {
	if i := slices.IndexFunc(keys, func(key string) bool { return family.Of(key) != family.Of(keys[0]) }); i >= 0 {
		s.Check(fmt.Errorf("%s keeps to one column family, but %q and %q are in two", what, keys[0], keys[i]))
	}
}

// Range refuses a range whose keys are not all in one column family, or not in the families that the step names.
func (s *Step) Range(families []string, keys ...string) {
	for _, name := range families {
		if len(keys) > 0 && family.Of(keys[0]) != name {
			s.Check(fmt.Errorf("%q is not in column family %s", keys[0], name))
		}
	}
	s.OneFamily("a range", keys...)
}
