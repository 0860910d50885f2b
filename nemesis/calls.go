package nemesis

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// The faults of this file land inside a node's file calls. Each arms a rule in the
// node's agent and returns at once. Whether it landed is known only when it ends.

var errnos = map[string]syscall.Errno{
	"EIO": syscall.EIO, "ENOSPC": syscall.ENOSPC, "EMFILE": syscall.EMFILE, "EACCES": syscall.EACCES,
}

var (
	callArgs   = []string{"CALL", "PATTERN"}
	nthParam   = cluster.Param{Name: "nth", Help: "which match from now is the first to count", Type: cluster.Count, Min: 1, Max: 1e9}
	errorParam = cluster.Param{Name: "error", Help: "what the call returns, EIO by default", Choices: slices.Sorted(maps.Keys(errnos))}
	timesParam = cluster.Param{Name: "times", Help: "how many matches fail: a number, 1 by default, or all"}
	// timesCount is timesParam when it is not "all".
	timesCount = cluster.Param{Name: timesParam.Name, Type: cluster.Count, Min: 1, Max: 1e9}
)

var fail = &kind{
	Verb: cluster.Verb{
		Name: "fail", Args: callArgs, Params: []cluster.Param{errorParam, timesParam, nthParam},
		Help: "makes a file call return an error, with no effect",
	},
	failsCalls: true, intercepts: namedCalls,
	check: func(o Order) error {
		_, err := timesOf(o)
		return errors.Join(checkCall(o), err)
	},
	scheduled: func(s *Schedule) ([]string, cluster.Params) {
		return s.callArgs(), append(s.passOn(errorParam), cluster.ParamValue{Name: timesParam.Name, Text: "all"})
	},
	inject: func(ctx context.Context, t target) (effect, error) {
		rule, name := ruleOf(t.Order, cluster.FailCall), t.Params.Text(errorParam.Name, "EIO")
		rule.Error = errnos[name]
		rule.Times, _ = timesOf(t.Order)
		r, err := arm(ctx, t, rule)
		e := r.effect("returned "+name, "no more calls fail")
		if rule.Times > 0 {
			e.spent = func() bool { return r.await(rule.Times) }
		}
		return e, err
	},
}

// fillsDisk reports whether an order fails only the calls that a full disk would.
func fillsDisk(o Order) bool {
	return errnos[o.Params.Text(errorParam.Name, "")] == syscall.ENOSPC && namedCalls(o).Calls&^(cluster.WriteCalls|cluster.SyncCalls) == 0
}

// timesOf returns 0 for "all".
func timesOf(o Order) (int, error) {
	text := o.Params.Text(timesParam.Name, "1")
	if _, err := (cluster.Param{Choices: []string{"all"}}).Parse(text); err == nil {
		return 0, nil
	}
	times, err := timesCount.Parse(text)
	if err != nil {
		return 0, fmt.Errorf("%w, or all", err)
	}
	return cluster.Params{times}.Int(times.Name, 1), nil
}

var heldErrorParam = cluster.Param{Name: errorParam.Name, Help: "makes the call fail with that once it is released", Choices: errorParam.Choices}

var hold = &kind{
	Verb: cluster.Verb{
		Name: "hold", Args: callArgs, Params: []cluster.Param{heldErrorParam, nthParam},
		Help: "keeps one thread waiting before a file call takes effect, while the node's others run",
	},
	undoneBy:   cluster.Verb{Name: "release", Help: "lets a node's held calls go on"},
	intercepts: namedCalls, check: checkCall,
	scheduled: func(s *Schedule) ([]string, cluster.Params) { return s.callArgs(), nil },
	inject: func(ctx context.Context, t target) (effect, error) {
		rule := ruleOf(t.Order, cluster.HoldCall)
		rule.Times = 1
		happened := "was held"
		if name := t.Params.Text(heldErrorParam.Name, ""); name != "" {
			rule.Error, happened = errnos[name], "was held, and then returned "+name
		}
		r, err := arm(ctx, t, rule)
		return r.effect(happened, "the call is no longer held"), err
	},
}

var awaitTimeout = cluster.Param{
	Name: "timeout", Help: "how long to wait, 5s by default", Type: cluster.Duration, Min: float64(time.Millisecond), Max: float64(time.Hour),
}

var awaitHold = &kind{
	Verb:    cluster.Verb{Name: "await-hold", Params: []cluster.Param{awaitTimeout}, Help: "waits until the node's latest hold has caught a thread"},
	observe: (*Nemesis).awaitHold,
}

// awaitHold's line is a fault only if the wait fails, which is a hold that did not land.
func (n *Nemesis) awaitHold(ctx context.Context, o Order) (err error) {
	timeout := o.Params.Duration(awaitTimeout.Name, 5*time.Second)
	ctx, cancel := n.recorder.WithTimeout(ctx, timeout, fmt.Errorf("no call was held within %s", timeout))
	defer cancel()
	op, began := o.op(), n.recorder.Now()
	defer func() { n.recorder.Span(op, began, n.recorder.Now()) }()
	if op.Proof, err = n.latestHold(ctx, o.Node); err != nil {
		op.Outcome, op.Error = history.Fail, err.Error()
		return fmt.Errorf("%s %s: %w", o.Verb, o.Node, err)
	}
	op.Outcome, op.Fault = history.OK, false
	return nil
}

func (n *Nemesis) latestHold(ctx context.Context, node string) (proof string, err error) {
	var r *armedRule
	n.mu.Lock()
	for _, f := range n.inForce {
		if f.kind == hold && f.order.Node == node {
			r = f.rule
		}
	}
	n.mu.Unlock()
	if r == nil {
		return "", errors.New("no hold is in force on it")
	}
	report, err := r.node.AwaitFired(ctx, r.id, 1)
	if err != nil {
		return "", err
	}
	return r.describe(report, "is held")
}

var slow = &kind{
	Verb: cluster.Verb{
		Name: "slow", Args: []string{"CALL", "PATTERN", "DURATION"}, Params: []cluster.Param{nthParam},
		Help: "makes every such file call take that much longer",
	},
	intercepts: namedCalls,
	check: func(o Order) error {
		_, err := delayOperand.Parse(o.Args[2])
		return errors.Join(checkCall(o), err)
	},
	scheduled: func(s *Schedule) ([]string, cluster.Params) {
		return append(s.callArgs(), s.params.Text("delay", "10ms")), nil
	},
	inject: func(ctx context.Context, t target) (effect, error) {
		rule := ruleOf(t.Order, cluster.SlowCall)
		delay, _ := delayOperand.Parse(t.Args[2])
		rule.Delay = cluster.Params{delay}.Duration(delay.Name, 0)
		r, err := arm(ctx, t, rule)
		return r.effect("waited "+rule.Delay.String(), "no more calls are slowed"), err
	},
}
