// Package verbs has RocksDB's operations, one to a file.
//
// A verb's file declares it with define, and has the struct for one step of it. The struct's
// methods say all that the verb does: how it is parsed and admitted, what the harness sends and
// promises, what the node calls, and its C++. Files named for no verb have what several share.
package verbs

import (
	"context"
	"fmt"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/history"
)

// table has every verb, in the order that help lists them. A new verb is a file and a line here.
var table = []verb{
	putVerb,
	deleteVerb,
	batchVerb,
	appendVerb,
	deleteRangeVerb,
	ingestVerb,
	casVerb,
	getVerb,
	multiGetVerb,
	scanVerb,
	iterateVerb,
	iteratorVerb,
	refreshVerb,
	snapshotVerb,
	dropSnapshotVerb,
	catchUpVerb,
	reopenVerb,
	setOptionsVerb,
	flushVerb,
	flushWALVerb,
	compactVerb,
	compactFileVerb,
	createFamilyVerb,
	dropFamilyVerb,
	reimportVerb,
	checkpointVerb,
	backupVerb,
	beginVerb,
	savePointVerb,
	prepareVerb,
	commitVerb,
	rollbackVerb,
	txnVerb,
	awaitRecoveryVerb,
	inspectVerb,
	statsVerb,
}

// step is one use of a verb. Nearly every step is also the node.Call that it sends:
// its exported fields are then for the node, and the others stay in the harness.
type step interface {
	// parse fills in the step from its operands and parameters.
	parse(*parser)
	// admit refuses a step that cannot work, and notes what the others use and need.
	admit(*admission.Step)
	// run makes the call, and tells the promise machine what came of it.
	run(*session.Op) cluster.Reply
	// export writes the step as C++.
	export(*cpp.Writer)
}

// annotator is a step that the checks should see otherwise than as it was written.
type annotator interface {
	annotate(*history.Op, *session.Session)
}

type verb struct {
	cluster.Verb
	newStep func() step
	// moves are what "stalemate explore" does with the verb.
	moves space.Moves
	// feature, unless empty, names something that the verb uses and that many applications do without.
	feature string
}

// optional gives the verb a feature.
func (v verb) optional(feature string) verb {
	v.feature = feature
	return v
}

// FeatureOf returns the optional feature that a verb uses, or "".
func FeatureOf(kind history.Kind) string {
	for _, v := range table {
		if v.Name == string(kind) {
			return v.feature
		}
	}
	return ""
}

var onPrimary = []string{role.Primary}

// define returns the verb whose steps are an S. Its parameters are those that S's parse method reads.
func define[S any, P interface {
	*S
	step
}](v cluster.Verb, moves space.Moves) verb {
	P(new(S)).parse(&parser{Request: new(cluster.Request), declared: &v.Params})
	return verb{Verb: v, newStep: func() step { return P(new(S)) }, moves: moves}
}

// Protocol has the calls of all the verbs.
var Protocol = func() *node.Protocol {
	var calls []func() node.Call
	for _, v := range table {
		if _, isCall := v.newStep().(node.Call); isCall {
			calls = append(calls, func() node.Call { return v.newStep().(node.Call) })
		}
	}
	return node.NewProtocol(calls)
}()

func init() { node.Program.Serve(Protocol.Serve) }

// All describes each verb.
func All() (all []cluster.Verb) {
	for _, v := range table {
		all = append(all, v.Verb)
	}
	return all
}

// Moves returns the moves of all the verbs.
func Moves() space.Moves {
	all := space.Moves{}
	for _, v := range table {
		for group, moves := range v.moves {
			all[group] = append(all[group], moves...)
		}
	}
	return all
}

// newStep returns an empty step, or nil if no verb has that name.
func newStep(kind history.Kind) step {
	for i := range table {
		if table[i].Name == string(kind) {
			return table[i].newStep()
		}
	}
	return nil
}

func parse(req *cluster.Request) step {
	s := newStep(req.Kind)
	if s != nil {
		s.parse(&parser{Request: req})
	}
	return s
}

// Admit refuses an operation that cannot work after the steps so far, or else adds it to them.
func Admit(steps *admission.Ledger, req cluster.Request) error {
	a := steps.Operation(req)
	parse(&req).admit(a)
	return a.Err
}

// Annotate tells the history what an operation's parameters make of it.
func Annotate(s *session.Session, op *history.Op, params cluster.Params) {
	step := newStep(op.Kind)
	if a, annotates := step.(annotator); annotates {
		req := cluster.Request{Op: *op, Params: params}
		req.Items = nil // No annotation depends on them, and they may be many.
		step.parse(&parser{Request: &req})
		a.annotate(op, s)
	}
}

// Run performs an operation that was admitted.
func Run(ctx context.Context, s *session.Session, req cluster.Request) cluster.Reply {
	return parse(&req).run(s.Begin(ctx, &req))
}

// Export writes the operation that a writer is at. The first open of a node, and one after a restart, are like a reopen.
func Export(w *cpp.Writer) error {
	s := parse(&w.Step.Request)
	if w.Step.Kind == "open" {
		s = new(reopen)
	}
	if s == nil {
		return fmt.Errorf("it has the step %s, for which there is no C++", w.Step.Kind)
	}
	s.export(w)
	return nil
}

// DurabilityOf returns how a put with these parameters writes.
func DurabilityOf(req cluster.Request) capi.Durability { return (&parser{Request: &req}).durability() }
