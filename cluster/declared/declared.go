// Package declared runs a system that a YAML file describes, with no Go of its own.
// docs/reference/system-files.md is the manual of such files.
//
// Load returns a cluster.System. Its plan finds the programs, and starts a
// member for each node of each role. The running cluster sends operations through
// internal/client, and holds the file's promises against the faults that it is told of.
package declared

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/textfile"
)

const maxFileSize = 1 << 20

//go:embed systems
var shipped embed.FS

// Etcd returns the system of systems/etcd.system.yaml.
func Etcd() cluster.System { return parseShipped("etcd") }

// Redis returns the system of systems/redis.system.yaml.
func Redis() cluster.System { return parseShipped("redis") }

// Postgres returns the system of systems/postgres.system.yaml.
func Postgres() cluster.System { return parseShipped("postgres") }

func parseShipped(name string) cluster.System {
	name += ".system.yaml"
	text, _ := shipped.ReadFile("systems/" + name)
	file, err := spec.Parse(name, string(text))
	if err != nil {
		panic(err)
	}
	return &system{file: file, shipped: true}
}

// Load reads a system file. It runs nothing, and each mistake has its line.
func Load(path string) (cluster.System, error) { return LoadCopy(path, path) }

// LoadCopy reads the copy that a run kept of the system file at path. {here} is still the folder
// of that path. If the two differ, each run of the system warns of it.
func LoadCopy(path, kept string) (cluster.System, error) {
	text, err := textfile.Read(kept, maxFileSize)
	if err != nil {
		return nil, err
	}
	s := new(system)
	if s.path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	s.here = filepath.Dir(s.path)
	if s.file, err = spec.Parse(kept, text); err != nil {
		return nil, err
	}
	if line := ChangedFrom(path, kept); line > 0 {
		s.caveat = fmt.Sprintf("%s has changed since the first run of this scenario, from line %d on, so that run's copy was used. "+
			"To use the file as it is now, add --set system=%[1]s", path, line)
	}
	return s, nil
}

// ChangedFrom returns the first line at which a system file differs from a copy of it, or 0.
func ChangedFrom(path, kept string) int {
	now, _ := textfile.Read(path, maxFileSize)
	before, _ := textfile.Read(kept, maxFileSize)
	if now == before {
		return 0
	}
	same := 0
	for same < min(len(now), len(before)) && now[same] == before[same] {
		same++
	}
	return 1 + strings.Count(now[:same], "\n")
}

// keepCopy writes the file among a run's logs, since it may have changed by the time that the run is repeated.
func (s *system) keepCopy(logs string) error {
	return os.WriteFile(filepath.Join(logs, s.Name()+".system.yaml"), []byte(s.file.Text), 0o666)
}

type system struct {
	file *spec.File
	// path is the file's, and here is its folder. A shipped file has neither.
	path, here string
	shipped    bool
	// caveat is what each run must warn of.
	caveat string
}

var _ cluster.Declared = (*system)(nil)

func (s *system) Name() string { return string(s.file.Name) }

// Declaration implements cluster.Declared.
func (s *system) Declaration() string { return s.file.Text }

// commonVerbs are those that checks understand. Any other takes words, and counts for latency only.
var commonVerbs = map[history.Kind]cluster.Verb{
	history.Put:     {Operands: cluster.KeyValue, Help: "write a key"},
	history.Create:  {Operands: cluster.KeyValue, Help: "write a key if it is absent"},
	history.CAS:     {Operands: cluster.KeyValue, Help: "write a key if it holds its last acknowledged value"},
	history.Append:  {Operands: cluster.KeyValue, Help: "add a member to a key"},
	history.Get:     {Operands: cluster.Key, Help: "read a key"},
	history.Delete:  {Operands: cluster.Key, Help: "remove a key"},
	history.Batch:   {Operands: cluster.Items, Help: "write several keys atomically; -KEY deletes"},
	history.Txn:     {Operands: cluster.Steps, Help: "get lists in one transaction; +KEY appends"},
	history.Scan:    {Operands: cluster.Prefix, Help: "read every key with a prefix"},
	history.CatchUp: {Periodic: true, Help: "bring the node up to date"},
}

// isCommon reports whether checks understand a verb. Only a driver can do transactions, so a txn that is a request is the system's own.
func (s *system) isCommon(kind history.Kind) bool {
	_, common := commonVerbs[kind]
	declared := s.file.Client.Verbs.Find(string(kind))
	return common && (kind != history.Txn || declared != nil && declared.Driven())
}

func (s *system) Verbs() (verbs []cluster.Verb) {
	for _, declared := range s.file.Client.Verbs {
		v := commonVerbs[history.Kind(declared.Name)]
		if !s.isCommon(history.Kind(declared.Name)) {
			v = cluster.Verb{Periodic: true, Help: "an operation of the system's own"}
			for _, arg := range declared.Args {
				v.Args, v.Periodic = append(v.Args, strings.ToUpper(arg.Name)), false
			}
			if declared.Driven() && v.Args == nil {
				v.Args = []string{"[WORD...]"}
			}
		}
		v.Name = declared.Name
		if led := s.file.Led(); led != nil && led.OnlyLeaderTakes(history.Kind(v.Name)) {
			v.Leader = s.ledSelector("leader")
		}
		takers := s.takers(v.Name)
		if len(takers) < len(s.file.Roles) {
			v.Roles = takers.Names()
		}
		// A read proves nothing on a node that may be stale for ever, so by default it goes elsewhere.
		if bound := slices.DeleteFunc(slices.Clone(takers), s.promisesNoFreshness); len(bound) == 1 && len(takers) > 1 {
			v.Usual = bound[0].Name
		}
		verbs = append(verbs, v)
	}
	return verbs
}

// takers lists the roles that take a verb.
func (s *system) takers(verb string) spec.Ordered[*spec.Role] {
	return slices.DeleteFunc(slices.Clone(s.file.Roles), func(r *spec.Role) bool { return !s.takes(r, history.Kind(verb)) })
}

func (s *system) takes(r *spec.Role, verb history.Kind) bool {
	return s.file.Client.Verbs.Find(string(verb)) != nil && r.Takes(string(verb))
}

func (s *system) promisesNoFreshness(r *spec.Role) bool {
	bound, stale := s.file.Promises.MayBeStale[r.Name]
	return stale && bound == 0 && !s.takes(r, history.CatchUp)
}

func (s *system) Diagnose(ctx context.Context) []cluster.Diagnosis {
	d := cluster.Diagnosis{Subject: s.Name()}
	p, err := s.Configure(func(any) error { return nil })
	var found cluster.Software
	if err == nil {
		found, err = p.Prepare(ctx, cluster.Want{})
	}
	if err != nil {
		d.Detail = err.Error()
	} else {
		d.OK, d.Detail = true, "release "+found.Release+" is installed"
	}
	return []cluster.Diagnosis{d}
}
