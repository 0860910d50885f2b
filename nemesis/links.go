package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

var (
	oneWayParams = []cluster.Param{{Name: "one-way", Type: cluster.Bool}}
	delayOperand = cluster.Param{Name: "the delay", Type: cluster.Duration, Min: float64(time.Millisecond), Max: float64(time.Hour)}
)

var stall = &kind{
	Verb: cluster.Verb{
		Name: "stall", Args: []string{"[PEER]"}, Params: oneWayParams,
		Help: "stops forwarding between the node and a peer, or all its peers; sockets stay open and lose nothing",
	},
	undoneBy:  cluster.Verb{Name: "unstall", Help: "forwards again on the node's stalled links"},
	networked: true, proxied: true, passes: true,
	inject: impair(func(Order) cluster.Impairment { return cluster.Impairment{Stall: true} }, describeStall),
}

func describeStall(h cluster.Held) string {
	return fmt.Sprintf("held %d bytes and %d new connections", h.Bytes, h.Connections)
}

var delay = &kind{
	Verb: cluster.Verb{
		Name: "delay", Args: []string{"PEER", "DURATION"}, Params: oneWayParams,
		Help: "adds latency between the node and a peer, in each direction unless one-way=true",
	},
	undoneBy:  cluster.Verb{Name: "undelay", Help: "ends the delays on the node's links"},
	networked: true, proxied: true, passes: true,
	check: func(o Order) error {
		_, err := delayOperand.Parse(o.Args[0])
		return err
	},
	inject: impair(func(o Order) cluster.Impairment {
		length, _ := delayOperand.Parse(o.Args[0])
		return cluster.Impairment{Delay: cluster.Params{length}.Duration(length.Name, 0)}
	}, func(h cluster.Held) string { return fmt.Sprintf("delayed %d bytes", h.Bytes) }),
}

var cut = &kind{
	Verb:      cluster.Verb{Name: "cut", Args: []string{"[PEER]"}, Help: "resets the node's connections to a peer, or to all its peers, and each new one"},
	undoneBy:  cluster.Verb{Name: "uncut", Help: "lets the node's cut links connect again"},
	networked: true, proxied: true,
	inject: impair(func(Order) cluster.Impairment { return cluster.Impairment{Cut: true} }, func(h cluster.Held) string {
		return fmt.Sprintf("reset %d connections", h.Connections)
	}),
}

func impair(how func(Order) cluster.Impairment, describe func(cluster.Held) string) func(context.Context, target) (effect, error) {
	return func(_ context.Context, t target) (effect, error) {
		linker, ok := t.cluster.(cluster.Linker)
		if !ok {
			return effect{}, errors.New("this system has no links")
		}
		impairment := how(t.Order)
		impairment.OneWay, impairment.Met = t.Params.Bool("one-way", false), new(atomic.Bool)
		lift, err := linker.Impair(t.Node, t.Peer, impairment)
		var held cluster.Held
		return effect{
			met: impairment.Met,
			undo: func(context.Context) (string, error) {
				held = lift()
				return "the proxy forwards again", nil
			},
			prove: func() (string, error) {
				if held == (cluster.Held{}) {
					return "", errors.New("nothing was sent on the link while it lasted")
				}
				return describe(held), nil
			},
		}, err
	}
}

// CheckLink rejects a link fault between nodes that have no link. It takes
// their roles; the peer's is empty for all of a node's links.
func CheckLink(verb, role, peerRole string, layout cluster.Layout) error {
	if k := named(verb); k == nil || !k.proxied {
		return nil
	}
	if slices.ContainsFunc(layout.Links, func(l cluster.Link) bool {
		return l.From == role && (peerRole == "" || l.To == peerRole) || l.To == role && (peerRole == "" || l.From == peerRole)
	}) {
		return nil
	}
	return fmt.Errorf("no proxy stands between a %s and a %s; use %s", role, peerRole, partition.Name)
}

// awaitTraffic keeps a scheduled link fault in force until it has something to
// show, since a schedule cannot know when a link will be idle.
func (n *Nemesis) awaitTraffic(ctx context.Context, f *fault) {
	ctx, cancel := n.recorder.WithTimeout(ctx, landingTimeout, errSlow)
	defer cancel()
	for f.met != nil && !f.met.Load() {
		if pace.Sleep(ctx, 10*time.Millisecond) != nil {
			return
		}
	}
}

// conclude writes the line of a fault whose proof had to wait for its end.
func (n *Nemesis) conclude(f *fault) (err error) {
	if f.prove == nil {
		return nil
	}
	defer n.recorder.Write(&f.line)
	if f.line.Proof, err = f.prove(); err != nil {
		f.line.Outcome, f.line.Error = history.Fail, err.Error()
		return fmt.Errorf("%s %s did not land: %w", f.line.Kind, f.line.Node, err)
	}
	return nil
}

// Settle undoes the faults that are proven only by their end. Call it when the
// last step is over.
func (n *Nemesis) Settle(ctx context.Context) error {
	err := n.undoAll(ctx, n.takeUnspent(func(f *fault) bool { return f.prove != nil }), nil)
	return errors.Join(err, n.endTraces(ctx))
}
