package session

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/history"
)

// checkData is the history's line for one reading of all the existing keys.
const checkData history.Kind = "check-data"

const (
	maxExistingKeys = 50_000_000
	keysPerCall     = 2000
)

// existingKeys are those that cluster.data had when the primary first opened. Only their
// hashes are kept, so none of the user's data reaches the history. Steps neither see nor
// write these keys. It does not change once it is made, and nil has no keys.
type existingKeys struct {
	seed maphash.Seed
	// values has the hash of each value by that of its family and key. counts is by family.
	values map[uint64]uint64
	counts map[string]int
}

func (x *existingKeys) id(familyName, key string) uint64 {
	return maphash.Comparable(x.seed, [2]string{familyName, key})
}

func (x *existingKeys) has(familyName, key string) bool {
	if x == nil {
		return false
	}
	_, found := x.values[x.id(familyName, key)]
	return found
}

// hide takes the existing keys out of an answer.
func (x *existingKeys) hide(answer *node.Reply) {
	if x == nil {
		return
	}
	answer.Entries = slices.DeleteFunc(answer.Entries, func(e capi.Entry) bool { return x.has(e.Family, e.Key) })
	for i, l := range answer.Lookups {
		if x.has(family.Of(l.Key), l.Key) {
			answer.Lookups[i].Value, answer.Lookups[i].Found = "", false
		}
	}
}

// errUnanswered marks an error of the call itself, which says nothing of the data.
var errUnanswered = errors.New("reading the keys of cluster.data")

// readFamily shows each entry of a family to see, until that returns false. It returns the node's last answer.
func (in *Instance) readFamily(ctx context.Context, name string, see func(capi.Entry) bool) (node.Reply, error) {
	page := node.Page{Family: name, Range: capi.Range{Limit: keysPerCall}}
	for {
		answer, err := in.Ask(ctx, &page)
		if err != nil {
			return answer, fmt.Errorf("%w: %w", errUnanswered, err)
		}
		if answer.Error != "" {
			return answer, fmt.Errorf("the keys of cluster.data in family %s: %s", name, answer.Error)
		}
		if slices.ContainsFunc(answer.Entries, func(e capi.Entry) bool { return !see(e) }) || len(answer.Entries) < keysPerCall {
			return answer, nil
		}
		page.Range.Seek = answer.Entries[keysPerCall-1].Key + "\x00"
	}
}

// LearnExisting reads all that the primary has in the families of cluster.data, before any step.
func (s *Session) LearnExisting(ctx context.Context, families []string) error {
	x := &existingKeys{seed: maphash.MakeSeed(), values: map[uint64]uint64{}, counts: map[string]int{}}
	for _, name := range families {
		_, err := s.Instances[0].readFamily(ctx, name, func(e capi.Entry) bool {
			x.values[x.id(e.Family, e.Key)] = maphash.String(x.seed, e.Value)
			x.counts[name]++
			return len(x.values) <= maxExistingKeys
		})
		if err != nil {
			return err
		}
		if len(x.values) > maxExistingKeys {
			return cluster.Unsupported("cluster.data has too many keys; the limit is %d", maxExistingKeys)
		}
	}
	s.existing = x
	s.Recorder.Mark(history.Op{
		Node: role.Primary, Kind: history.Counters, Outcome: history.OK, Counters: []history.Counter{{Name: "existing_keys", Value: int64(len(x.values))}},
	})
	return nil
}

// CheckExisting reads every existing key after a step that succeeded, and logs whether all were intact.
// That is too slow to follow a workload's operations.
func (op *Op) CheckExisting(step *cluster.Reply) {
	if op.Due == nil {
		op.checkExisting(step)
	}
}

// checkExisting makes the step's own outcome unknown if the node does not answer.
func (op *Op) checkExisting(step *cluster.Reply) {
	if op.existing == nil || step.Outcome != history.OK || op.Target.Role == role.Follower {
		return
	}
	line := history.Op{Node: op.Node, Kind: checkData}
	op.Recorder.Begin(&line)
	defer op.Recorder.End(&line)
	check := op.Begin(op.Context, &cluster.Request{Op: line})
	line.Outcome, line.Expect = history.OK, history.OK
	for _, name := range slices.Sorted(maps.Keys(op.existing.counts)) {
		var err error
		if check.Answer, err = op.existing.compare(op.Context, op.Target, name); err == nil {
			continue
		}
		failure := cluster.Reply{Outcome: history.Fail, Error: err.Error()}
		if errors.Is(err, errUnanswered) {
			failure.Outcome, failure.Excused = history.Unknown, true
			step.Outcome, step.Error = failure.Outcome, failure.Error
		} else {
			check.ExcuseFailure(promise.Serving, &failure)
		}
		line.Outcome, line.Error = failure.Outcome, failure.Error
		// An open that the primary's own work overlapped promises nothing.
		if failure.Excused || check.Answer.CaughtUp == 0 {
			line.Expect, line.Excuse = history.Any, history.BySystem
		}
		return
	}
}

// compare returns an error unless a node has each existing key of a family, with its value.
func (x *existingKeys) compare(ctx context.Context, in *Instance, name string) (node.Reply, error) {
	missing, changed := x.counts[name], 0
	answer, err := in.readFamily(ctx, name, func(e capi.Entry) bool {
		if value, found := x.values[x.id(e.Family, e.Key)]; found {
			missing--
			if value != maphash.String(x.seed, e.Value) {
				changed++
			}
		}
		return true
	})
	if err == nil && (missing != 0 || changed > 0) {
		err = fmt.Errorf("of the %d keys of cluster.data in family %s, %d are missing and %d have changed", x.counts[name], name, missing, changed)
	}
	return answer, err
}
