package declared

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	// faulty is the fact that a fault is in force. There is one at a time, so that a quorum is left.
	faulty = "faulty"
	// impatient is for an operation that a fault may block.
	impatient = " timeout=300ms"
)

// operationWeights are those of the common verbs.
var operationWeights = map[history.Kind]int{
	history.Put: 30, history.Get: 15, history.Delete: 8, history.CAS: 10, history.Create: 6, history.Batch: 10, history.Scan: 6, history.CatchUp: 10,
}

// Space implements cluster.Explorable. The moves follow from the verbs and roles.
func (p *plan) Space(want cluster.Want) cluster.Space {
	t := cluster.Theme{
		Weight: 1, Length: 12, Races: 0.2,
		// With a time-out of its own, a case goes on past an operation that a fault blocks.
		Settings: []string{"checks.staleness=catch-up", "timeout=" + p.file.Timeout.String()},
		Pools: []cluster.Pool{
			{Name: "key", Words: []cluster.Word{{Text: "x"}, {Text: "y"}, {Text: "z"}}, Least: 2, Most: 3},
			{Name: "node", Words: p.nodesWhere(func(*spec.Role) bool { return true })},
		},
	}
	space := cluster.Space{Jobs: cluster.JobsByCost, Counts: map[string]string{}, Rewrites: []cluster.Rewrite{{From: "power-cut", To: "kill"}}}
	for _, name := range p.settingNames() {
		if p.file.Roles.Find(name) != nil {
			space.Counts[name] = name
		} else {
			space.Fixed = append(space.Fixed, "cluster."+name)
		}
	}
	steps := p.addOperations(&t)
	write := cmp.Or(steps[history.Put], steps[history.Batch], steps[history.Create])
	if write == "" || t.ReadBack == nil {
		return space
	}
	if steps[history.Batch] != "" && steps[history.Scan] != "" {
		t.Settings = append(t.Settings, "checks.atomic=true")
	}
	t.Opening = []string{p.firstWrite(write)}
	// The audit reads every key, but brings no node up to date, and asks only those that steps used.
	t.Closing = slices.DeleteFunc([]string{steps[history.CatchUp]}, func(step string) bool { return step == "" })
	if len(p.nodes) > 1 {
		t.Closing = append(t.Closing, strings.Replace(cmp.Or(steps[history.Get], steps[history.Scan]), "{key}", "x", 1))
	}
	t.Moves = append(t.Moves, p.faultMoves(want, write+impatient)...)
	space.Themes = []cluster.Theme{t}
	// A node that may lag owes a short case nothing, so some cases wait out its bound before their last reads.
	if lag := p.longestLag(); lag > 0 {
		space.Themes[0].Weight = 2
		t.Closing = append([]string{"sleep " + lag.String()}, t.Closing...)
		space.Themes = append(space.Themes, t)
	}
	return space
}

// longestLag is the most that any of the plan's nodes may be stale, of those that have a bound.
func (p *plan) longestLag() (lag time.Duration) {
	for _, node := range p.nodes {
		lag = max(lag, p.promises.MayBeStale[node.Role])
	}
	return lag
}

// addOperations adds a pool of nodes and a move for each verb, and returns the moves' steps.
func (p *plan) addOperations(t *cluster.Theme) map[history.Kind]string {
	steps := map[history.Kind]string{}
	for _, v := range p.Verbs() {
		kind := history.Kind(v.Name)
		reads := kind == history.Get || kind == history.Scan
		nodes := p.nodesWhere(func(r *spec.Role) bool { return p.takes(r, kind) && (!reads || !p.promisesNoFreshness(r)) })
		if nodes == nil || kind == history.Append { // a key holds a value or members, and cases use values
			continue
		}
		pool := "takes-" + v.Name
		t.Pools = append(t.Pools, cluster.Pool{Name: pool, Words: nodes})
		steps[kind] = v.Name + " {" + pool + "}" + map[cluster.Operands]string{cluster.Key: " {key}", cluster.KeyValue: " {key}", cluster.Items: " {key} {other-key}"}[v.Operands]
		// No file promises how soon a cluster serves after a fault, nor what the words of its own verbs are.
		weight, common := operationWeights[kind]
		if len(p.nodes) > 1 || !common {
			steps[kind] += " expect=any"
		}
		move := cluster.Move{Step: steps[kind], Weight: max(weight, 6), Share: 0.6, Unless: faulty}
		if len(p.nodes) == 1 {
			move.Unless = "" // its faults are undone within their move, so this move may race
		}
		if kind == history.Put {
			move.Share = 0
		}
		t.Moves = append(t.Moves, move)
		if len(p.nodes) > 1 {
			move.Step, move.Needs, move.Unless = move.Step+impatient, faulty, ""
			t.Moves = append(t.Moves, move)
		}
	}
	for _, kind := range []history.Kind{history.CatchUp, history.Get, history.Scan} {
		if steps[kind] != "" && steps[history.Get]+steps[history.Scan] != "" {
			t.ReadBack = append(t.ReadBack, steps[kind])
		}
	}
	return steps
}

// firstWrite is one write before any fault, so that every case has something to lose.
func (p *plan) firstWrite(write string) string {
	verb, _, _ := strings.Cut(write, " ")
	return verb + " " + p.nodesWhere(func(r *spec.Role) bool { return r.Takes(verb) })[0].Text + " {key}"
}

func (p *plan) faultMoves(want cluster.Want, blockedWrite string) []cluster.Move {
	type fault struct{ step, undo string }
	faults := []fault{
		{"kill {node}", "restart {node}"}, {"pause {node}", "resume {node}"},
		{"power-cut {node}", "restart {node}"}, {"power-cut {node} keep=random", "restart {node}"},
	}
	for _, link := range p.links(false) {
		faults = append(faults, fault{"stall " + link.From + "-0 " + link.To, "unstall " + link.From + "-0"})
	}
	if len(p.nodes) > 1 && want.Abilities().Partitions {
		faults = append(faults, fault{"partition {node}", "rejoin {node}"})
	}
	var moves []cluster.Move
	for _, f := range faults {
		move := cluster.Move{Step: f.step, Weight: 6, Share: 0.5, Alone: true}
		switch {
		case len(p.nodes) > 1:
			move.Then, move.Undo, move.Gives, move.Unless = []string{blockedWrite}, []string{f.undo}, faulty, faulty
			// A fault on a link lands only if traffic meets it, and a node that polls sends none for a while.
			if strings.HasPrefix(f.step, "stall") || strings.HasPrefix(f.step, "partition") {
				move.Then = append(move.Then, "sleep 200ms")
			}
		case strings.HasPrefix(f.step, "pause"):
			move.Then = []string{blockedWrite, f.undo}
		default:
			move.Then, move.ReadBack = []string{f.undo}, true
		}
		moves = append(moves, move)
	}
	return moves
}

func (p *plan) nodesWhere(match func(*spec.Role) bool) (nodes []cluster.Word) {
	for _, node := range p.nodes {
		if match(p.file.Roles.Find(node.Role)) {
			nodes = append(nodes, cluster.Word{Text: node.Name})
		}
	}
	return nodes
}
