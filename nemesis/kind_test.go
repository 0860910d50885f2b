package nemesis

import (
	"context"
	"io"
	"slices"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

func TestEveryVerbIsListedOnceWithHelp(t *testing.T) {
	seen := map[string]bool{}
	for _, v := range Verbs(cluster.Layout{Links: []cluster.Link{{}}}) {
		if seen[v.Name] || v.Help == "" {
			t.Errorf("%s is listed twice, or has no help", v.Name)
		}
		seen[v.Name] = true
	}
}

// recovering is a cluster whose nodes always come back.
type recovering struct{ cluster.Cluster }

func (recovering) Node(string) cluster.Node { return restartable{} }

type restartable struct{ cluster.Node }

func (restartable) Restart(context.Context) error { return nil }

func (restartable) Process() *cluster.Process { return &cluster.Process{} }

func (recovering) Recover(context.Context, cluster.Request) cluster.Reply {
	return cluster.Reply{Outcome: history.OK}
}

func TestRestartUndoesAnyFaultThatNamesIt(t *testing.T) {
	unplug := &kind{
		Verb: cluster.Verb{Name: "unplug"}, undoneBy: restart,
		inject: func(_ context.Context, t target) (effect, error) {
			return effect{proof: "seen", recover: t.comeBack}, nil
		},
	}
	defer func(table []*kind) { kinds = table }(kinds)
	kinds = append(slices.Clip(kinds), unplug)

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
	n := New(recovering{}, recorder)
	for _, text := range []string{"unplug", "restart"} {
		if err := n.Apply(t.Context(), step(text)); err != nil {
			t.Fatal(err)
		}
	}
	if len(lines) != 3 || lines[1].Undoes != lines[0].ID || !lines[1].Opens || lines[2].Kind != "open" || n.Watch()() {
		t.Errorf("want the fault, its restart and an open, and no fault in force; got %+v", lines)
	}
}
