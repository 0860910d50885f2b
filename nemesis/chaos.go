package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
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
	// params are the step's, of which faults inside a call take some.
	params cluster.Params
}

// ScheduleParams are what NewSchedule takes.
func ScheduleParams() []cluster.Param {
	const least, most = float64(time.Millisecond), float64(time.Hour)
	return []cluster.Param{
		{Name: "faults"}, {Name: "nodes", Type: cluster.Nodes}, {Name: "file"},
		{Name: "every", Type: cluster.Duration, Min: least, Max: most},
		{Name: "for", Type: cluster.Duration, Min: least, Max: most},
		{Name: "call", Help: "the sort of file call for fail, hold and slow; any by default"},
		{Name: "delay", Help: "what slow adds to a call, 10ms by default", Type: cluster.Duration, Min: least, Max: most},
		errorParam, keepParam, foldersParam,
	}
}

// NewSchedule plans faults for the given length of time.
func NewSchedule(length time.Duration, params cluster.Params, layout cluster.Layout) (*Schedule, error) {
	s := &Schedule{length: length, nodes: params.List("nodes"), pattern: params.Text("file", ""), params: params}
	s.every = params.Duration("every", max(time.Millisecond, min(time.Second, length/10)))
	s.hold = params.Duration("for", s.every)
	if s.nodes == nil {
		for _, node := range layout.Nodes {
			s.nodes = append(s.nodes, node.Name)
		}
	}
	eligible := slices.DeleteFunc(kindsOf(layout), func(k *kind) bool {
		lacksArgs := len(k.Args) > 0 && !k.picksFiles() && k.scheduled == nil && k.choices == nil && !k.networked || k == delay
		return !k.suits(layout) || lacksArgs || k.observe != nil || k.reinstalls || k.completedBy != ""
	})
	for _, name := range params.List("faults") {
		k, err := spell.Find("fault", name, eligible, func(k *kind) string { return k.Name })
		if err != nil {
			return nil, err
		}
		if k.damages && s.pattern == "" {
			return nil, errors.New(k.Name + " needs file=PATTERN")
		}
		for _, node := range layout.Nodes {
			if slices.Contains(s.nodes, node.Name) && !k.Takes(node.Role) {
				return nil, fmt.Errorf("%s does not take %s; give nodes=", node.Name, k.Name)
			}
		}
		s.kinds = append(s.kinds, k)
	}
	if s.kinds == nil {
		s.kinds = slices.DeleteFunc(eligible, func(k *kind) bool { return !k.usual })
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
			orders = append(orders, s.order(round{kind: k, node: node}))
		}
	}
	return orders
}

func (s *Schedule) order(r round) Order {
	k := r.kind
	o := Order{Verb: k.Name, Node: r.node}
	switch {
	case k.damages:
		o.Args = []string{s.pattern}
	case k.scheduled != nil:
		o.Args, o.Params = k.scheduled(s)
	case k.choices != nil:
		o.Args = []string{k.choices[r.choice]}
	}
	return o
}

func (s *Schedule) callArgs() []string {
	return []string{s.params.Text("call", cluster.AnyCalls.String()), cmp.Or(s.pattern, everyFile)}
}

// passOn returns the step's value for a parameter, if it has one.
func (s *Schedule) passOn(p cluster.Param) cluster.Params {
	return slices.DeleteFunc(slices.Clone(s.params), func(v cluster.ParamValue) bool { return v.Name != p.Name })
}

type round struct {
	wait, hold time.Duration
	kind       *kind
	node       string
	// choice is an index of the kind's choices, if it has any.
	choice int
}

// rounds always has one, so that a short schedule is not silently empty.
func (s *Schedule) rounds(seed uint64) iter.Seq[round] {
	return func(yield func(round) bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		around := func(mean time.Duration) time.Duration { return mean/2 + time.Duration(random.Int64N(int64(mean))) }
		for left := s.length; ; {
			r := round{wait: around(s.every), hold: around(s.hold), kind: s.kinds[random.IntN(len(s.kinds))], node: s.nodes[random.IntN(len(s.nodes))]}
			if r.kind.choices != nil {
				r.choice = random.IntN(len(r.kind.choices))
			}
			if r.wait+r.hold > left {
				if left == s.length {
					r.wait, r.hold = left/2, left/2
					yield(r)
				}
				return
			}
			left -= r.wait + r.hold
			if !yield(r) {
				return
			}
		}
	}
}

// Run injects the schedule's faults, and undoes each that can be undone. Time
// spent landing and recovering comes on top of the schedule's length.
//
// A round whose fault has nothing to land on is skipped. The history records
// that the fault did not land if every round was skipped, or if a file fault
// never found a file.
func (n *Nemesis) Run(ctx context.Context, s *Schedule, seed uint64) error {
	left := s.length
	landed, missed := map[*kind]bool{}, map[*kind]miss{}
	for r := range s.rounds(seed) {
		if err := pace.Sleep(ctx, r.wait); err != nil {
			return err
		}
		o := s.order(r)
		obstacle, err := n.play(ctx, r, o)
		switch {
		case err != nil:
			return err
		case obstacle == nil:
			landed[r.kind] = true
		case !errors.Is(missed[r.kind].why, errNoMatch):
			missed[r.kind] = miss{o, obstacle}
		}
		left -= r.wait + r.hold
	}
	for _, k := range s.kinds {
		if m, ok := missed[k]; ok && !landed[k] && (len(landed) == 0 || errors.Is(m.why, errNoMatch)) {
			delete(missed, k)
			op := m.order.op()
			// The steps go on, since they may still find a violation.
			_ = n.record(ctx, &op, func(context.Context) (string, error) {
				return "", fmt.Errorf("chaos never injected it: %w", m.why)
			})
		}
	}
	return pace.Sleep(ctx, left)
}

// miss is a round that was skipped.
type miss struct {
	order Order
	why   error
}

// play injects a round's fault and undoes it, or skips the round and returns why.
func (n *Nemesis) play(ctx context.Context, r round, o Order) (obstacle, err error) {
	if _, taken := n.scheduled.LoadOrStore(o.Node, true); taken {
		return errors.New("another chaos step was busy with the node"), pace.Sleep(ctx, r.hold)
	}
	defer n.scheduled.Delete(o.Node)
	if obstacle := n.obstacle(ctx, r.kind, o); obstacle != nil {
		return obstacle, pace.Sleep(ctx, r.hold)
	}
	f, err := n.inject(ctx, r.kind, o)
	if err == nil {
		err = pace.Sleep(ctx, r.hold)
	}
	if err != nil {
		return nil, err
	}
	n.awaitTraffic(ctx, f)
	return nil, n.end(ctx, f)
}

// obstacle says why a fault has nothing to land on now, or returns nil.
func (n *Nemesis) obstacle(ctx context.Context, k *kind, o Order) error {
	t := target{Order: o, cluster: n.cluster, node: n.cluster.Node(o.Node)}
	if !t.node.Process().Running() {
		return errors.New("the node was not running")
	}
	if !k.damages {
		return nil
	}
	if _, err := pick(ctx, t); errors.Is(err, errNoMatch) {
		return err
	}
	return nil
}
