package nemesis

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

var durableParam = cluster.Param{Name: "durable", Help: "also numbers the state that a power cut would leave", Type: cluster.Bool}

// trace is no fault: it excuses nothing, and lasts until the last step is over.
var trace = &kind{
	Verb: cluster.Verb{Name: "trace", Params: []cluster.Param{durableParam}, Help: "records each file call on the node's data from now on"},
	intercepts: func(o Order) cluster.Interception {
		return cluster.Interception{Calls: cluster.AnyCalls, PowerCuts: o.Params.Bool(durableParam.Name, false)}
	},
	observe: (*Nemesis).startTrace,
}

// runningTrace is a trace, with the line that its calls are parts of.
type runningTrace struct {
	rule *armedRule
	line history.Op
}

func (n *Nemesis) startTrace(ctx context.Context, o Order) (err error) {
	t := &runningTrace{line: history.Op{Node: o.Node, Kind: history.FileTrace}}
	if _, traced := n.traces.LoadOrStore(o.Node, t); traced {
		return nil
	}
	rule := cluster.CallRule{Action: cluster.TraceCall, Calls: cluster.AnyCalls, Pattern: everyFile, SavesStates: n.Tape != nil}
	if t.rule, err = arm(ctx, target{nemesis: n, node: n.cluster.Node(o.Node)}, rule); err != nil {
		n.traces.Delete(o.Node)
		return fmt.Errorf("trace %s: %w", o.Node, err)
	}
	n.recorder.Begin(&t.line)
	t.line.Outcome = history.OK
	n.recorder.End(&t.line)
	return nil
}

// endTraces writes the calls to the history, each with its own moment.
func (n *Nemesis) endTraces(ctx context.Context) (failure error) {
	for node, value := range n.traces.Range {
		n.traces.Delete(node)
		t := value.(*runningTrace)
		report, err := t.rule.node.Disarm(ctx, t.rule.id)
		if err == nil && report.Fired > len(report.Calls) {
			err = fmt.Errorf("it made %d file calls, and the limit is %d", report.Fired, cluster.MaxTraced)
		}
		if err != nil {
			failure = errors.Join(failure, fmt.Errorf("trace %s: %w", node, err))
		}
		if n.Tape != nil {
			n.Tape.RecordStates(t.line.Node, report.States, report.Durable)
		}
		clock := clockOf(n.recorder, report.Now)
		for _, call := range report.Calls {
			op := history.Op{Node: t.line.Node, Kind: history.FileCall, PartOf: t.line.ID, Outcome: history.OK, Args: callLine(call)}
			n.recorder.Span(op, clock(call.At), clock(call.At))
		}
	}
	return failure
}

func callLine(call cluster.FileCall) []string {
	args := []string{call.Sort.String(), call.File, "syscall=" + call.Syscall}
	if call.Target != "" {
		args = append(args, "to="+call.Target)
	}
	if call.Creates {
		args = append(args, "creates=true")
	}
	if call.Durable != 0 {
		args = append(args, "durable="+strconv.FormatInt(call.Durable, 10))
	}
	return args
}

// TracedCall reads a line that a trace step wrote. It leaves At empty: the moment is op.Call.
func TracedCall(op history.Op) (call cluster.FileCall, ok bool) {
	if op.Kind != history.FileCall || len(op.Args) < 2 {
		return call, false
	}
	sort, err := parseCalls(op.Args[0])
	call.Sort, call.File = sort, op.Args[1]
	for _, arg := range op.Args[2:] {
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "syscall":
			call.Syscall = value
		case "to":
			call.Target = value
		case "creates":
			call.Creates = value == "true"
		case "durable":
			call.Durable, _ = strconv.ParseInt(value, 10, 64)
		}
	}
	return call, err == nil
}
