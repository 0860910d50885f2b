package nemesis_test

import (
	"io"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/nemesis"
)

// linked is a cluster whose links meet the given traffic.
type linked struct {
	cluster.Cluster
	traffic cluster.Held
	inForce *cluster.Impairment
}

func (*linked) Node(string) cluster.Node { return nil }

func (l *linked) Impair(_, _ string, how cluster.Impairment) (func() cluster.Held, error) {
	how.Met = nil
	l.inForce = &how
	return func() cluster.Held { l.inForce = nil; return l.traffic }, nil
}

func TestLinkFaultIsProvenWhenItEnds(t *testing.T) {
	for _, c := range []struct {
		order   nemesis.Order
		how     cluster.Impairment
		traffic cluster.Held
		proof   string
	}{
		{nemesis.Order{Verb: "stall"}, cluster.Impairment{Stall: true}, cluster.Held{Bytes: 9, Connections: 1}, "held 9 bytes and 1 new connections"},
		{nemesis.Order{Verb: "delay", Args: []string{"2s"}}, cluster.Impairment{Delay: 2 * time.Second}, cluster.Held{Bytes: 9}, "delayed 9 bytes"},
		{nemesis.Order{Verb: "cut"}, cluster.Impairment{Cut: true}, cluster.Held{Connections: 2}, "reset 2 connections"},
		{nemesis.Order{Verb: "stall"}, cluster.Impairment{Stall: true}, cluster.Held{}, ""},
	} {
		recorder, err := history.NewRecorder(io.Discard, history.Header{})
		if err != nil {
			t.Fatal(err)
		}
		defer recorder.Close()
		var lines []history.Op
		recorder.Tap = func(op history.Op) {
			if op.Return != nil {
				lines = append(lines, op)
			}
		}
		links := &linked{traffic: c.traffic}
		n := nemesis.New(links, recorder)
		if err := n.Apply(t.Context(), c.order); err != nil || *links.inForce != c.how || lines != nil {
			t.Fatalf("%s: %v, with %+v in force and lines %+v", c.order.Verb, err, links.inForce, lines)
		}
		landed := c.proof != ""
		if err := n.Settle(t.Context()); (err == nil) != landed || links.inForce != nil || len(lines) != 2 {
			t.Fatalf("ending %s: %v, with %+v in force and lines %+v", c.order.Verb, err, links.inForce, lines)
		}
		undo, fault := lines[0], lines[1]
		if fault.Proof != c.proof || (fault.Outcome == history.OK) != landed || undo.Undoes != fault.ID || *fault.Return > undo.Call {
			t.Errorf("got %+v, undone by %+v", fault, undo)
		}
	}
}
