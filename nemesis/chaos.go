package nemesis

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// Schedule is a random series of faults, one at a time. Its seed alone decides
// which they are, and how long each waits and lasts.
type Schedule struct {
	length, every, hold time.Duration
	kinds               []*kind
	nodes               []string
	pattern             string
}

// ScheduleParams are what NewSchedule takes.
func ScheduleParams() []cluster.Param {
	const least, most = float64(time.Millisecond), float64(time.Hour)
	return []cluster.Param{
		{Name: "faults"}, {Name: "nodes", Type: cluster.Nodes}, {Name: "file"},
		{Name: "every", Type: cluster.Duration, Min: least, Max: most},
		{Name: "for", Type: cluster.Duration, Min: least, Max: most},
	}
}

// NewSchedule plans faults for the given length of time.
func NewSchedule(length time.Duration, params cluster.Params, layout cluster.Layout) (*Schedule, error) {
	s := &Schedule{length: length, nodes: params.List("nodes"), pattern: params.Text("file", "")}
	s.every = params.Duration("every", max(time.Millisecond, min(time.Second, length/10)))
	s.hold = params.Duration("for", s.every)
	if s.nodes == nil {
		for _, node := range layout.Nodes {
			s.nodes = append(s.nodes, node.Name)
		}
	}
	eligible := slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool {
		return k.networked && layout.Links == nil || len(k.Args) > 0 && !k.damages && k.Args[0] != "[PEER]"
	})
	for _, name := range params.List("faults") {
		k, err := spell.Find("fault", name, eligible, func(k *kind) string { return k.Name })
		if err != nil {
			return nil, err
		}
		if k.damages && s.pattern == "" {
			return nil, errors.New(k.Name + " needs file=PATTERN")
		}
		s.kinds = append(s.kinds, k)
	}
	if s.kinds == nil {
		s.kinds = []*kind{kill, pause}
	}
	if s.pattern != "" {
		return s, checkName(Order{Args: []string{s.pattern}})
	}
	return s, nil
}

// Orders lists each fault that the schedule may inject.
func (s *Schedule) Orders() (orders []Order) {
	for _, k := range s.kinds {
		for _, node := range s.nodes {
			orders = append(orders, s.order(k, node))
		}
	}
	return orders
}

func (s *Schedule) order(k *kind, node string) Order {
	o := Order{Verb: k.Name, Node: node}
	if k.damages {
		o.Args = []string{s.pattern}
	}
	return o
}

type round struct {
	wait, hold time.Duration
	kind       *kind
	node       string
}

// rounds always has one, so that a short schedule is not silently empty.
func (s *Schedule) rounds(seed uint64) iter.Seq[round] {
	return func(yield func(round) bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		around := func(mean time.Duration) time.Duration { return mean/2 + time.Duration(random.Int64N(int64(mean))) }
		for left := s.length; ; {
			r := round{around(s.every), around(s.hold), s.kinds[random.IntN(len(s.kinds))], s.nodes[random.IntN(len(s.nodes))]}
			if r.wait+r.hold > left {
				if left == s.length {
					r.wait, r.hold = left/2, left/2
					yield(r)
				}
				return
			}
			if left -= r.wait + r.hold; !yield(r) {
				return
			}
		}
	}
}

// Run injects the schedule's faults, and undoes each that can be undone. Time
// spent landing and recovering comes on top of the schedule's length.
func (n *Nemesis) Run(ctx context.Context, s *Schedule, seed uint64) error {
	left := s.length
	for r := range s.rounds(seed) {
		if err := pace.Sleep(ctx, r.wait); err != nil {
			return err
		}
		if err := n.play(ctx, r, s.order(r.kind, r.node)); err != nil {
			return err
		}
		left -= r.wait + r.hold
	}
	return pace.Sleep(ctx, left)
}

// play sits a round out if its fault has nothing to land on.
func (n *Nemesis) play(ctx context.Context, r round, o Order) error {
	node := n.cluster.Node(o.Node)
	_, taken := n.scheduled.LoadOrStore(o.Node, true)
	if !taken {
		defer n.scheduled.Delete(o.Node)
	}
	if taken || !node.Process().Running() || r.kind.damages && !matches(ctx, target{Order: o, cluster: n.cluster, node: node}) {
		return pace.Sleep(ctx, r.hold)
	}
	f, err := n.inject(ctx, r.kind, o)
	if err == nil {
		err = pace.Sleep(ctx, r.hold)
	}
	if err != nil {
		return err
	}
	f.awaitTraffic(ctx)
	return n.end(ctx, f)
}

func matches(ctx context.Context, t target) bool {
	_, err := onNewest(ctx, t, func(*os.Root, string) (string, error) { return "", nil })
	return !errors.Is(err, errNoMatch)
}
