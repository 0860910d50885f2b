package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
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

func (x *existingKeys) id(e capi.Entry) uint64 {
	return maphash.Comparable(x.seed, [2]string{e.Family, e.Key})
}

func (x *existingKeys) has(e capi.Entry) bool {
	_, found := x.values[x.id(e)]
	return found
}

// call is instance.call, but refuses a write to an existing key, and takes those keys out of the answer.
func (x *existingKeys) call(ctx context.Context, in *instance, o node.Request, over func()) (node.Reply, error) {
	if x == nil {
		return in.call(ctx, o, over)
	}
	if reads := o.Action == node.Get || o.Action == node.MultiGet; !reads && slices.ContainsFunc(o.Entries, x.has) {
		if over != nil {
			over()
		}
		return node.Reply{Error: "cluster.data has that key, and steps leave those alone", NotSent: true, Ended: true}, nil
	}
	answer, err := in.call(ctx, o, over)
	answer.Entries = slices.DeleteFunc(answer.Entries, x.has)
	for i, l := range answer.Lookups {
		if x.has(entry(l.Key, nil)) {
			answer.Lookups[i].Value, answer.Lookups[i].Found = "", false
		}
	}
	return answer, err
}

// errUnanswered marks an error of the call itself, which says nothing of the data.
var errUnanswered = errors.New("reading the keys of cluster.data")

// readFamily shows each entry of a family to see, until that returns false. It returns the node's last answer.
func (in *instance) readFamily(ctx context.Context, family string, see func(capi.Entry) bool) (node.Reply, error) {
	o := node.Request{Action: node.Scan, Families: []string{family}, Range: capi.Range{Limit: keysPerCall}}
	for {
		answer, err := in.call(ctx, o, nil)
		if err != nil {
			return answer, fmt.Errorf("%w: %w", errUnanswered, err)
		}
		if answer.Error != "" {
			return answer, fmt.Errorf("the keys of cluster.data in family %s: %s", family, answer.Error)
		}
		if slices.ContainsFunc(answer.Entries, func(e capi.Entry) bool { return !see(e) }) || len(answer.Entries) < keysPerCall {
			return answer, nil
		}
		o.Range.Seek = answer.Entries[keysPerCall-1].Key + "\x00"
	}
}

// learnExisting reads all that the primary has, before any step.
func (r *running) learnExisting(ctx context.Context) error {
	if r.plan.Data == "" {
		return nil
	}
	ctx, cancel := r.env.Recorder.WithTimeout(ctx, r.plan.openTimeout(), context.DeadlineExceeded)
	defer cancel()
	x := &existingKeys{seed: maphash.MakeSeed(), values: map[uint64]uint64{}, counts: map[string]int{}}
	for _, family := range r.plan.data.families {
		_, err := r.instances[0].readFamily(ctx, family, func(e capi.Entry) bool {
			x.values[x.id(e)] = maphash.String(x.seed, e.Value)
			x.counts[family]++
			return len(x.values) <= maxExistingKeys
		})
		if err != nil {
			return err
		}
		if len(x.values) > maxExistingKeys {
			return cluster.Unsupported("cluster.data has too many keys; the limit is %d", maxExistingKeys)
		}
	}
	r.existing = x
	r.env.Recorder.Mark(history.Op{
		Node: primary, Kind: history.Counters, Outcome: history.OK, Counters: []history.Counter{{Name: "existing_keys", Value: int64(len(x.values))}},
	})
	return nil
}

// checkExisting reads every existing key after a step that succeeded, and logs whether all
// were intact. If the node does not answer, the step's own outcome becomes unknown.
func (r *running) checkExisting(ctx context.Context, in *instance, step *cluster.Reply) {
	if r.existing == nil || step.Outcome != history.OK || in.Role == follower {
		return
	}
	op := history.Op{Node: in.Name, Kind: checkData}
	r.env.Recorder.Begin(&op)
	defer r.env.Recorder.End(&op)
	op.Outcome, op.Expect = history.OK, history.OK
	for _, family := range slices.Sorted(maps.Keys(r.existing.counts)) {
		answer, err := r.existing.compare(ctx, in, family)
		if err == nil {
			continue
		}
		failure := cluster.Reply{Outcome: history.Fail, Error: err.Error()}
		if errors.Is(err, errUnanswered) {
			failure.Outcome, failure.Excused = history.Unknown, true
			step.Outcome, step.Error = failure.Outcome, failure.Error
		} else {
			r.excuse(in, node.Request{Action: node.Scan, At: op.Call}, answer, &failure)
		}
		// An open that the primary's own work overlapped promises nothing.
		op.Outcome, op.Error = failure.Outcome, failure.Error
		if failure.Excused || answer.CaughtUp == 0 {
			op.Expect, op.Excuse = history.Any, history.BySystem
		}
		return
	}
}

// compare returns an error unless a node has each existing key of a family, with its value.
func (x *existingKeys) compare(ctx context.Context, in *instance, family string) (node.Reply, error) {
	missing, changed := x.counts[family], 0
	answer, err := in.readFamily(ctx, family, func(e capi.Entry) bool {
		if value, found := x.values[x.id(e)]; found {
			missing--
			if value != maphash.String(x.seed, e.Value) {
				changed++
			}
		}
		return true
	})
	if err == nil && (missing != 0 || changed > 0) {
		err = fmt.Errorf("of the %d keys of cluster.data in family %s, %d are missing and %d have changed", x.counts[family], family, missing, changed)
	}
	return answer, err
}
