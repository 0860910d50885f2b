package nemesis

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

var callSets = []cluster.CallSet{
	cluster.OpenCalls, cluster.ReadCalls, cluster.WriteCalls, cluster.SyncCalls,
	cluster.RenameCalls, cluster.UnlinkCalls, cluster.ListCalls, cluster.StatCalls, cluster.AnyCalls,
}

// everyFile is the pattern for the data folder and all that is in it.
const everyFile = "**/*"

func parseCalls(word string) (cluster.CallSet, error) {
	return spell.Find("file call", word, callSets, cluster.CallSet.String)
}

// checkCall checks an order's CALL and PATTERN. The pattern "." is the data folder itself.
func checkCall(o Order) error {
	if _, err := parseCalls(o.Args[0]); err != nil || o.Args[1] == "." {
		return err
	}
	return checkName(Order{Args: o.Args[1:]})
}

func namedCalls(o Order) cluster.Interception {
	calls, _ := parseCalls(o.Args[0])
	return cluster.Interception{Calls: calls}
}

func ruleOf(o Order, action cluster.CallAction) cluster.CallRule {
	return cluster.CallRule{Action: action, Calls: namedCalls(o).Calls, Pattern: o.Args[1], Skip: o.Params.Int(nthParam.Name, 1) - 1}
}

func interceptorOf(node cluster.Node) (cluster.Interceptor, error) {
	if interceptor, ok := node.(cluster.Interceptor); ok {
		return interceptor, nil
	}
	return nil, errors.New("this runtime cannot intercept file calls")
}

// armedRule is a rule in force in a node's agent.
type armedRule struct {
	cluster.CallRule
	node     cluster.Interceptor
	id       int
	recorder *history.Recorder
	// met is set once the rule has fired.
	met atomic.Bool
	// final is the rule's report, once it is disarmed.
	final cluster.CallReport
}

func arm(ctx context.Context, t target, rule cluster.CallRule) (r *armedRule, err error) {
	r = &armedRule{CallRule: rule, recorder: t.nemesis.recorder}
	if r.node, err = t.nemesis.diskOf(t.node); err == nil {
		r.id, err = r.node.Arm(ctx, rule)
	}
	if err == nil {
		go func() { r.met.Store(r.await(1)) }()
	}
	return r, err
}

// await reports whether the rule fired so many times. It returns when the rule is
// disarmed at the latest, which it is when the run or the node's agent ends.
func (r *armedRule) await(times int) bool {
	report, err := r.node.AwaitFired(context.Background(), r.id, times)
	return err == nil && report.Fired >= times
}

// disarm fails if the rule never fired.
func (r *armedRule) disarm(ctx context.Context) (err error) {
	if r.final, err = r.node.Disarm(ctx, r.id); err == nil {
		_, err = r.describe(r.final, "")
	}
	return err
}

// effect takes what the rule does to a call, and the proof of its end.
func (r *armedRule) effect(happened, ended string) effect {
	return effect{
		rule: r, met: &r.met, disarm: r.disarm,
		undo:  func(context.Context) (string, error) { return ended, nil },
		prove: func() (string, error) { return r.describe(r.final, happened) },
	}
}

// describe gives the call, the file and the moment of the rule's first firing.
func (r *armedRule) describe(report cluster.CallReport, happened string) (string, error) {
	switch {
	case report.Matched == 0:
		return "", fmt.Errorf("the node made no %s call on %s while it lasted", r.Calls, r.Pattern)
	case report.Fired == 0:
		return "", fmt.Errorf("it waited for match %d, and there were only %d", r.Skip+1, report.Matched)
	}
	call := report.Calls[0]
	at := time.Duration(clockOf(r.recorder, report.Now)(call.At)).Round(time.Microsecond)
	proof := fmt.Sprintf("%s of %s at %s %s", call.Syscall, call.File, at, happened)
	if report.Fired > 1 {
		proof += fmt.Sprintf(", as did %d later calls", report.Fired-1)
	}
	return proof, nil
}

// clockOf converts the times in a report, which was made at a time, to the history's clock. Nodes run on this
// machine or beside it, so the two wall clocks are taken to agree, unless the report
// would then come from the future.
func clockOf(recorder *history.Recorder, reported time.Time) func(time.Time) int64 {
	// Of a few readings, the one that was least interrupted counts.
	var zero time.Time
	least := time.Hour
	for range 3 {
		before := time.Now()
		elapsed := time.Duration(recorder.Now())
		if took := time.Since(before); took < least {
			zero, least = before.Round(0).Add(-elapsed), took
		}
	}
	zero = zero.Add(max(0, time.Until(reported)))
	return func(t time.Time) int64 { return max(0, int64(t.Sub(zero))) }
}
